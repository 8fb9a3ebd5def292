"""`math`, on scalars and on vectors: an instruction where CPUs have one, or else the C library."""

from collections.abc import Callable
from math import inf

from xdsl.dialects import math
from xdsl.dialects.builtin import UnitAttr, f32, f64
from xdsl.ir import Attribute, Block, Operation

from ...analysis import libm
from ...dialects import ext
from ...dialects.core.math import DIALECT
from ...dialects.ext import Intrinsic, abi, build
from ...dialects.ext.expressions import Expression
from ...dialects.ext.fast_math import flags_on, permit
from ...dialects.ext.lanes import is_vector, lane_bits, lane_type
from ..ext.library import c_name
from .casts import known_integer
from .lowering import Lowering, LowerOp, Values

_INTRINSICS = {
    **{name: Intrinsic(name) for name in ("sqrt", "floor", "ceil", "trunc", "round", "fma")},
    **{name: Intrinsic(name) for name in ("copysign", "ctlz", "cttz", "ctpop")},
    "absf": Intrinsic.FABS,
    "absi": Intrinsic.ABS,
    "roundeven": Intrinsic.RINT,
}
_IN_LIBM = """sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 expm1
    log log2 log10 log1p cbrt erf erfc powf"""


def _least_normal(type_: Attribute) -> float:
    return 2.0 ** {"f16": -14, "f64": -1022}.get(lane_type(type_).name, -126)


_FORMULAS: dict[str, Callable[..., Expression]] = {
    "rsqrt": lambda x: x.like(1) / x.apply(Intrinsic.SQRT),
    "clampf": lambda x, low, high: x.apply(Intrinsic.MINIMUM, high).apply(Intrinsic.MAXIMUM, low),
    "isnan": lambda x: x.test("uno", x),
    "isinf": lambda x: abs(x).test("oeq", inf),
    "isfinite": lambda x: abs(x).test("olt", inf),
    "isnormal": lambda x: abs(x).test("olt", inf) & abs(x).test("oge", _least_normal(x.type)),
}


def _classes(*names: str) -> tuple[type[Operation], ...]:
    known = (*math.Math.operations, *DIALECT.operations)
    return tuple(each for each in known if _short_name(each) in names)


def _short_name(op: Operation | type[Operation]) -> str:
    return op.name.removeprefix("math.")


def _operands(lowering: Lowering) -> list[Expression]:
    return [Expression(lowering.emit, each) for each in lowering.all(lowering.op.operands)]


def at_least_single(x: Expression) -> Expression:
    return x.resize(f64 if lane_bits(x.type) == 64 else f32)


def c_function(lowering: Lowering, name: str, *arguments: Expression) -> Expression:
    """A function of `math.h`, by its name for doubles. Narrower floats than it has go by `f32`."""
    values = [at_least_single(each).value for each in arguments]
    type_ = values[0].type
    symbol = c_name(name, lane_type(type_))
    if is_vector(type_):
        call = ext.MapOp(symbol, values, type_)
    else:
        call = lowering.unit.library.call(symbol, values, type_)
        if libm.is_known(name):
            call.attributes[abi.BUILTIN] = UnitAttr()
    permit(call.results[0], flags_on(lowering.op))
    return Expression(lowering.emit, lowering.emit(call)).resize(lane_type(arguments[0].type))


def _power(lowering: Lowering, base: Expression, exponent: Expression) -> Expression:
    """To the magnitude of an integer, by squaring. Floats round as in C's `__builtin_powi`."""
    emit, one = lowering.emit, base.like(1)
    if (known := known_integer(exponent.value)) is not None:
        product = None
        for at in range(abs(known).bit_length()):
            base = base * base if at else base
            if abs(known) >> at & 1:
                product = base if product is None else product * base
        return product or one
    loop, done = lowering.new_block([base.value, base.value, exponent.value]), Block()
    lowering.jump(loop, [one.value, base.value, abs(exponent).value])
    product, square, rest = (Expression(emit, each) for each in lowering.enter(loop))
    product = (rest & 1).test("ne", 0).choose(product * square, product)
    rest = rest >> 1 if lane_bits(rest.type) > 1 else rest.like(0)
    is_left = rest.test("ne", 0).value
    if is_vector(is_left.type):
        is_left = emit(ext.ReduceOp(ext.Reduction.OR, is_left))
    again = [product.value, (square * square).value, rest.value]
    emit.insert(build.cond_br(is_left, loop, done, again))
    lowering.enter(done)
    return product


def float_power(lowering: Lowering, base: Expression, exponent: Expression) -> Expression:
    power = _power(lowering, at_least_single(base), exponent)
    power = exponent.test("slt", 0).choose(power.like(1) / power, power)
    return power.resize(lane_type(base.type))


class LowerMathIntrinsic(LowerOp):
    """Becomes an `ext.intrinsic`."""

    roots = _classes(*_INTRINSICS)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return [lowering.emit.intrinsic(_INTRINSICS[_short_name(op)], *lowering.all(op.operands))]


class LowerMathFunction(LowerOp):
    """Calls the C library, for each lane."""

    roots = _classes(*_IN_LIBM.split(), "sincos")

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        name, operands = _short_name(op), _operands(lowering)
        names = {"sincos": ["sin", "cos"], "powf": ["pow"]}.get(name, [name])
        return [c_function(lowering, each, *operands).value for each in names]


class LowerMathFormula(LowerOp):
    """Becomes a few ops."""

    roots = _classes(*_FORMULAS)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        return [_FORMULAS[_short_name(op)](*_operands(lowering)).value]


class LowerIntegerPower(LowerOp):
    """Squares and multiplies. A negative power of an integer is rounded toward zero."""

    roots = (math.FPowIOp, math.IPowIOp)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        base, exponent = _operands(lowering)
        if isinstance(op, math.FPowIOp):
            return [float_power(lowering, base, exponent).value]
        power = _power(lowering, base, exponent)
        is_whole = exponent.test("sge", 0) | abs(base).test("eq", 1)
        return [is_whole.choose(power, 0).value]


PATTERNS = (LowerMathIntrinsic, LowerMathFunction, LowerMathFormula, LowerIntegerPower)
