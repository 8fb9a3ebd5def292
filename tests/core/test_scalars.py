"""Each op of `arith`, `math`, `index` and `complex`, and arithmetic in `llvm`, against MLIR."""

import platform
import re
from dataclasses import replace

import pytest
from lowerdeck.dialects.ext.lanes import bits_of
from support import mlir, op_cases
from support.native import TARGETS
from support.op_cases import FLOATS, INTEGERS, Case, width

FIRST = [
    "--convert-math-to-funcs",
    "--convert-complex-to-standard",
    "--math-expand-ops=ops=asinh,acosh,atanh",
]
"""What MLIR needs besides its usual passes."""

ON_INTEGERS = """arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori arith.minsi
    arith.maxsi arith.minui arith.maxui llvm.add llvm.sub llvm.mul llvm.and llvm.or llvm.xor
    index.add index.sub index.mul index.and index.or index.xor index.mins index.maxs index.minu
    index.maxu"""
DIVISIONS = """arith.divsi arith.divui arith.remsi arith.remui arith.floordivsi arith.ceildivsi
    arith.ceildivui llvm.sdiv llvm.udiv llvm.srem llvm.urem index.divs index.divu index.rems
    index.remu index.floordivs index.ceildivs index.ceildivu"""
SHIFTS = """arith.shli arith.shrsi arith.shrui llvm.shl llvm.lshr llvm.ashr index.shl index.shrs
    index.shru"""
ON_FLOATS = """arith.addf arith.subf arith.mulf arith.divf arith.remf
    llvm.fadd llvm.fsub llvm.fmul llvm.fdiv llvm.frem math.copysign math.powf math.atan2"""
OF_A_FLOAT = """absf sqrt rsqrt floor ceil trunc round roundeven sin cos tan asin acos atan sinh
    cosh tanh exp exp2 log log2 log10 cbrt erf erfc"""
COMPARISONS = {
    "i": "eq ne slt sle sgt sge ult ule ugt uge",
    "f": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
}
INTRINSICS = {
    1: "fabs ceil floor sqrt sin cos exp exp2 log log2 nearbyint",
    2: "copysign pow minnum maxnum minimum maximum",
    3: "fma",
}
AFFINE = [
    "(a + b * 3) mod 7",
    "5 - a floordiv 3 - -b ceildiv 4",
    "-(a mod 4) * 2 + b floordiv 2 floordiv 3",
    "2 * (a - b) ceildiv 5 mod 3",
]


def on_integers(t):
    for ops, roles in [
        (ON_INTEGERS, ()),
        (DIVISIONS if t != "i1" else "", ["dividend", "divisor"]),
        (SHIFTS, ["", "shift"]),
    ]:
        for op in ops.split():
            if t == "i128" and re.match("arith.(ceil|floor)divs", op):
                continue  # MLIR's expansion has a -1 of only 64 bits.
            if op.startswith("arith") or op.startswith("index") == (t == "index"):
                # MLIR's expansion of these overflows near the least integer.
                roles_ = ["small", "divisor"] if re.match("index.(ceil|floor)divs", op) else roles
                typed = "" if op.startswith("index") else f" : {t}"
                yield Case(f"{op} %0, %1{typed}", [t, t], [t], roles_)
    for predicate in COMPARISONS["i"].split():
        yield Case(f"arith.cmpi {predicate}, %0, %1 : {t}", [t, t], ["i1"])
    yield Case(f"arith.select %0, %1, %2 : {t}", ["i1", t, t], [t])
    yield Case(f"arith.constant -1 : {t}", [], [t])
    for op in ("mulsi_extended", "mului_extended"):
        yield Case(f"arith.{op} %0, %1 : {t}", [t, t], [t, t])
    if t == "index":
        return
    yield Case(f"arith.addui_extended %0, %1 : {t}, i1", [t, t], [t, "i1"])
    for op in ("arith.index_cast", "arith.index_castui", "index.casts", "index.castu"):
        yield Case(f"{op} %0 : {t} to index", [t], ["index"])
        yield Case(f"{op} %0 : index to {t}", ["index"], [t])
    for op in ("absi", "ctlz", "cttz", "ctpop"):
        yield Case(f"math.{op} %0 : {t}", [t], [t])
    if t != "i1":
        yield Case(f"math.ipowi %0, %1 : {t}", [t, t], [t], ["divisor", "small"])
    for other in INTEGERS[:-1]:
        if width(t) != width(other):
            for op in ("extsi", "extui") if width(t) < width(other) else ("trunci",):
                yield Case(f"arith.{op} %0 : {t} to {other}", [t], [other])


