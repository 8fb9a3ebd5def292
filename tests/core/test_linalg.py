"""Every `linalg` op that we accept, on every element type, against MLIR's own lowering."""

import random
from itertools import product
from math import prod

import pytest
from lowerdeck.diagnostics import Error
from support import mlir
from xdsl.dialects.linalg import Linalg

INTEGERS = ["i1", "i8", "i16", "i32", "i64"]
FLOATS = ["f32", "f64"]
TYPES = INTEGERS + FLOATS
WINDOW = "{strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}"

SHAPES = {
    # The shapes of the inputs and of the output. None is a scalar.
    **dict.fromkeys(["add", "sub", "mul", "max", "min"], ("2x4", "2x4", "2x4")),
    **dict.fromkeys(["exp", "log", "sqrt", "copy"], ("6", "6")),
    "select": ("6", "6", "6", "6"),
    "fill": (None, "2"),
    "transpose": ("2x3x4", "3x4x2"),
    "broadcast": ("3", "2x3x2"),
    "reduce": ("2x3x2", "3"),
    "generic": ("7", "2x3"),
    "matmul": ("2x3", "3x4", "2x4"),
    "quantized_matmul": ("2x3", "3x2", None, None, "2x2"),
    "pooling_nchw_max": ("1x2x4x4", "2x2", "1x2x2x2"),
    "conv_2d_nchw_fchw": ("1x2x4x4", "2x2x2x2", "1x2x2x2"),
    "conv_2d_nhwc_hwcf": ("1x4x4x2", "2x2x2x2", "1x2x2x2"),
    "conv_2d_nhwc_fhwc": ("1x4x4x2", "2x2x2x2", "1x2x2x2"),
    "conv_2d_ngchw_fgchw": ("1x2x2x4x4", "2x2x2x2x2", "1x2x2x2x2"),
    "conv_2d_ngchw_gfchw": ("1x2x2x4x4", "2x2x2x2x2", "1x2x2x2x2"),
    "conv_2d_nhwgc_gfhwc": ("1x4x4x2x2", "2x2x2x2x2", "1x2x2x2x2"),
}
AFTER = {
    "transpose": "permutation = [1, 2, 0]",
    "broadcast": "dimensions = [0, 2]",
    "reduce": "dimensions = [0, 2] (%a: T, %b: T) { %c = SUB %a, %b : T  linalg.yield %c : T }",
    "generic": """{ ^bb0(%a: T, %b: T):
        %i = linalg.index 1 : index
        %odd = arith.index_cast %i : index to i1
        %c = arith.select %odd, %a, %b : T
        linalg.yield %c : T }""",
}
MAPS = """{indexing_maps = [affine_map<(i, j) -> (i * 4 + j)>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]}"""


def element_types(op):
    """Each list of operand types that both MLIR and xDSL's parser take."""
    count = len(SHAPES[op])
    alike = [[each] * count for each in TYPES]
    mixed = [[a] * (count - 1) + [b] for a, b in product(TYPES, TYPES) if a != b]
    if op in ("exp", "log", "sqrt"):
        return alike[-2:]
    if op == "select":
        return [["i1", *types[1:]] for types in alike]
    if op == "sub":
        return alike[1:]
    if op == "quantized_matmul":
        return [[a, a, "i32", "i32", b] for a, b in product(TYPES, TYPES[1:])]
    if op in ("copy", "matmul", "pooling_nchw_max") or op.startswith("conv"):
        unlike = [["i8", "i32", "i64"], ["f64", "i16", "f64"]] if count == 3 else []
        return alike + unlike + mixed
    return alike


def literal(rng, type_, shape, is_converted_to_integer):
    if shape:
        items = (literal(rng, type_, shape[1:], is_converted_to_integer) for _ in range(shape[0]))
        return f"[{', '.join(items)}]"
    if type_ == "i1":
        return rng.choice(["true", "false"])
    if type_ in FLOATS:  # A float that does not fit the integer would give poison.
        return f"{rng.uniform(-1.9, 0.9) if is_converted_to_integer else rng.uniform(-9, 99):.5f}"
    half = 1 << int(type_[1:]) - 1
    return str(rng.randrange(-half, half))


