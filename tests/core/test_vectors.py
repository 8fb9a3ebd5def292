"""The `vector` dialect computes what MLIR does."""

import re

import pytest
from lowerdeck.dialects.core.vector import DIALECT
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from support import mlir
from support.native import TARGETS, tools_for
from support.vector_cases import CASES, LOOPED
from support.vector_programs import program_of
from xdsl.dialects import vector

FIRST = ("--test-vector-scan-lowering", "--lower-vector-multi-reduction", "--lower-vector-mask")
RUNNER = ("--mattr=-avx512f",)
"""With AVX-512, LLVM 22 crashes on some arguments that are vectors of `i1`."""
EACH_ONCE = [(case, case.types[at % len(case.types)]) for at, case in enumerate([*CASES, LOOPED])]


def ops_named(text):
    return set(re.findall(r"\bvector\.[a-z_]+\b(?!<)", text))


COMPARED = ops_named(program_of(EACH_ONCE))


def results(output):
    """No op says which sign a NaN gets."""
    return output.replace("-nan", "nan").split("----\n")[:-1]


def assert_as_mlir(runs, folder, *flags):
    expected = mlir.printed_by_mlir(program_of(runs, is_for_mlir=True), FIRST, RUNNER)
    found = mlir.printed_by_us(program_of(runs), folder, *flags)
    names = [case.body(type_, is_for_mlir=False) for case, type_ in runs]
    mlir.assert_agree(names, results(expected), results(found))


def test_each_op_agrees_with_mlir(tmp_path):
    assert_as_mlir(EACH_ONCE, tmp_path, "-O0")


@pytest.mark.parametrize("target", TARGETS)
def test_optimised_code_agrees_on_each_cpu(target, tmp_path, sweep):
    tools_for(target)
    runs = EACH_ONCE if sweep else EACH_ONCE[TARGETS.index(target) :: 18]
    assert_as_mlir(runs, tmp_path, "--target", target)


@pytest.mark.parametrize("type_", sorted({type_ for case in CASES for type_ in case.types}))
@pytest.mark.sweep_only
def test_each_op_on_each_element_type(type_, tmp_path):
    assert_as_mlir([(case, type_) for case in CASES if type_ in case.types], tmp_path)


def test_no_op_is_left_out():
    assert {op.name for op in (*DIALECT.operations, *vector.Vector.operations)} == COMPARED


def parsed(text):
    return parse_mlir(new_context(), text.encode(), "test.mlir")


@pytest.mark.parametrize("form", ["custom", "generic"])
def test_mlir_reads_back_what_we_read_of_its_text(form):
    one_of_each = {frozenset(ops_named(case.text)): (case, type_) for case, type_ in EACH_ONCE}
    text = program_of(list(one_of_each.values())).replace("attributes {no_inline}", "")
    ours = emit(new_context(), parsed(mlir.in_form(text, form)), "mlir")
    assert mlir.in_form(ours, "custom") == mlir.in_form(text, "custom")


@pytest.mark.parametrize(
    ("attributes", "module"), [("", "xdsl.dialects"), ("{alignment = 8}", "lowerdeck.dialects")]
)
def test_an_op_has_the_class_of_xdsl_if_that_can_hold_it(attributes, module):
    text = f"""func.func @f(%m: memref<8xf32>, %i: index) {{
      %v = vector.load %m[%i] {attributes} : memref<8xf32>, vector<4xf32>
      return
    }}"""
    (load,) = (op for op in parsed(text).walk() if op.name == "vector.load")
    assert type(load).__module__.startswith(module)
