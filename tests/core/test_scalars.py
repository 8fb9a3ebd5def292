"""`arith`, `affine` and `llvm` arithmetic, against MLIR's own lowering."""

import random
from itertools import product

import pytest
from support import mlir
from support.native import TARGETS
from xdsl.dialects.arith import Arith

INTEGERS = ["i1", "i8", "i24", "i32", "i64", "i128", "index"]
FLOATS = ["f32", "f64"]
ROUNDS = 24

ON_INTEGERS = """arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori arith.minsi
    arith.maxsi arith.minui arith.maxui llvm.add llvm.sub llvm.mul llvm.and llvm.or llvm.xor"""
DIVISIONS = """arith.divsi arith.divui arith.remsi arith.remui arith.floordivsi arith.ceildivsi
    arith.ceildivui llvm.sdiv llvm.udiv llvm.srem llvm.urem"""
SHIFTS = "arith.shli arith.shrsi arith.shrui llvm.shl llvm.lshr llvm.ashr"
ON_FLOATS = """arith.addf arith.subf arith.mulf arith.divf arith.minimumf arith.maximumf
    llvm.fadd llvm.fsub llvm.fmul llvm.fdiv llvm.frem"""
COMPARISONS = {
    "i": "eq ne slt sle sgt sge ult ule ugt uge",
    "f": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true",
}
FUNCTIONS = {
    1: "fabs ceil floor sqrt sin cos exp exp2 log log2",
    2: "copysign pow minnum maxnum",
    3: "fma",
}
AFFINE = [
    "(a + b * 3) mod 7",
    "5 - a floordiv 3 - -b ceildiv 4",
    "-(a mod 4) * 2 + b floordiv 2 floordiv 3",
    "2 * (a - b) ceildiv 5 mod 3",
]


def width(type_):
    return 64 if type_ == "index" else int(type_[1:])


def numbers(type_, role, rng):
    """Edge cases and others. `role` keeps away from poison and from results left open."""
    if type_ in FLOATS:
        usual = [f"{rng.uniform(0, 1) * 10 ** rng.randrange(3):.6f}" for _ in range(3)]
        special = ["0x7F800000", "0xFF800000", "0x7FC00000"]
        if type_ == "f64":
            special = ["0x7FF0000000000000", "0xFFF0000000000000", "0x7FF8000000000000"]
        nonzero = [*usual, *special, "-2.5"]
        return {"small": usual, "nonzero": nonzero}.get(role, [*nonzero, "0.0", "-0.0"])
    bits = min(width(type_), 64)
    half = 1 << bits - 1
    if role == "shift":
        return list(range(width(type_)))
    if role == "small":
        return list(range(-30, 30))
    if role == "dividend":
        return [1 - half, half - 1, 0, 7, -7, 6, -6]
    if role == "divisor":
        return [1, -1, 2, -2, 3, -3, half - 1, 1 - half]
    return [0, -1, -half, half - 1, rng.randrange(-half, half), rng.randrange(-half, half)]