def on_floats(t):
    for op in ON_FLOATS.split():
        yield Case(f"{op} %0, %1 : {t}", [t, t], [t])
    for op in ("minnumf", "maxnumf", "minimumf", "maximumf"):  # MLIR's take -0.0 for 0.0.
        yield Case(f"arith.{op} %0, %1 : {t}", [t, t], [t], ["", "nonzero"])
    yield Case(f"arith.negf %0 fastmath<contract> : {t}", [t], [t])
    yield Case(f"arith.select %0, %1, %2 : {t}", ["i1", t, t], [t])
    yield Case(f"arith.constant 0.3 : {t}", [], [t])
    yield Case(f"arith.bitcast %0 : {t} to i{width(t)}", [t], [f"i{width(t)}"])
    for predicate in COMPARISONS["f"].split():
        yield Case(f"arith.cmpf {predicate}, %0, %1 : {t}", [t, t], ["i1"])
    for op in OF_A_FLOAT.split():
        yield Case(f"math.{op} %0 : {t}", [t], [t], error=op == "rsqrt" and width(t) == 16)
    # MLIR has formulas for these, which lose digits near 0 and overflow early.
    for op in ("expm1", "log1p", "asinh", "acosh", "atanh"):
        yield Case(f"math.{op} %0 : {t}", [t], [t], ["ordinary"], error=64)
    for op in (
        "isnan",
        "isfinite",
    ):
        yield Case(f"math.{op} %0 : {t}", [t], ["i1"])
    for op, bits in (("isinf", 0x204), ("isnormal", 0x108)):
        reference = f'"llvm.intr.is.fpclass"(%0) <{{bit = {bits} : i32}}> : ({t}) -> i1'
        yield Case(f"math.{op} %0 : {t}", [t], ["i1"], reference=reference)
    yield Case(f"math.sincos %0 : {t}", [t], [t, t])
    yield Case(f"math.fma %0, %1, %2 : {t}", [t] * 3, [t], error=width(t) == 16)
    # MLIR 22's expansion mixes up the bounds, so it runs the op's definition.
    clamp = f"""scf.execute_region -> {t} {{
        %capped = llvm.intr.minimum(%0, %2) : ({t}, {t}) -> {t}
        %clamped = llvm.intr.maximum(%capped, %1) : ({t}, {t}) -> {t}
        scf.yield %clamped : {t}
    }}"""
    yield Case(f"math.clampf %0 to [%1, %2] : {t}", [t] * 3, [t], reference=clamp)
    yield Case(f"math.fpowi %0, %1 : {t}, i32", [t, "i32"], [t], ["ordinary", "few"], error=4)
    for count, names in INTRINSICS.items():
        operands, types = ", ".join(f"%{at}" for at in range(count)), ", ".join([t] * count)
        for name in names.split():
            op = f"llvm.intr.{name}({operands}) : ({types}) -> {t}"
            roles = ["nonzero"] * count if name.endswith("num") else []
            yield Case(op, [t] * count, [t], roles, error=count == 3 and t == "bf16")
    for integer in INTEGERS[:-1]:
        for op in ("sitofp", "uitofp"):  # LLVM rounds twice on the way to bf16.
            yield Case(f"arith.{op} %0 : {integer} to {t}", [integer], [t], error=t == "bf16")
        for op in ("fptosi", "fptoui") if integer != "i1" else ():
            yield Case(f"arith.{op} %0 : {t} to {integer}", [t], [integer], ["small"])
    for other in FLOATS:
        if width(t) < width(other):
            yield Case(f"arith.extf %0 : {t} to {other}", [t], [other])
            error = (t, other) == ("bf16", "f64")
            yield Case(f"arith.truncf %0 : {other} to {t}", [other], [t], ["rounded"], error)


def on_complex_numbers(t):
    c, ordinary = f"complex<{t}>", ["ordinary"] * 2
    yield Case(f"complex.constant [0.5 : {t}, -3.0 : {t}] : {c}", [], [c])
    yield Case(f"complex.create %0, %1 : {c}", [t, t], [c])
    for op in ("add", "sub", "mul"):
        yield Case(f"complex.{op} %0, %1 : {c}", [c, c], [c])
    for op in ("eq", "neq"):
        yield Case(f"complex.{op} %0, %1 : {c}", [c, c], ["i1"])
    for op in ("re", "im", "angle"):
        yield Case(f"complex.{op} %0 : {c}", [c], [t])
    for op in ("neg", "conj"):
        yield Case(f"complex.{op} %0 : {c}", [c], [c])
    yield Case(f"complex.abs %0 : {c}", [c], [t], ordinary, error=4)
    for op in "exp expm1 log log1p sqrt rsqrt sin cos tan tanh sign".split():  # noqa: SIM905
        yield Case(f"complex.{op} %0 : {c}", [c], [c], ordinary, error=64)
    for op in ("div", "pow"):
        yield Case(f"complex.{op} %0, %1 : {c}", [c, c], [c], ordinary, error=64)
    yield Case(f"complex.atan2 %0, %1 : {c}", [c, c], [c], ["small", "small"], error=4096)
    yield Case(f"complex.powi %0, %1 : {c}, i8", [c, "i8"], [c], ["ordinary", "shift"], error=64)


