"""`complex`. A value is a struct of its two parts, as in MLIR.

Arithmetic is spelt out. The other functions are the C library's for `double complex`, which each of
our CPUs passes and returns as two doubles.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from xdsl.dialects import complex as dialect
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ComplexType, FloatAttr, IntegerAttr, f64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects.core.complex import PowIOp
from ...dialects.ext import Intrinsic, build
from ...dialects.ext.expressions import Expression
from ...dialects.ext.lanes import lane_bits
from .lowering import Lowering, LowerOp, Values
from .mathematics import at_least_single, c_function
from .types import number


@dataclass(frozen=True)
class Complex:
    re: Expression
    im: Expression

    @staticmethod
    def unpack(emit: build.Emitter, struct: SSAValue) -> Complex:
        re, im = (Expression(emit, emit(build.extract(struct, [at]))) for at in (0, 1))
        return Complex(re, im)

    def pack(self) -> SSAValue:
        return build.pair(self.re.emit, self.re.value, self.im.value)

    def map(self, change: Callable[[Expression], Expression]) -> Complex:
        return Complex(change(self.re), change(self.im))

    def resize(self, part: Attribute) -> Complex:
        return self.map(lambda each: each.resize(part))

    def __add__(self, other: Complex) -> Complex:
        return Complex(self.re + other.re, self.im + other.im)

    def __sub__(self, other: Complex) -> Complex:
        return Complex(self.re - other.re, self.im - other.im)

    def __mul__(self, other: Complex) -> Complex:
        re = self.re * other.re - self.im * other.im
        return Complex(re, self.im * other.re + self.re * other.im)

    @property
    def conjugate(self) -> Complex:
        return Complex(self.re, -self.im)

    @property
    def norm(self) -> Expression:
        return self.re * self.re + self.im * self.im


def _where(condition: Expression, then: Complex, otherwise: Complex) -> Complex:
    return Complex(condition.choose(then.re, otherwise.re), condition.choose(then.im, otherwise.im))


@dataclass(frozen=True)
class _Scaled:
    """A number times a power of two, such that no square of its larger part leaves the range.

    The factor is 1 for all but extreme numbers, so that they round as the plain formulas do.
    """

    number: Complex
    factor: Expression
    inverse: Expression

    @staticmethod
    def of(z: Complex) -> _Scaled:
        z = z.map(at_least_single)
        limit, step = (2.0**500, 2.0**600) if z.re.type == f64 else (2.0**60, 2.0**90)
        size = abs(z.re) + abs(z.im)
        is_large, is_small = size.test("ogt", limit), size.test("olt", 1 / limit)
        factor, inverse = (
            is_large.choose(size.like(1 / each), is_small.choose(size.like(each), 1))
            for each in (step, 1 / step)
        )
        return _Scaled(z.map(lambda each: each * factor), factor, inverse)


def _magnitude(z: Complex) -> Expression:
    scaled = _Scaled.of(z)
    return (scaled.number.norm.apply(Intrinsic.SQRT) * scaled.inverse).resize(z.re.type)


def _quotient(a: Complex, b: Complex) -> Complex:
    above, below = _Scaled.of(a), _Scaled.of(b)
    norm, cancel = below.number.norm, above.factor.test("oeq", below.factor)
    plain = (above.number * below.number.conjugate).map(lambda each: each / norm)
    rescaled = plain.map(lambda each: each * below.factor * above.inverse)
    return _where(cancel, plain, rescaled).resize(a.re.type)


def _sign(z: Complex) -> Complex:
    scaled = _Scaled.of(z).number
    size = scaled.norm.apply(Intrinsic.SQRT)
    unit = _where(size.test("oeq", 0), scaled, scaled.map(lambda each: each / size))
    return unit.resize(z.re.type)


def _library(lowering: Lowering, name: str, *arguments: Complex) -> Complex:
    parts = [part.value for each in arguments for part in (each.re, each.im)]
    (result,) = lowering.call(f"c{name}", parts, llvm.LLVMStructType.from_type_list([f64, f64]))
    return Complex.unpack(lowering.emit, result)


def _exp_minus_one(lowering: Lowering, z: Complex) -> Complex:
    """cos y - 1 is -2 sin²(y/2), in which nothing cancels."""
    growth, half_sine = c_function(lowering, "expm1", z.re), c_function(lowering, "sin", z.im * 0.5)
    re = growth * c_function(lowering, "cos", z.im) - half_sine * half_sine * 2
    im = c_function(lowering, "exp", z.re) * c_function(lowering, "sin", z.im)
    return Complex(re, z.im.test("oeq", 0).choose(z.im, im))


def _log_of_one_plus(lowering: Lowering, z: Complex) -> Complex:
    """Near 0, |1 + z|² - 1 is worked out without the 1."""
    far = _library(lowering, "log", Complex(z.re + 1, z.im))
    near = c_function(lowering, "log1p", z.re * 2 + z.norm) * 0.5
    return Complex(z.norm.test("olt", 0.25).choose(near, far.re), far.im)


def _reciprocal_root(lowering: Lowering, z: Complex) -> Complex:
    root, zero = _library(lowering, "sqrt", z), z.re.like(0)
    result = _quotient(Complex(z.re.like(1), zero), root)
    is_infinite = abs(z.re).test("oeq", inf) | abs(z.im).test("oeq", inf)
    result = _where(is_infinite, Complex(zero, zero), result)
    return Complex(root.norm.test("oeq", 0).choose(z.re.like(inf), result.re), result.im)


def _power(lowering: Lowering, base: Complex, exponent: Complex) -> Complex:
    """Anything to the power 0 is 1, where C leaves it open."""
    one = Complex(base.re.like(1), base.re.like(0))
    is_zero = exponent.re.test("oeq", 0) & exponent.im.test("oeq", 0)
    return _where(is_zero, one, _library(lowering, "pow", base, exponent))


def _arc_tangent(lowering: Lowering, y: Complex, x: Complex) -> Complex:
    """-i log((x + iy) / sqrt(x² + y²))."""
    direction = _quotient(x + Complex(-y.im, y.re), _library(lowering, "sqrt", x * x + y * y))
    logarithm = _library(lowering, "log", direction)
    return Complex(logarithm.im, -logarithm.re)


_ARITHMETIC: dict[type[Operation], Callable[..., Complex | Expression]] = {
    dialect.CreateOp: Complex,
    dialect.ReOp: lambda z: z.re,
    dialect.ImOp: lambda z: z.im,
    dialect.AddOp: Complex.__add__,
    dialect.SubOp: Complex.__sub__,
    dialect.MulOp: Complex.__mul__,
    dialect.DivOp: _quotient,
    dialect.NegOp: lambda z: z.map(Expression.__neg__),
    dialect.ConjOp: lambda z: z.conjugate,
    dialect.AbsOp: _magnitude,
    dialect.SignOp: _sign,
    dialect.EqualOp: lambda a, b: a.re.test("oeq", b.re) & a.im.test("oeq", b.im),
    dialect.NotEqualOp: lambda a, b: a.re.test("une", b.re) | a.im.test("une", b.im),
}
_FUNCTIONS: dict[type[Operation], Callable[..., Complex]] = {
    dialect.Expm1Op: _exp_minus_one,
    dialect.Log1pOp: _log_of_one_plus,
    dialect.RsqrtOp: _reciprocal_root,
    dialect.PowOp: _power,
    dialect.Atan2Op: _arc_tangent,
    PowIOp: _power,
}


def _operands(lowering: Lowering) -> list[Complex | Expression]:
    return [
        (Complex.unpack if isinstance(each.type, ComplexType) else Expression)(
            lowering.emit, lowering[each]
        )
        for each in lowering.op.operands
    ]


class LowerComplexConstant(LowerOp):
    """A constant for each part."""

    roots = (dialect.ConstantOp,)

    def lower(self, op: dialect.ConstantOp, lowering: Lowering) -> Values:
        emit, parts = lowering.emit, (x for x in op.value if isinstance(x, FloatAttr | IntegerAttr))
        return [Complex(*(Expression(emit, number(emit, x, x.type)) for x in parts)).pack()]


class LowerComplexArithmetic(LowerOp):
    """Arithmetic on the parts. A quotient and a magnitude scale them to keep them in range."""

    roots = tuple(_ARITHMETIC)

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        result = _ARITHMETIC[type(op)](*_operands(lowering))
        return [result.pack() if isinstance(result, Complex) else result.value]


class LowerComplexFunction(LowerOp):
    """Calls the C library, in double precision."""

    roots = (
        *(dialect.ExpOp, dialect.LogOp, dialect.SqrtOp, dialect.SinOp, dialect.CosOp),
        *(dialect.TanOp, dialect.TanhOp, *_FUNCTIONS),
    )

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        operands = [_as_double_complex(each) for each in _operands(lowering)]
        if type(op) in _FUNCTIONS:
            result = _FUNCTIONS[type(op)](lowering, *operands)
        else:
            result = _library(lowering, op.name.removeprefix("complex."), *operands)
        (type_,) = op.result_types
        assert isinstance(type_, ComplexType)
        return [result.resize(type_.element_type).pack()]


def _as_double_complex(operand: Complex | Expression) -> Complex:
    if isinstance(operand, Complex):
        return operand.resize(f64)
    real = operand.convert(llvm.SIToFPOp, f64)
    return Complex(real, real.like(0))


class LowerAngle(LowerOp):
    """Calls `atan2`."""

    roots = (dialect.AngleOp,)

    def lower(self, op: dialect.AngleOp, lowering: Lowering) -> Values:
        z = Complex.unpack(lowering.emit, lowering[op.complex])
        return [c_function(lowering, "atan2", z.im, z.re).value]


class LowerComplexBitcast(LowerOp):
    """The real part has the lower bits, as in memory."""

    roots = (dialect.BitcastOp,)

    def lower(self, op: dialect.BitcastOp, lowering: Lowering) -> Values:
        (source,), (type_,) = _operands(lowering), op.result_types
        if isinstance(source, Complex):
            width = lane_bits(source.re.type)
            parts = source.map(lambda each: each.bits.resize(build.integer_type(2 * width)))
            source = parts.re | (parts.im << width)
        if not isinstance(type_, ComplexType):
            return [source.reinterpret(type_).value]
        part, bits = type_.element_type, source.bits
        halves = Complex(bits, bits >> lane_bits(part)).resize(build.integer_type(lane_bits(part)))
        return [halves.map(lambda each: each.reinterpret(part)).pack()]


PATTERNS = (
    LowerComplexConstant,
    LowerComplexArithmetic,
    LowerComplexFunction,
    LowerAngle,
    LowerComplexBitcast,
)
