"""The intrinsics behind `<arm_neon.h>`.

Most become ordinary ops on vectors: the optimiser sees through those, and selection finds the
instruction again by its formula. One with no formula, or only a long one, stays an `ext.target`.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import bf16, f16, i8
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import Intrinsic, Reduction, build, layout
from ...dialects.ext.expressions import Expression
from ...dialects.ext.intrinsics import INTRINSICS
from ...dialects.ext.lanes import (
    has_integer_lanes,
    is_vector,
    lane_bits,
    lane_count,
    lane_type,
    number_of,
    total_bits,
    vector_type,
)
from .vector_intrinsics import Rule, Values

RULES: dict[str, tuple[str, Rule]] = {}

Formula = Callable[..., Expression]


def _add(name: str, shape: str, rule: Rule) -> None:
    RULES[f"aarch64.neon.{name}"] = shape, rule


def _define(name: str, shape: str, formula: Formula) -> None:
    def rule(emit: build.Emitter, _: str, arguments: Values, output: Attribute) -> SSAValue:
        value = formula(*(Expression(emit, each) for each in arguments)).value
        # LLVM gives some sums and extremes a wider type than the instruction does.
        is_scalar = has_integer_lanes(value.type) and not is_vector(value.type)
        if is_scalar and has_integer_lanes(output) and not is_vector(output):
            return emit.resize(value, output, signed=name[0] == "s")
        return value

    _add(name, shape, rule)


def _known(number: Expression) -> int | None:
    """A scalar, or what all lanes are."""
    if not is_vector(number.type):
        return build.integer_value(number.value)
    bits = set(build.constant_bits(number.value) or ())
    return int(number_of(bits.pop(), lane_type(number.type))) if len(bits) == 1 else None


def _count(number: Expression, allowed: range) -> int:
    if (count := _known(number)) is None or count not in allowed:
        raise Error(f"this shift needs a constant count from {allowed[0]} to {allowed[-1]}")
    return count


def _picked(first: Expression, second: Expression, picks: Sequence[int]) -> Expression:
    return Expression(first.emit, first.emit.shuffle(first.value, second.value, picks))


def _of_pairs(join: Formula, first: Expression, second: Expression | None = None) -> Expression:
    lanes = range(lane_count(first.type) * (1 if second is None else 2))
    return join(*(_picked(first, second or first, lanes[part::2]) for part in (0, 1)))


def _reduced(reduction: Reduction, vector: Expression) -> Expression:
    return Expression(vector.emit, vector.emit(ext.ReduceOp(reduction, vector.value)))


def _half_of(wide: Expression) -> Attribute:
    if lane_bits(wide.type) < 16:
        raise Error(f"{wide.type} cannot be narrowed")
    return build.integer_type(lane_bits(wide.type) // 2)


class _Integers:
    """The formulas that read lanes as signed, or as unsigned."""

    def __init__(self, sign: str) -> None:
        self.sign, self.is_signed = sign, sign == "s"

    def apply(self, name: str, a: Expression, b: Expression | int) -> Expression:
        return a.apply(INTRINSICS[self.sign + name], b)

    def limits(self, bits: int) -> tuple[int, int]:
        return (-(1 << bits - 1), (1 << bits - 1) - 1) if self.is_signed else (0, (1 << bits) - 1)

    def widened(self, a: Expression) -> Expression:
        wide = build.integer_type(2 * lane_bits(a.type))
        return a.convert(llvm.SExtOp if self.is_signed else llvm.ZExtOp, wide)

    def right(self, a: Expression, count: Expression | int) -> Expression:
        """By any count that is not negative."""
        top, kind = lane_bits(a.type) - 1, llvm.AShrOp if self.is_signed else llvm.LShrOp
        if isinstance(count, int):
            if count > top and not self.is_signed:
                return a.like(0)
            return Expression(a.emit, a.emit.binary(kind, a.value, min(count, top))) if count else a
        limited = count.apply(Intrinsic.UMIN, top)
        shifted = Expression(a.emit, a.emit.binary(kind, a.value, limited.value))
        return shifted if self.is_signed else count.test("ule", top).choose(shifted, 0)

    def rounded(self, a: Expression, count: Expression | int) -> Expression:
        """Adding half first could overflow."""
        return self.right(a, count - 1) - self.right(a, count)

    def shifted(self, right: Formula, a: Expression, counts: Expression) -> Expression:
        """Left by the low byte of each count, or right if that is negative."""
        bits = lane_bits(a.type)
        if (count := _known(counts)) is not None and -128 <= count < 128:
            return right(a, -count) if count < 0 else a << count if count < bits else a.like(0)
        counts = SIGNED.right(counts << bits - 8, bits - 8)
        left = counts.test("ult", bits).choose(a << (counts & bits - 1), 0)
        return counts.test("slt", 0).choose(right(a, -counts), left)

    def saturating_left(self, a: Expression, counts: Expression) -> Expression:
        bits = lane_bits(a.type)
        count, most = _count(counts, range(bits)), self.limits(bits)[1]
        limit = self.right(a, bits - 1) ^ most if self.is_signed else a.like(most)
        shifted = a << count
        return self.right(shifted, count).test("eq", a).choose(shifted, limit)

    def narrowed(self, result: "_Integers", a: Expression) -> Expression:
        least, most = result.limits(lane_bits(half := _half_of(a)))
        raised = self.apply("max", a, least) if self.is_signed else a
        return self.apply("min", raised, most).resize(half)

    def shifted_narrow(
        self, result: "_Integers", right: Formula, a: Expression, count: Expression
    ) -> Expression:
        return self.narrowed(result, right(a, _count(count, range(1, lane_bits(_half_of(a)) + 1))))

    def pair_sums(self, a: Expression) -> Expression:
        bits, count = lane_bits(a.type), lane_count(a.type)
        if count % 2:
            raise Error(f"{a.type} has no pairs of lanes")
        type_ = vector_type(build.integer_type(2 * bits), count // 2)
        pairs = Expression(a.emit, a.emit.bitcast(a.value, type_))
        low = self.right(pairs << bits, bits) if self.is_signed else pairs & (1 << bits) - 1
        return low + self.right(pairs, bits)

    def define(self) -> None:
        def define(name: str, shape: str, formula: Formula) -> None:
            _define(self.sign + name, shape, formula)

        for name in ("min", "max"):
            define(name, "i=", partial(self.apply, name))
            define(f"{name}p", "I=", partial(_of_pairs, partial(self.apply, name)))
            define(f"{name}v", "I", partial(_reduced, Reduction(self.sign + name)))
        for name in ("add", "sub"):
            define(f"q{name}", "i=", partial(self.apply, f"{name}.sat"))
        define("abd", "i=", lambda a, b: self.apply("max", a, b) - self.apply("min", a, b))
        define("hadd", "i=", lambda a, b: (a & b) + self.right(a ^ b, 1))
        define("rhadd", "i=", lambda a, b: (a | b) - self.right(a ^ b, 1))
        define("hsub", "i=", lambda a, b: self.right(a ^ b, 1) - ((a ^ -1) & b))
        define("mull", "i=", lambda a, b: self.widened(a) * self.widened(b))
        define("addlp", "I", self.pair_sums)
        define("addv", "I", partial(_reduced, Reduction.ADD))
        define("addlv", "I", lambda a: _reduced(Reduction.ADD, self.pair_sums(a)))
        define("shl", "i=", partial(self.shifted, self.right))
        define("rshl", "i=", partial(self.shifted, self.rounded))
        define("qshl", "i=", self.saturating_left)
        for result in (SIGNED, UNSIGNED) if self.is_signed else (UNSIGNED,):
            end = "n" if result is self else "un"
            define(f"qxt{end}", "i", partial(self.narrowed, result))
            define(f"qshr{end}", "ic", partial(self.shifted_narrow, result, self.right))
            define(f"qrshr{end}", "ic", partial(self.shifted_narrow, result, self.rounded))


SIGNED, UNSIGNED = _Integers("s"), _Integers("u")
SIGNED.define()
UNSIGNED.define()


def _rounded_narrow(a: Expression, count: int) -> Expression:
    return ((a + (1 << count - 1)) >> count).resize(_half_of(a))


def _product(a: Expression, b: Expression) -> Expression:
    return SIGNED.widened(a) * SIGNED.widened(b)


def _doubled(a: Expression) -> Expression:
    return a.apply(Intrinsic.SADD_SAT, a)


def _doubled_high(a: Expression, b: Expression) -> Expression:
    return _doubled(a.apply(Intrinsic.SMULH, b)) | (a * b) >> lane_bits(a.type) - 1


def _doubled_high_rounded(a: Expression, b: Expression) -> Expression:
    return SIGNED.narrowed(SIGNED, SIGNED.rounded(_product(a, b), lane_bits(a.type) - 1))


def _negated(a: Expression) -> Expression:
    return a.like(0).apply(Intrinsic.SSUB_SAT, a)


def _inserted_left(a: Expression, b: Expression, number: Expression) -> Expression:
    count = _count(number, range(lane_bits(a.type)))
    return a & (1 << count) - 1 | b << count


def _inserted_right(a: Expression, b: Expression, number: Expression) -> Expression:
    bits = lane_bits(a.type)
    count = _count(number, range(1, bits + 1))
    return a & -(1 << bits - count) | UNSIGNED.right(b, count)


_define("abs", "i", Expression.__abs__)
_define("sqneg", "i", _negated)
_define("sqabs", "i", lambda a: a.apply(Intrinsic.SMAX, _negated(a)))
_define("cls", "i", lambda a: (a ^ SIGNED.right(a, lane_bits(a.type))).apply(Intrinsic.CTLZ) - 1)
_define("addp", "I=", partial(_of_pairs, Expression.__add__))
_define(
    "rshrn", "ic", lambda a, n: _rounded_narrow(a, _count(n, range(1, lane_bits(a.type) // 2 + 1)))
)
_define("raddhn", "i=", lambda a, b: _rounded_narrow(a + b, lane_bits(_half_of(a))))
_define("rsubhn", "i=", lambda a, b: _rounded_narrow(a - b, lane_bits(_half_of(a))))
_define("sqshlu", "i=", lambda a, n: UNSIGNED.saturating_left(a.apply(Intrinsic.SMAX, 0), n))
_define("sqdmull", "i=", lambda a, b: _doubled(_product(a, b)))
_define("sqdmulh", "i=", _doubled_high)
_define("sqrdmulh", "i=", _doubled_high_rounded)
_define("vsli", "i=c", _inserted_left)
_define("vsri", "i=c", _inserted_right)


def _by_lane(formula: Formula, a: Expression, b: Expression, lane: Expression) -> Expression:
    if lane_type(a.type) != lane_type(b.type):
        raise Error(f"{a.type} and {b.type} have different lanes")
    return formula(a, _picked(b, b, [_count(lane, range(lane_count(b.type)))] * lane_count(a.type)))


for _suffix in ("lane", "laneq"):
    _define(f"sqdmulh.{_suffix}", "IIc", partial(_by_lane, _doubled_high))
    _define(f"sqrdmulh.{_suffix}", "IIc", partial(_by_lane, _doubled_high_rounded))


# Floats


def _float_sum(vector: Expression) -> Expression:
    """Of neighbours first, as the instructions round."""
    while lane_count(vector.type) % 2 == 0:
        vector = _of_pairs(Expression.__add__, vector)
    return _reduced(Reduction.FADD, vector)


def _extreme(intrinsic: Intrinsic, a: Expression, b: Expression) -> Expression:
    return a.apply(intrinsic, b)


def _by_magnitude(predicate: str, a: Expression, b: Expression) -> Expression:
    return (
        abs(a).test(predicate, abs(b)).convert(llvm.SExtOp, build.integer_type(lane_bits(a.type)))
    )


def _converted(
    rounding: Intrinsic | None, emit: build.Emitter, name: str, arguments: Values, output: Attribute
) -> SSAValue:
    """It saturates, and a NaN gives 0."""
    value, is_signed = Expression(emit, arguments[0]), name[-1] == "s"
    if not has_integer_lanes(output) or min(lane_bits(value.type), lane_bits(output)) < 32:
        raise Error(f"'llvm.{name}' from {value.type} to {output} is not supported")
    value = value if rounding is None else value.apply(rounding)
    least, most = (SIGNED if is_signed else UNSIGNED).limits(lane_bits(output))
    integer = value.convert(ext.FPToSIOp if is_signed else ext.FPToUIOp, lane_type(output))
    integer = value.test("olt", float(most + 1)).choose(integer, most)
    integer = value.test("ogt", float(least)).choose(integer, least)
    return (value.test("ord", value).choose(integer, 0) if is_signed else integer).value


_EXTREMES = {"fmin": "minimum", "fmax": "maximum", "fminnm": "minnum", "fmaxnm": "maxnum"}
for _name, _meaning in _EXTREMES.items():
    _define(_name, "f=", _join := partial(_extreme, INTRINSICS[_meaning]))
    _define(f"{_name}p", "F=", partial(_of_pairs, _join))
    _define(f"{_name}v", "F", partial(_reduced, Reduction(_meaning)))
_define("faddp", "F=", partial(_of_pairs, Expression.__add__))
_define("faddv", "F", _float_sum)
_define("fabd", "f=", lambda a, b: abs(a - b))
_define("facgt", "f=", partial(_by_magnitude, "ogt"))
_define("facge", "f=", partial(_by_magnitude, "oge"))
for _mode, _meaning in {"z": "", "n": "rint", "a": "round", "m": "floor", "p": "ceil"}.items():
    for _sign in "su":
        _add(f"fcvt{_mode}{_sign}", "f", partial(_converted, INTRINSICS.get(_meaning)))


# Instructions as they are


def _instruction(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    """LLVM's name for it ends in the types that it may vary."""
    types = [output, arguments[0].type] if name.startswith("fcvt") else [output]
    suffixes = [f"v{lane_count(each)}{lane_type(each)}" for each in types]
    return emit(ext.TargetOp(".".join(["aarch64.neon", name, *suffixes]), arguments, output))


