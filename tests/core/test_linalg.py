"""Every structured `linalg` op, on every element type, against MLIR."""

import random
from dataclasses import dataclass
from itertools import product

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.dialects.linalg.generic import STRUCTURED, generic_of, is_structured
from lowerdeck.dialects.linalg.named import ELEMENTWISE, NAMED, UNARY, WINDOW_LOOPS
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from support import mlir, tensors
from xdsl.dialects.linalg import Linalg

INTEGERS = ["i1", "i8", "i16", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
TYPES = INTEGERS + FLOATS
COMPLEX = "complex<f32>"
COMPARED = {*STRUCTURED, "linalg.index"}


@dataclass(frozen=True)
class Op:
    """`shapes` has None for a scalar. In the text, T is the output's type and SUB subtracts."""

    name: str
    body: str
    shapes: tuple
    before: str = ""
    after: str = "ARROW"


def maps(loops, *results):
    listed = ", ".join(f"affine_map<({loops}) -> ({each})>" for each in results)
    return f"indexing_maps = [{listed}]"


def named_op(name, named):
    """MLIR checks the shapes that our table gives."""
    if not named.subscripts:
        first = None if name == "fill" else (2, 3)
        return Op(name, named.body, (first, *[(2, 3)] * named.inputs))
    windows = [each for each in WINDOW_LOOPS if each in named.subscripts]
    strides, dilations = [2, 1, 3][: len(windows)], [1, 3, 2][: len(windows)]
    sizes = dict.fromkeys(named.loops, 2) | {named.loops[-1]: 3}
    steps = f"{{strides = dense<{strides}> : V, dilations = dense<{dilations}> : V}}"
    if not windows or name.count("_") == 1:
        strides, dilations, steps = [1] * 3, [1] * 3, ""
    for each, stride, dilation in zip(windows, strides, dilations, strict=False):
        corners, window = sizes[each.lower()], sizes[WINDOW_LOOPS[each]]
        sizes[each] = (corners - 1) * stride + (window - 1) * dilation + 1
    inputs, output = named.subscripts.split("->")
    shapes = [tuple(map(sizes.get, each)) or None for each in inputs.split(",")]
    before = steps.replace("V", f"tensor<{len(windows)}xi64>")
    return Op(name, named.body, (*shapes, tuple(map(sizes.get, output))), before)


UNSIGNED = "{cast = #linalg.type_fn<cast_unsigned>}"
ODD_OR_EVEN = """%i = linalg.index 1 : index
    %odd = arith.index_cast %i : index to i1
    %c = arith.select %odd, %a, %b : T
    linalg.yield %c : T }"""
OPS = [
    *(named_op(name[7:], each) for name, each in NAMED.items() if name != "linalg.contract"),
    *(
        Op("elementwise", kind, ((2, 3),) * (n + 1), f"kind=#linalg.elementwise_kind<{kind}>")
        for kind, n in ELEMENTWISE.items()
    ),
    Op(
        "elementwise",
        "sub",
        ((3, 2), (3,), (2, 3)),
        "kind=#linalg.elementwise_kind<sub> " + maps("i, j", "j, i", "j", "i, j"),
    ),
    Op("add", "add", ((4,), None, (4,))),
    Op("copy", "copy", ((4,), (4,)), UNSIGNED),
    Op("matmul", "product", ((2, 3), (3, 4), (2, 4)), UNSIGNED),
    Op("matmul", "product", ((3, 2), (3,), (2, 4)), maps("m, n, k", "k, m", "k", "m, n")),
    Op(
        "batch_matmul",
        "product",
        ((2, 3), (2, 4, 3), (2, 2, 4)),
        maps("b, m, n, k", "m, k", "b, n, k", "b, m, n") + UNSIGNED,
    ),
    Op("contract", "product", ((2, 3, 2), (2, 3), (2,)), maps("i, j, k", "i, j, k", "k, j", "i")),
    Op("conv_2d_nchw_fchw", "product", ((1, 2, 3, 3), (2, 2, 2, 2), (1, 2, 2, 2))),
    Op("transpose", "move", ((2, 3, 4), (3, 4, 2)), after="permutation = [1, 2, 0]"),
    Op("broadcast", "move", ((3,), (2, 3, 2)), after="dimensions = [0, 2]"),
    Op("reduce", "sub", ((2, 3, 2), (3,)), "{ SUB }", "dimensions = [0, 2]"),
    Op("reduce", "move", ((2, 3), (2,)), after="dimensions = [1] (%a: T, %b: T) {" + ODD_OR_EVEN),
    Op("map", "sub", ((4,), (4,), (4,)), "{ SUB }", ""),
    Op("map", "move", ((2, 3),) * 3, after="(%a: T, %b: T, %out: T) {" + ODD_OR_EVEN),
    Op(
        "generic",
        "move",
        ((7,), (2, 3)),
        "{" + maps("i, j", "i * 4 + j", "i, j") + ', iterator_types = ["parallel", "parallel"]}',
        "{ ^bb0(%a: T, %b: T):" + ODD_OR_EVEN + " ARROW",
    ),
]


def element_types(op):
    """Each list of operand types that MLIR takes."""
    count = len(op.shapes)

    def alike(types):
        return [(each,) * count for each in types]

    pairs = [(a, b) for a, b in product(TYPES, TYPES) if a != b and {a, b} != {"f16", "bf16"}]
    mixed = [(a,) * (count - 1) + (b,) for a, b in pairs]
    if op.body == "move" or op.name == "fill":
        return alike([*TYPES, "index", COMPLEX])
    if op.body in (*UNARY, "powf"):
        return alike(FLOATS)
    if op.body == "select":
        return [("i1", *types[1:]) for types in alike(TYPES)]
    if op.body == "random":
        return [("f64", "f64", "i32", each) for each in TYPES[1:]]
    if op.body == "quantized":
        return [(a, a, "i32", "i32", b) for a, b in [("i8", "i8"), *pairs] if b != "i1"]
    if op.body.endswith("unsigned"):
        return alike(INTEGERS[1:])
    if op.body in ("sub", "div"):
        return alike(TYPES[1:] + [COMPLEX] * (op.name == "sub"))
    if op.body in ("copy", "product") or op.body.startswith("pool"):
        wider = [("index", "i32"), ("f32", COMPLEX), ("complex<f64>", COMPLEX)]
        unlike = [("i8", "i32", "i64"), ("f64", "i16", "f64")] if count == 3 else wider
        return alike(TYPES) + unlike + mixed
    return alike(TYPES + [COMPLEX] * (op.body in ("add", "mul")))


def literal(rng, type_, shape, small):
    """No integer is a bad divisor, and a float is within `small` if that is given."""
    if shape:
        return f"[{', '.join(literal(rng, type_, shape[1:], small) for _ in range(shape[0]))}]"
    if type_ == "i1":
        return rng.choice(["true", "false"])
    if type_.startswith("complex"):
        return f"({literal(rng, 'f32', (), False)}, {literal(rng, 'f32', (), False)})"
    if type_ in FLOATS:
        return f"{rng.uniform(*small) if small else rng.uniform(-9, 99):.5f}"
    bits = 64 if type_ == "index" else int(type_[1:])
    return str(rng.choice([-1, 1]) * rng.randrange(2, 1 << bits - 1))


def shaped(kind, shape, type_):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{type_}>"


def printing(type_):
    if type_ == COMPLEX:
        parts = f"%re = complex.re %x : {type_}\n%im = complex.im %x : {type_}\n"
        return parts + mlir.printing("%re", "f32") + mlir.printing("%im", "f32")
    if type_ in ("f16", "bf16"):
        return f"%y = arith.extf %x : {type_} to f32\n" + mlir.printing("%y", "f32")
    return mlir.printing("%x", type_)


def case(number, op, types):
    """Runs `op` and prints its output: on static tensors, on dynamic ones or on dynamic memrefs."""
    rng, lines, operands = random.Random(f"{number}{op}"), [], []
    kind, is_dynamic = "memref" if number % 3 == 2 else "tensor", number % 3 > 0
    small = None
    if types[-1] in INTEGERS:
        is_signed = UNSIGNED not in op.before
        small = (-1.9 * is_signed, 0.9 if types[-1] == "i1" else 99)
    for at, (shape, type_) in enumerate(zip(op.shapes, types, strict=True)):
        value = literal(rng, type_, shape, small)
        if shape is None:
            maker = f"complex.constant [{value[1:-1].replace(',', ' : f32,')} : f32]"
            maker = maker if type_ == COMPLEX else f"arith.constant {value}"
            lines.append(f"%v{at} = {maker}" + f" : {type_}" * (type_ != "i1"))
            operands.append(type_)
            continue
        static = shaped("tensor", shape, type_)
        seen = ["?"] * len(shape) if is_dynamic else shape
        operands.append(shaped(kind, seen, type_))
        lines.append(f"%c{at} = arith.constant dense<{value}> : {static}")
        if kind == "tensor":
            lines.append(f"%v{at} = tensor.cast %c{at} : {static} to {operands[-1]}")
        else:
            buffer = shaped("memref", shape, type_)
            lines.append(f"""%m{at} = memref.alloca() : {buffer}
                bufferization.materialize_in_destination %c{at} in writable %m{at}
                    : ({static}, {buffer}) -> ()
                %v{at} = memref.cast %m{at} : {buffer} to {operands[-1]}""")
    last, type_, rank = len(types) - 1, types[-1], len(op.shapes[-1])
    before = op.before.replace("SUB", "arith.subf" if type_ in FLOATS else "arith.subi")
    after = op.after.replace("T", type_).replace("ARROW", f"-> {operands[-1]}" * (kind == "tensor"))
    inputs, loops = ", ".join(f"%v{at}" for at in range(last)), ", ".join("abcdefg"[:rank])
    lines.append(f"""{"%r = " * (kind == "tensor")}linalg.{op.name} {before}
        ins({inputs} : {", ".join(operands[:-1])}) outs(%v{last} : {operands[-1]}) {after}""")
    result, buffer = f"%v{last}", operands[-1].replace("tensor", "memref")
    if kind == "tensor":
        result = "%buffer"
        lines.append(f"%buffer = bufferization.to_buffer %r read_only : {operands[-1]} to {buffer}")
    iterators = ", ".join(['"parallel"'] * rank)
    lines.append(f"""linalg.generic {{{maps(loops, loops)}, iterator_types = [{iterators}]}}
        outs({result} : {buffer}) {{ ^bb0(%x: {type_}):
            {printing(type_)} linalg.yield %x : {type_} }}""")
    return "\n".join(lines)


def module_of(cases):
    return mlir.program([case(number, *each) for number, each in enumerate(cases)])


def compare(cases, folder, optimize=True):
    text, names = module_of(cases), [f"{op} {types}" for op, types in cases]
    expected = tensors.printed_by_mlir(text, folder, ["--convert-complex-to-standard"])
    # Without the flag a reduction may change its order, and so its last bit.
    assembly = mlir.by_command(text, folder, optimize=optimize, flags=["-ffp-contract=off"])
    tensors.assert_right_and_freed(names, expected, tensors.outcomes(assembly, folder))


def sample(seed):
    rng = random.Random(seed)
    return [(op, rng.choice(element_types(op))) for op in OPS]


def test_each_op_has_a_case():
    stock = {op.name for op in Linalg.operations} - {"linalg.yield", "linalg.index"}
    assert {f"linalg.{op.name}" for op in OPS} == STRUCTURED >= stock


def test_a_sample(sweep, tmp_path):
    compare(sample(0) if sweep else sample(0)[::8], tmp_path, optimize=sweep)


@pytest.mark.sweep_only
@pytest.mark.parametrize("op", OPS, ids=lambda op: op.name)
def test_all_types(op, tmp_path):
    compare([(op, types) for types in element_types(op)], tmp_path)


def bare(op, types):
    """A function of nothing but the op."""
    pairs = zip(op.shapes, types, strict=True)
    *inputs, output = [t if shape is None else shaped("memref", shape, t) for shape, t in pairs]
    parameters = ", ".join(f"%v{at}: {each}" for at, each in enumerate([*inputs, output]))
    names = ", ".join(f"%v{at}" for at in range(len(inputs)))
    before = op.before.replace("SUB", "arith.subf" if types[-1] in FLOATS else "arith.subi")
    return f"""({parameters}) {{ linalg.{op.name} {before} ins({names} : {", ".join(inputs)})
        outs(%v{len(inputs)} : {output}) {op.after.replace("T", types[-1]).replace("ARROW", "")}
        func.return }}\n"""


def read(text):
    module = parse_mlir(new_context(), text.encode(), "test.mlir")
    module.verify()
    return module


def generics_in(module):
    return [generic_of(op) for op in module.walk() if is_structured(op)]


def loops(generic):
    return [*map(str, generic.maps)], generic.iterators


def formula(generic):
    block = generic.body().block
    values = [*block.args, *(each for op in block.ops for each in op.results)]
    return [(op.name, [*map(values.index, op.operands)], op.result_types) for op in block.ops]


def test_each_op_has_the_loops_and_the_body_of_mlir():
    """In MLIR's order too. And what we print means the same to MLIR."""
    text = "".join(f"func.func @f{at}{bare(*each)}" for at, each in enumerate(sample(1)))
    module = read(mlir.in_form(text, "custom"))
    spelt_out = read(mlir.in_form(text, "generic"))
    generalized = read(mlir.in_form(str(module), "custom", ["--linalg-generalize-named-ops"]))
    for ours, theirs, general in zip(
        *map(generics_in, (module, spelt_out, generalized)), strict=True
    ):
        assert loops(ours) == loops(theirs) == loops(general), ours.op.name
        if ours.op.name != "linalg.fill_rng_2d":  # MLIR converts its constants at run time.
            assert formula(ours) == formula(theirs), ours.op.name


def test_index_computes_as_i64_does(tmp_path):
    """MLIR refuses these."""
    ops = [op for op in OPS if op.name in ("div", "max", "matvec")]
    text = module_of([(op, ("i64",) * 3) for op in ops])
    on_index = module_of([(op, ("index",) * 3) for op in ops])
    found = mlir.lines_of(mlir.by_command(on_index, tmp_path, optimize=False), tmp_path)
    assert found == tensors.printed_by_mlir(text, tmp_path)


def test_the_bodies_that_xdsl_makes_up_are_replaced(tmp_path):
    """Its parser gives each of these a body that is not MLIR's."""
    operands = "".join(
        f"%{name} = memref.get_global @{name} : memref<1x1x2x2xi8>\n" for name in "ab"
    )
    body = f"""{operands}
        %window = memref.alloca() : memref<1x1xi8>
        linalg.pooling_nchw_max {{strides = dense<1> : vector<2xi64>,
            dilations = dense<1> : vector<2xi64>}}
            ins(%a, %window : memref<1x1x2x2xi8>, memref<1x1xi8>) outs(%b : memref<1x1x2x2xi8>)
        %x = affine.load %b[0, 0, 1, 1] : memref<1x1x2x2xi8>
        {mlir.printing("%x", "i8")}"""
    symbols = mlir.global_("a", "1x1x2x2xi8", -128) + mlir.global_("b", "1x1x2x2xi8", -7)
    assert mlir.lines_of(mlir.by_api(mlir.program([body], symbols)), tmp_path) == ["-7"]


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


@pytest.mark.parametrize(
    "name, shapes, types, cause",
    [
        ("sub", [(2,)] * 3, ["i1"] * 3, "cannot compute with the type i1"),
        ("add", [(2,)] * 3, ["i8", "i8", "i32"], "need one element type"),
        ("max", [(2,)] * 3, ["ui8"] * 3, "cannot compute with the type ui8"),
        ("tanh", [(2,)] * 2, ["i8"] * 2, "cannot compute with the type i8"),
        ("copy", [(2,)] * 2, ["f16", "bf16"], "cannot convert f16 to bf16"),
        ("dot", [(2,)] * 2, ["f32"] * 2, r"takes 2 input\(s\) and one output"),
        ("dot", [(2,), (3,), ()], ["f32"] * 3, "do not match"),
        ("conv_1d", [(4,), (3,), (3,)], ["f32"] * 3, "do not match"),
        ("contract", [(2,)] * 3, ["f32"] * 3, "needs 'indexing_maps'"),
    ],
)
def test_what_mlir_refuses_is_refused(name, shapes, types, cause, tmp_path):
    with pytest.raises(Error, match=cause) as raised:
        mlir.by_command("func.func @f" + bare(Op(name, "", shapes), types), tmp_path)
    assert raised.value.place is not None