def case(number, op, types):
    """The globals and the ops that run `op` and print its output."""
    rng, symbols, lines, operands = random.Random(f"{op}{types}"), "", [], []
    for at, (shape, type_) in enumerate(zip(SHAPES[op], types, strict=True)):
        sizes = [int(size) for size in shape.split("x")] if shape else []
        value = literal(rng, type_, sizes, types[-1] in INTEGERS)
        if shape is None:
            lines.append(f"%{at} = arith.constant {value}" + f" : {type_}" * (type_ != "i1"))
            operands.append(type_)
        else:
            symbols += mlir.global_(f"g{number}_{at}", f"{shape}x{type_}", value)
            operands.append(f"memref<{shape}x{type_}>")
            lines.append(f"%{at} = memref.get_global @g{number}_{at} : {operands[-1]}")
    last, type_ = len(types) - 1, types[-1]
    before = WINDOW if op.startswith(("conv", "pool")) else MAPS if op == "generic" else ""
    after = AFTER.get(op, "").replace("SUB", "arith.subf" if type_ in FLOATS else "arith.subi")
    inputs = ", ".join(f"%{at}" for at in range(last))
    count = prod(sizes)
    return symbols, "\n".join(lines) + (
        f"""
        linalg.{op} {before} ins({inputs} : {", ".join(operands[:-1])})
            outs(%{last} : {operands[-1]}) {after.replace("T", type_)}
        %flat = memref.collapse_shape %{last} [{list(range(len(sizes)))}]
            : {operands[-1]} into memref<{count}x{type_}>
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %count = arith.constant {count} : index
        scf.for %k = %zero to %count step %one {{
          %x = memref.load %flat[%k] : memref<{count}x{type_}>
          {mlir.printing("%x", type_)}
        }}"""
    )


def module_of(cases):
    symbols, bodies = zip(*(case(n, *each) for n, each in enumerate(cases)), strict=True)
    return mlir.program(bodies, "".join(symbols))


def compare(cases, folder, compilers):
    text, names = module_of(cases), [f"{op} {' '.join(types)}" for op, types in cases]
    expected = mlir.lines_of(mlir.by_mlir(text), folder)
    for compiler in compilers:
        mlir.assert_agree(names, expected, mlir.lines_of(compiler(text), folder))


def is_parsed_by_xdsl(op, types):
    return not (op.startswith("conv") and types[-1] in FLOATS and types[0] != types[-1])


def cases_of(op):
    return [(op, types) for types in element_types(op) if is_parsed_by_xdsl(op, types)]


def test_each_op_has_a_case():
    assert {op.name.removeprefix("linalg.") for op in Linalg.operations} == {
        *SHAPES,
        "yield",
        "index",
    }


def test_a_sample_of_types(tmp_path):
    rng = random.Random(0)
    cases = [each for op in SHAPES for each in (cases_of(op)[0], rng.choice(cases_of(op)[1:]))]
    compare(
        cases, tmp_path, [lambda text: mlir.by_command(text, tmp_path, optimize=False), mlir.by_api]
    )


@pytest.mark.sweep_only
@pytest.mark.parametrize("op", SHAPES)
def test_all_types(op, tmp_path):
    compare(cases_of(op), tmp_path, [lambda text: mlir.by_command(text, tmp_path)])


@pytest.mark.parametrize(
    "op, types, cause",
    [
        ("sub", ["i1", "i1", "i1"], "cannot subtract values of the type i1"),
        ("add", ["i8", "i8", "i32"], "need one element type"),
        ("max", ["ui8", "ui8", "ui8"], "cannot compute with the type ui8"),
        ("copy", ["ui8", "i32"], "cannot compute with the type ui8"),
    ],
)
def test_what_mlir_refuses_is_refused(op, types, cause):
    names = ", ".join(f"%{at}" for at in range(len(types) - 1))
    *inputs, output = memrefs = [f"memref<2x{each}>" for each in types]
    parameters = ", ".join(f"%{at}: {each}" for at, each in enumerate(memrefs))
    line = f"linalg.{op} ins({names} : {', '.join(inputs)}) outs(%{len(inputs)} : {output})"
    with pytest.raises(Error, match=cause):
        mlir.by_api(f"func.func @f({parameters}) {{ {line} func.return }}")


def test_what_xdsl_cannot_parse_is_refused_by_name(tmp_path):
    text = module_of([("conv_2d_nchw_fchw", ["f32", "f32", "f64"])])
    with pytest.raises(Error, match=r"'linalg\.conv_2d_nchw_fchw' on these element types"):
        mlir.by_command(text, tmp_path)


def test_a_body_that_is_written_out_stands(tmp_path):
    body = f"""
        %a = memref.get_global @a : memref<1xi8>
        %b = memref.alloca() : memref<1xi32>
        "linalg.copy"(%a, %b) <{{operandSegmentSizes = array<i32: 1, 1>}}> ({{
        ^bb0(%in: i8, %out: i32):
          %wide = arith.extui %in : i8 to i32
          linalg.yield %wide : i32
        }}) : (memref<1xi8>, memref<1xi32>) -> ()
        %x = affine.load %b[0] : memref<1xi32>
        {mlir.printing("%x", "i32")}"""
    text = mlir.program([body], mlir.global_("a", "1xi8", -56))
    assert mlir.lines_of(mlir.by_command(text, tmp_path), tmp_path) == ["200"]