def cases():
    """Each is an op on %0, %1 and so on, its operands' type and roles, and its results' types."""
    for t in INTEGERS:
        for ops, roles in [
            (ON_INTEGERS, ["", ""]),
            (DIVISIONS if t != "i1" else "", ["dividend", "divisor"]),
            (SHIFTS, ["", "shift"]),
        ]:
            for op in ops.split():
                if t != "index" or op.startswith("arith"):
                    yield f"{op} %0, %1 : {t}", t, roles, [t]
        for predicate in COMPARISONS["i"].split():
            yield f"arith.cmpi {predicate}, %0, %1 : {t}", t, ["", ""], ["i1"]
        yield f"arith.mulsi_extended %0, %1 : {t}", t, ["", ""], [t, t]
        yield f"arith.mului_extended %0, %1 : {t}", t, ["", ""], [t, t]
        if t != "index":
            yield f"arith.addui_extended %0, %1 : {t}, i1", t, ["", ""], [t, "i1"]
            yield f"arith.index_cast %0 : {t} to index", t, [""], ["index"]
            yield f"arith.index_cast %0 : index to {t}", "index", [""], [t]
    for a, b in product(INTEGERS[:-1], repeat=2):
        if width(a) != width(b):
            for op in ("extsi", "extui") if width(a) < width(b) else ("trunci",):
                yield f"arith.{op} %0 : {a} to {b}", a, [""], [b]
    for t in FLOATS:
        yield from ((f"{op} %0, %1 : {t}", t, ["", ""], [t]) for op in ON_FLOATS.split())
        yield f"arith.minnumf %0, %1 : {t}", t, ["", "nonzero"], [t]
        yield f"arith.maxnumf %0, %1 : {t}", t, ["", "nonzero"], [t]
        yield f"arith.negf %0 : {t}", t, [""], [t]
        yield f"arith.bitcast %0 : {t} to i{width(t)}", t, [""], [f"i{width(t)}"]
        for predicate in COMPARISONS["f"].split():
            yield f"arith.cmpf {predicate}, %0, %1 : {t}", t, ["", ""], ["i1"]
        for count, names in FUNCTIONS.items():
            operands, types = ", ".join(f"%{at}" for at in range(count)), ", ".join([t] * count)
            for name in names.split():
                yield (
                    f"llvm.intr.{name}({operands}) : ({types}) -> {t}",
                    t,
                    ["nonzero"] * count,
                    [t],
                )
        for integer in INTEGERS[:-1]:
            for op in ("sitofp", "uitofp"):
                yield f"arith.{op} %0 : {integer} to {t}", integer, [""], [t]
            for op in ("fptosi", "fptoui") if integer != "i1" else ():
                yield f"arith.{op} %0 : {t} to {integer}", t, ["small"], [integer]
    yield "arith.extf %0 : f32 to f64", "f32", [""], ["f64"]
    yield "arith.truncf %0 : f64 to f32", "f64", [""], ["f32"]
    for expression in AFFINE:
        op = f"affine.apply affine_map<(a)[b] -> ({expression})> (%0)[%1]"
        yield op, "index", ["small", "small"], ["index"]


def body(number, op, type_, roles, results):
    """A loop over operands that no compiler can fold, and the tables that they are in."""
    rng, tables, lines = random.Random(op), "", []
    stored = "i64" if type_ == "i128" else type_  # xDSL has no dense attribute of i128.
    array = f"memref<{ROUNDS}x{stored}>"
    for at, role in enumerate(roles):
        values = ", ".join(map(str, rng.choices(numbers(type_, role, rng), k=ROUNDS)))
        tables += mlir.global_(f"g{number}_{at}", f"{ROUNDS}x{stored}", f"[{values}]")
        lines.append(f"%table{at} = memref.get_global @g{number}_{at} : {array}")
        if stored == type_:
            lines.append(f"%{at} = memref.load %table{at}[%k] : {array}")
        else:
            lines.append(f"%narrow{at} = memref.load %table{at}[%k] : {array}")
            lines.append(f"%{at} = arith.extsi %narrow{at} : i64 to i128")
    names = [f"%r{at}" for at in range(len(results))]
    lines.append(f"{', '.join(names)} = {op}")
    lines += map(mlir.printing, names, results)
    bounds = f"%from = arith.constant 0 : index\n%to = arith.constant {ROUNDS} : index\n"
    loop = "%step = arith.constant 1 : index\nscf.for %k = %from to %to step %step {\n"
    return tables, bounds + loop + "\n".join(lines) + "}"


def compare(chosen, folder, target=None):
    tables, bodies = zip(*(body(n, *each) for n, each in enumerate(chosen)), strict=True)
    text = mlir.program(bodies, "".join(tables))
    expected = mlir.lines_of(mlir.by_mlir(text), folder)
    found = mlir.lines_of(mlir.by_command(text, folder, target), folder, target)
    mlir.assert_agree([op for op, *_ in chosen], expected, found)


def test_each_op_has_a_case():
    tried = {op.split()[0] for op, *_ in cases()} | {"arith.constant", "arith.select"}
    assert {op.name for op in Arith.operations} <= tried


def test_each_op_on_one_type(tmp_path):
    shuffled = random.Random(0).sample(everything := list(cases()), len(everything))
    compare(list({case[0].split()[0]: case for case in shuffled}.values()), tmp_path)


@pytest.mark.sweep_only
@pytest.mark.parametrize("target", TARGETS)
def test_each_op_on_each_type(target, tmp_path):
    compare(list(cases()), tmp_path, target)
