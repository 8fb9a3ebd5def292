"""The forms that AArch64 has for each vector type, and how each is selected."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import product as each_pair

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, f64, i16, i32, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ....diagnostics import Error
from ....dialects import a64, ext, mach
from ....dialects.a64 import GPR, VECTOR
from ....dialects.a64.arrangements import Arrangement, VectorOpcode, whole
from ....dialects.ext.lanes import (
    has_float_lanes,
    lane_bits,
    lane_count,
    lane_type,
    total_bits,
    vector_type,
)
from ...codegen.selector import Selector
from ...codegen.vectors import constant_bytes, instruction, lane_number, shift_count
from ...ext.vectors.unit import Select, VectorUnit
from ..operands import or_zero
from . import masks, widths
from .lanes import (
    REGISTERS,
    arranged,
    arrangement_of,
    constant,
    element_of,
    lanewise,
    moved_down,
    product,
    shared,
)
from .shuffles import select_shuffle

NEON = VectorUnit(REGISTERS, register_count=32)

FLOATS = [each for each in REGISTERS if has_float_lanes(each)]
INTEGERS = [each for each in REGISTERS if each not in FLOATS]
TO_32_BITS = [each for each in INTEGERS if lane_bits(each) <= 32]
_LOOK_UPS = {"tbl1": a64.TBL_V, "tbx1": a64.TBX_V}
I64X2 = vector_type(i64, 2)


def _filling(types: Iterable[Attribute]) -> list[Attribute]:
    """Those that leave no lane of their arrangement over."""
    return [each for each in types if total_bits(each) >= 64]


def _lanewise(mnemonic: str) -> Select:
    return lambda selector, op: lanewise(selector, mnemonic, *op.operands)


def _add_lanewise(types: Iterable[Attribute], mnemonics: Mapping[str, str]) -> None:
    for name, mnemonic in mnemonics.items():
        NEON.add(name, _lanewise(mnemonic), *types)


def _alike(*names: str) -> dict[str, str]:
    return {name: name for name in names}


# Arithmetic

_SATURATING = {f"{sign}{name}.sat": f"{sign}q{name}" for sign in "su" for name in ("add", "sub")}
_add_lanewise(INTEGERS, _alike("add", "sub", "abs") | _SATURATING)
_add_lanewise(TO_32_BITS, _alike("smin", "smax", "umin", "umax") | {"ctlz": "clz"})
_add_lanewise(
    FLOATS,
    _alike("fadd", "fsub", "fneg", "fabs")
    | {"floor": "frintm", "ceil": "frintp", "trunc": "frintz"}
    | {"round": "frinta", "rint": "frintx", "minimum": "fmin", "maximum": "fmax"}
    | {"minnum": "fminnm", "maxnum": "fmaxnm"},
)
NEON.add("fdiv", _lanewise("fdiv"), *FLOATS, cost=10)
NEON.add("sqrt", _lanewise("fsqrt"), *FLOATS, cost=10)
for _name, _kind in {"and": a64.AND_V, "or": a64.ORR_V, "xor": a64.EOR_V}.items():
    NEON.add(_name, instruction(_kind), *INTEGERS)
NEON.add("mul", lambda selector, op: product(selector, "mul", *op.operands), *TO_32_BITS)
NEON.add("fmul", lambda selector, op: product(selector, "fmul", *op.operands), *FLOATS)


@NEON.selects("fma", *FLOATS)
def _fused(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    first, second, total = op.args
    return product(selector, "fmla", total, first, second)


@NEON.selects("mul", I64X2, cost=7)
def _long_product(selector: Selector, op: llvm.MulOp) -> SSAValue:
    """The two cross products of the words, shifted up, plus that of the low ones."""
    words = whole(32)
    swapped = shared(selector, a64.PERMUTATIONS["rev64"], words, op.rhs)
    crosses = arranged(selector, a64.LANEWISE["mul"], words, op.lhs, swapped)
    total = arranged(selector, a64.PAIRWISE["uaddlp"], words, crosses)
    total = arranged(selector, a64.LANEWISE["shl"], whole(64), total, 32)
    lows = [shared(selector, a64.TWO_WIDTHS["xtn"].low, words, each) for each in op.operands]
    return arranged(selector, a64.TWO_WIDTHS["umlal"].low, words, total, *lows)


@NEON.selects("smulh", *TO_32_BITS, cost=3)
@NEON.selects("umulh", *TO_32_BITS, cost=3)
def _high_product(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    forms, own = a64.TWO_WIDTHS[f"{op.intrinsic[0]}mull"], whole(lane_bits(op.result.type))
    low = arranged(selector, forms.low, own, *op.args)
    if total_bits(op.result.type) < 128:
        return arranged(selector, a64.TWO_WIDTHS["shrn"].low, own, low, own.bits)
    high = arranged(selector, forms.high, own, *op.args)
    return arranged(selector, a64.PERMUTATIONS["uzp2"], own, low, high)


@NEON.selects("copysign", *FLOATS)
def _copy_sign(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    (magnitude, sign), size = op.args, lane_bits(op.result.type) // 8
    signs = constant(selector, bytes(size - 1) + b"\x80")
    return selector.emit(a64.SELECT_V, VECTOR, signs, sign, magnitude)


# Bits


def _shift_by_constant(mnemonic: str, selector: Selector, op: Operation) -> SSAValue:
    return lanewise(selector, mnemonic, op.operands[0], shift_count(op))


def _shift_right(mnemonic: str, selector: Selector, op: Operation) -> SSAValue:
    value, counts = op.operands
    negated = shared(selector, a64.LANEWISE["neg"], arrangement_of(counts.type), counts)
    return lanewise(selector, mnemonic, value, negated)


for _name, _mnemonic in {"shl": "shl", "lshr": "ushr", "ashr": "sshr"}.items():
    NEON.add(f"{_name}.constant", partial(_shift_by_constant, _mnemonic), *INTEGERS)
NEON.add("shl", _lanewise("ushl"), *INTEGERS)
NEON.add("lshr", partial(_shift_right, "ushl"), *INTEGERS)
NEON.add("ashr", partial(_shift_right, "sshl"), *INTEGERS)


def _bytes_of(op: Operation) -> Arrangement:
    return Arrangement(arrangement_of(op.results[0].type).size, 8)


@NEON.selects("ctpop", *INTEGERS, cost=3)
def _population(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    own = _bytes_of(op)
    counts = arranged(selector, a64.LANEWISE["cnt"], own, *op.args)
    while own.bits < lane_bits(op.result.type):
        counts = arranged(selector, a64.PAIRWISE["uaddlp"], own, counts)
        own = Arrangement(own.lanes // 2, 2 * own.bits)
    return counts


@NEON.selects("bswap", *INTEGERS)
def _bytes_reversed(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    kind = a64.PERMUTATIONS.get(f"rev{lane_bits(op.result.type)}")
    return op.args[0] if kind is None else arranged(selector, kind, _bytes_of(op), *op.args)


@NEON.selects("bitreverse", *INTEGERS, cost=2)
def _bits_reversed(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    return arranged(selector, a64.LANEWISE["rbit"], _bytes_of(op), _bytes_reversed(selector, op))


@NEON.selects("cttz", *TO_32_BITS, cost=3)
def _trailing_zeros(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    own = arrangement_of(op.result.type)
    return arranged(selector, a64.LANEWISE["clz"], own, _bits_reversed(selector, op))


@NEON.selects("target", *REGISTERS)
def _by_name(selector: Selector, op: ext.TargetOp) -> SSAValue:
    """An intrinsic of `<arm_neon.h>` that is named after its instruction."""
    name = op.function.data
    mnemonic = name.removeprefix("aarch64.neon.").partition(".")[0]
    if (kind := _LOOK_UPS.get(mnemonic)) and len(kind.opcode.kinds) == len(op.args) + 1:
        return selector.emit(kind, VECTOR, *op.args)
    if (kind := a64.LANEWISE.get(mnemonic)) and op.args and op.args[0].type in REGISTERS:
        own, opcode = arrangement_of(op.args[0].type), kind.opcode
        assert isinstance(opcode, VectorOpcode)
        if opcode.kinds == ("v",) * (len(op.args) + 1) and str(own) in opcode.arrangements:
            return arranged(selector, kind, own, *op.args)
    raise Error(f"aarch64 has no instruction for '{name}' on these types")


# Masks and reductions

for _name in masks.INTEGER_COMPARISONS:
    NEON.add(_name, masks.select_comparison, *INTEGERS)
for _name in masks.FLOAT_COMPARISONS:
    NEON.add(f"f{_name}", masks.select_comparison, *FLOATS)
NEON.add("ne", masks.select_inequality, *INTEGERS)
NEON.add("blend", masks.select_blend, *REGISTERS)
NEON.add("mask_bits", masks.select_mask_bits, *INTEGERS, cost=4)
for _join in masks.JOINS:
    _types = FLOATS if _join.on_floats else INTEGERS if _join == "add" else TO_32_BITS
    NEON.add(f"reduce.{_join}", masks.select_reduction, *_filling(_types))
for _join in masks.LOGIC:
    NEON.add(f"reduce.{_join}", masks.select_logical_reduction, *_filling(INTEGERS))


# Conversions


def _extension(sign: str, selector: Selector, op: Operation) -> SSAValue:
    bits = lane_bits(op.results[0].type)
    return selector.reg(moved_down(selector, widths.extended(selector, op.operands[0], bits, sign)))


def _to_floats(sign: str, selector: Selector, op: Operation) -> SSAValue:
    own = arrangement_of(op.results[0].type)
    return arranged(selector, a64.LANEWISE[f"{sign}cvtf"], own, _extension(sign, selector, op))


def _to_integers(sign: str, selector: Selector, op: Operation) -> SSAValue:
    (floats,), bits = op.operands, lane_bits(op.results[0].type)
    own = arrangement_of(floats.type)
    if own.bits < bits:
        floats, own = widths.floats_widened(selector, floats), whole(bits)
    integers = arranged(selector, a64.LANEWISE[f"fcvtz{sign}"], own, floats)
    return widths.narrowed(selector, integers, own.bits, bits)


for _from, _to in each_pair(REGISTERS, REGISTERS):
    _growth = lane_bits(_to) - lane_bits(_from)
    _form = partial(NEON.add, other=_to)
    if lane_type(_from) == lane_type(_to):
        NEON.add("shufflevector", select_shuffle, _from, other=None if _from is _to else _to)
    elif lane_count(_from) == lane_count(_to):
        for _sign in "su":
            match has_float_lanes(_from), has_float_lanes(_to):
                case False, False if _growth > 0:
                    _form("sext" if _sign == "s" else "zext", partial(_extension, _sign), _from)
                case False, False:
                    _form("trunc", select_shuffle, _from)
                case False, True if _growth >= 0:  # Narrowing afterwards would round twice.
                    _form(f"{_sign}itofp", partial(_to_floats, _sign), _from)
                case True, False:
                    _form(f"fpto{_sign}i", partial(_to_integers, _sign), _from)
                case _:
                    pass


@NEON.selects("fpext", vector_type(f32, 2), other=vector_type(f64, 2))
def _to_doubles(selector: Selector, op: llvm.FPExtOp) -> SSAValue:
    return widths.floats_widened(selector, op.arg)


@NEON.selects("fptrunc", vector_type(f64, 2), other=vector_type(f32, 2))
def _to_singles(selector: Selector, op: llvm.FPTruncOp) -> SSAValue:
    return arranged(selector, a64.TWO_WIDTHS["fcvtn"].low, whole(32), op.arg)


def _from_scalar(selector: Selector, op: llvm.BitcastOp) -> SSAValue:
    kind = (
        mach.COPY if has_float_lanes(op.arg.type) else a64.FMOV_TO[max(lane_bits(op.arg.type), 32)]
    )
    return selector.emit(kind, VECTOR, op.arg)


def _to_scalar(selector: Selector, op: llvm.BitcastOp) -> SSAValue:
    type_ = op.result.type
    return masks.scalar_in(selector, op.arg, 0, whole(lane_bits(type_)), has_float_lanes(type_))


for _vector, _scalar in each_pair(REGISTERS, (i16, i32, i64, f32, f64)):
    if total_bits(_vector) == lane_bits(_scalar):
        NEON.add("bitcast", _from_scalar, _scalar, other=_vector)
        NEON.add("bitcast", _to_scalar, _vector, other=_scalar)


# Lanes and scalars


@NEON.selects("constant", *REGISTERS)
def _constant(selector: Selector, op: ext.VectorConstantOp) -> SSAValue:
    return constant(selector, constant_bytes(op))


@NEON.selects("splat", *REGISTERS)
def _splat(selector: Selector, op: ext.SplatOp) -> SSAValue:
    own = arrangement_of(op.result.type)
    if (element := element_of(selector, op.scalar)) is None:
        return arranged(selector, a64.DUP_W, own, op.scalar)
    return arranged(selector, a64.DUP_LANE, own, *element)


@NEON.selects("extractelement", *REGISTERS)
def _extraction(selector: Selector, op: ext.ExtractElementOp) -> SSAValue:
    own, lane = whole(lane_bits(op.result.type)), lane_number(op)
    if any(type(use.operation) is llvm.SExtOp for use in op.result.uses):
        register = selector.emit(a64.LANE_SIGNED, GPR, op.vector, lane, str(own))
        return selector.note(register, own.bits, signed=True)
    return masks.scalar_in(selector, op.vector, lane, own, has_float_lanes(op.result.type))


@NEON.selects("insertelement", *REGISTERS)
def _insertion(selector: Selector, op: llvm.InsertElementOp) -> SSAValue:
    own, lane = whole(lane_bits(op.value.type)), lane_number(op)
    if (element := element_of(selector, op.value)) is None:
        return arranged(selector, a64.INS_W, own, op.vector, lane, or_zero(selector, op.value))
    return arranged(selector, a64.INS_LANE, own, op.vector, lane, *element)