def _kept(
    formula: Rule | None, emit: build.Emitter, name: str, arguments: Values, output: Attribute
) -> SSAValue | None:
    """Scalars still take the formula, and so do the shifts by a constant that rules know."""
    mnemonic, first = name.rpartition(".")[2], arguments[0].type
    is_register = lane_count(first) > 1 and total_bits(first) in (64, 128)
    is_alike = (lane_count(first), lane_bits(first)) == (lane_count(output), lane_bits(output))
    is_plain_shift = mnemonic.endswith("shl") and "q" not in mnemonic
    is_known = is_plain_shift and _known(Expression(emit, arguments[1])) is not None
    if is_register and is_alike and lane_type(first) not in (f16, bf16) and not is_known:
        return _instruction(emit, mnemonic, arguments, output)
    if formula is None:
        raise Error(f"'llvm.{name}' of {first} is not supported")
    return formula(emit, name, arguments, output)


for _shape, _names in {
    "i=": "sshl ushl srshl urshl sqshl uqshl sqrshl uqrshl sqrdmulh pmul",
    "f": "frecpe frsqrte fcvtzs fcvtzu",
    "f=": "frecps frsqrts",
}.items():
    for _name in _names.split():
        _, _formula = RULES.get(f"aarch64.neon.{_name}", ("", None))
        _add(_name, _shape, partial(_kept, _formula))


