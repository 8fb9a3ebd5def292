"""Vectors divided by a constant stay vectors, and give what scalars do."""

import re

import pytest
from lowerdeck.analysis.folding import fold, signed
from lowerdeck.analysis.terms import Term
from lowerdeck.dialects.interfaces import Operator
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.names import new_context
from lowerdeck.transforms.ext.vectors.division import DIVISIONS, divided
from support.native import assembly_of, output_of
from xdsl.dialects.builtin import i8


@pytest.mark.parametrize("kind", DIVISIONS)
def test_the_formula_on_bytes(kind, sweep):
    operator = Operator(kind.name.removeprefix("llvm."))
    for divisor in filter(None, range(-128, 128)):
        formula = divided(kind, Term(8, index=0), Term(8, number=divisor))
        edges = [
            -128,
            -1,
            0,
            127,
            *(signed(divisor * n + by, 8) for n in (1, -1) for by in (-1, 0)),
        ]
        for x in range(-128, 128) if sweep else edges:
            assert formula.fold([x]) == fold(operator, [x, divisor], i8, i8), (x, divisor)


@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
def test_the_code_agrees_with_gcc(target, tmp_path):
    functions, checks = [], []
    for bits in (16, 32):
        for opcode in ("sdiv", "udiv", "srem", "urem"):
            for divisor in (7, -10, 16):
                name, type_ = f"f{len(functions)}", f"<{128 // bits} x i{bits}>"
                lane = f"{'u' if opcode[0] == 'u' else ''}int{bits}_t"
                functions.append(f"""define {type_} @{name}({type_} %x) {{
                  %r = {opcode} {type_} %x, splat (i{bits} {divisor})
                  ret {type_} %r
                }}""")
                checks.append(
                    f"CHECK({name}, {lane}, {'/' if 'div' in opcode else '%'} ({lane}){divisor})"
                )
    main = f"""#include <stdint.h>
    #define CHECK(f, T, by) {{ typedef T V __attribute__((vector_size(16))); V f(V); \\
      for (unsigned i = 0; i < 9999; i++) {{ T x = i * 2654435761u; V v = {{1, x}}; \\
        wrong += f(v)[1] != (T)(x by); }} }}
    int main(void) {{ int wrong = 0; {" ".join(checks)} __builtin_printf("%d", wrong); }}"""
    module = LLFrontend().read(new_context(), "\n".join(functions).encode(), "test.ll")
    assembly = assembly_of(module, target)
    assert not re.search(r"\t\w?div", assembly)
    assert output_of(target, tmp_path, {"ours.s": assembly, "main.c": main}) == "0"