def complex_bitcast(source, result):
    """MLIR gets the same bits by way of memory."""
    reference = f"""scf.execute_region -> {result} {{
        %bytes = memref.alloca() {{alignment = 8}} : memref<8xi8>
        %start = arith.constant 0 : index
        %in = memref.view %bytes[%start][] : memref<8xi8> to memref<{source}>
        %out = memref.view %bytes[%start][] : memref<8xi8> to memref<{result}>
        memref.store %0, %in[] : memref<{source}>
        %loaded = memref.load %out[] : memref<{result}>
        scf.yield %loaded : {result}
    }}"""
    op = f"complex.bitcast %0 : {source} to {result}"
    return Case(op, [source], [result], reference=reference)


def on_vectors():
    for case in (*on_integers("i32"), *on_floats("f32"), *on_floats("f16")):
        takes_vectors = case.name.startswith(("arith", "math")) and "constant" not in case.name
        if takes_vectors and not case.reference and not re.search("i24|i128", case.op):
            yield on_lanes(case)


def on_lanes(case):
    """Of two dimensions where MLIR can lower that, and with a length that fills no register."""
    shape = "5" if re.search("math.(is|sincos|absi|ct)|extended", case.name) else "2x3"

    def vectors(types):
        return re.sub(r"index|b?[if]\d+", rf"vector<{shape}x\g<0>>", types)

    head, _, types = case.op.rpartition(" : ")
    op = f"{head} : {vectors('i1, ' + types if case.name == 'arith.select' else types)}"
    operands, results = ([*map(vectors, each)] for each in (case.operands, case.results))
    return replace(case, op=op, operands=operands, results=results)


def cases():
    for t in INTEGERS:
        yield from on_integers(t)
    for t in FLOATS:
        yield from on_floats(t)
    for t in ("f32", "f64"):
        yield from on_complex_numbers(t)
    for other in ("i64", "f64"):
        yield from (complex_bitcast("complex<f32>", other), complex_bitcast(other, "complex<f32>"))
    for predicate in COMPARISONS["i"].split():
        yield Case(f"index.cmp {predicate}(%0, %1)", ["index", "index"], ["i1"])
    yield Case("index.constant -5", [], ["index"])
    yield Case("index.bool.constant true", [], ["i1"])
    yield Case("index.sizeof", [], ["index"])
    for expression in AFFINE:
        op = f"affine.apply affine_map<(a)[b] -> ({expression})> (%0)[%1]"
        yield Case(op, ["index", "index"], ["index"], ["small", "small"])


CASES = list(cases())
COMPARED = {case.name for case in CASES}


def test_each_op_on_one_type(tmp_path):
    op_cases.compare(op_cases.one_of_each(CASES), tmp_path, first=FIRST)


def test_some_ops_in_every_form(tmp_path):
    chosen = op_cases.one_of_each(CASES)[::16] + op_cases.one_of_each([*on_vectors()])[::32]
    op_cases.compare(chosen, tmp_path, forms=["generic", "llvm"], first=FIRST)


def test_complex_numbers_of_extreme_size(tmp_path):
    """MLIR's usual formulas overflow on these, so Python's doubles are the oracle."""
    c = "complex<f32>"
    chosen = [
        Case(f"complex.div %0, %1 : {c}", [c, c], [c], ["extreme"] * 2, error=4),
        Case(f"complex.abs %0 : {c}", [c], ["f32"], ["extreme"], error=2),
    ]
    expected = []
    for case in chosen:
        for row in op_cases.rows_of(case):
            a, *b = (complex(row[at][1], row[at + 1][1]) for at in range(0, len(row), 2))
            parts = [(a / b[0]).real, (a / b[0]).imag] if b else [abs(a)]
            expected.append(" ".join(str(bits_of(each, FLOATS["f32"])) for each in parts))
    found = op_cases.our_lines(op_cases.program(chosen), tmp_path)
    assert op_cases.differences(chosen, expected, found) == []


def test_a_wrong_op_is_noticed(tmp_path):
    right, wrong = ([Case(f"arith.{op} %0, %1 : i8", ["i8"] * 2, ["i8"])] for op in ("ori", "xori"))
    expected = mlir.printed_by_mlir(op_cases.program(right)).splitlines()
    found = op_cases.our_lines(op_cases.program(wrong), tmp_path)
    assert op_cases.differences(right, expected, found)


def with_another_libm(case):
    """MLIR calls the host's C library, and another CPU's rounds these differently."""
    return replace(case, error=1) if case.name in ("math.cbrt", "math.tan") else case


@pytest.mark.sweep_only
@pytest.mark.parametrize("target", TARGETS)
def test_each_op_on_each_type(target, tmp_path):
    chosen = [*CASES, *on_vectors()]
    if target != platform.machine():
        chosen = [*map(with_another_libm, chosen)]
    op_cases.compare(chosen, tmp_path, target, first=FIRST)


@pytest.mark.sweep_only
@pytest.mark.parametrize("form", mlir.FORMS[1:])
def test_each_op_in_each_form(form, tmp_path):
    chosen = op_cases.one_of_each(CASES, seed=1) + op_cases.one_of_each([*on_vectors()])
    op_cases.compare(chosen, tmp_path, forms=[form], first=FIRST)