# Several registers at once


def _joined(emit: build.Emitter, vectors: Values) -> SSAValue:
    def join(first: SSAValue, second: SSAValue) -> SSAValue:
        length, more = lane_count(first.type), lane_count(second.type)
        padded = emit.shuffle(second, second, [at if at < more else -1 for at in range(length)])
        return emit.shuffle(first, padded, range(length + more))

    return reduce(join, vectors)


def _load(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    """`ld1x3` takes three vectors in a row, `ld3` deals the lanes out, and `ld3r` repeats three."""
    types = list(output.types.data) if isinstance(output, llvm.LLVMStructType) else []
    if len(set(types)) != 1 or not is_vector(types[0]):
        raise Error(f"'llvm.{name}' does not give {output}")
    element, length, count = lane_type(types[0]), lane_count(types[0]), len(types)
    stride, step = (1, 0) if name.endswith("r") else (length, 1) if "1x" in name else (1, count)
    everything = vector_type(element, count * length if step else count)
    loaded = emit(build.load(arguments[0], everything, 1))
    result = emit(build.undef(output))
    for field in range(count):
        picks = [field * stride + at * step for at in range(length)]
        result = emit(build.insert(result, emit.shuffle(loaded, loaded, picks), [field]))
    return result


def _store(emit: build.Emitter, name: str, arguments: Values, _: Attribute) -> None:
    *vectors, address = arguments
    whole, count, length = _joined(emit, vectors), len(vectors), lane_count(vectors[0].type)
    if "1x" not in name:
        picks = [at % count * length + at // count for at in range(count * length)]
        whole = emit.shuffle(whole, whole, picks)
    emit.insert(build.store(whole, address, 1))


def _look_up(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    """A number past the tables gives 0, or for `tbx` keeps the lane of the first argument."""
    *tables, numbers = arguments
    kept = tables.pop(0) if "tbx" in name else emit.constant(0, numbers.type)
    if {layout.size_of(each.type) for each in tables} != {16} or kept.type != numbers.type:
        raise Error(f"these are not the arguments that 'llvm.{name}' takes")
    if {lane_type(each.type) for each in arguments} != {i8}:
        raise Error(f"'llvm.{name}' takes only vectors of bytes")
    for position, table in enumerate(tables):
        own = emit.binary(llvm.SubOp, numbers, 16 * position) if position else numbers
        if position or "tbx" in name:
            kept = _instruction(emit, "tbx1", [kept, table, own], numbers.type)
        else:
            kept = _instruction(emit, "tbl1", [table, own], numbers.type)
    return kept


for _number in (2, 3, 4):
    for _name in (f"ld{_number}", f"ld{_number}r", f"ld1x{_number}"):
        _add(_name, "p", _load)
    for _name in (f"st{_number}", f"st1x{_number}"):
        _add(_name, "v" + "=" * (_number - 1) + "p", _store)
for _number in (1, 2, 3, 4):
    _add(f"tbl{_number}", "v" * (_number + 1), _look_up)
    _add(f"tbx{_number}", "v" * (_number + 2), _look_up)
