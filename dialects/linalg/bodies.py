"""What each named `linalg` op computes for one element.

The custom syntax leaves the body out, and xDSL fills in one that is not always MLIR's: it converts
no operand to the output's type, wraps on `i1`, and pools the input with the window. Beyond MLIR,
`index` computes as the integer that it is.
"""

from collections.abc import Callable, Sequence
from importlib import import_module

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    LocationAttr,
    Signedness,
    f64,
    i1,
    i32,
    i64,
)
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.utils.hints import isa

from ...diagnostics import Error
from ..dispatch import DispatchTable
from .named import BINARY, UNARY

_OPERATIONS = {
    # On floats, on integers, on i1 and on complex numbers.
    "add": ("arith.AddfOp", "arith.AddiOp", "arith.OrIOp", "complex.AddOp"),
    "sub": ("arith.SubfOp", "arith.SubiOp", None, "complex.SubOp"),
    "mul": ("arith.MulfOp", "arith.MuliOp", "arith.AndIOp", "complex.MulOp"),
    "div": ("arith.DivfOp", "arith.DivSIOp", None, "complex.DivOp"),
    "div_unsigned": (None, "arith.DivUIOp", None, None),
    "max_signed": ("arith.MaximumfOp", "arith.MaxSIOp", "arith.MaxSIOp", None),
    "min_signed": ("arith.MinimumfOp", "arith.MinSIOp", "arith.MinSIOp", None),
    "max_unsigned": ("arith.MaximumfOp", "arith.MaxUIOp", "arith.MaxUIOp", None),
    "min_unsigned": ("arith.MinimumfOp", "arith.MinUIOp", "arith.MinUIOp", None),
}
_ON_FLOATS = {"negf": "arith.NegfOp", "abs": "math.AbsFOp", "powf": "math.PowFOp"}
"""Any other is the op of its name in `math`."""


def _op_class(path: str) -> type[Operation]:
    """`math` and `complex` are slow to import, and most bodies need neither."""
    dialect, name = path.split(".")
    return getattr(import_module(f"xdsl.dialects.{dialect}"), name)


class Body:
    """A block in the making, with an argument for each operand. The last is the output's."""

    def __init__(self, name: str, types: Sequence[Attribute], location: LocationAttr) -> None:
        self.name = name
        self.location = location
        self.block = Block(arg_types=types)
        *self.inputs, self.output = self.block.args
        self.casts_unsigned = False

    def emit(self, op: Operation) -> SSAValue:
        op.location = self.location
        self.block.add_op(op)
        return op.results[0]

    def make(self, kind: type[Operation], type_: Attribute, *operands: SSAValue) -> SSAValue:
        return self.emit(kind.create(operands=operands, result_types=[type_]))

    def constant(self, value: float, type_: Attribute) -> SSAValue:
        if isinstance(type_, AnyFloat):
            return self.emit(arith.ConstantOp(FloatAttr(float(value), type_)))
        if isa(type_, IntegerType | IndexType):
            return self.emit(arith.ConstantOp(IntegerAttr(int(value), type_)))
        raise self._cannot_compute(type_)

    def yielding(self, *values: SSAValue) -> Region:
        terminator = linalg.YieldOp(*values)
        terminator.location = self.location
        self.block.add_op(terminator)
        return Region(self.block)

    def converted(self) -> list[SSAValue]:
        return [self.convert(each, self.output.type) for each in self.inputs]

    def convert(self, value: SSAValue, wanted: Attribute) -> SSAValue:
        given, unsigned = value.type, self.casts_unsigned
        if given == wanted:
            return value
        if isinstance(wanted, ComplexType):
            return self._to_complex(value, wanted)
        if IndexType() in (given, wanted):
            if isinstance(given, IntegerType) or isinstance(wanted, IntegerType):
                return self.make(arith.IndexCastOp, wanted, value)
            return self.convert(self.convert(value, i64), wanted)
        given, wanted = self._number(given), self._number(wanted)
        if isinstance(given, IntegerType) and isinstance(wanted, IntegerType):
            widen = arith.ExtUIOp if unsigned else arith.ExtSIOp
            kind = widen if given.bitwidth < wanted.bitwidth else arith.TruncIOp
        elif isinstance(given, IntegerType):
            kind = arith.UIToFPOp if unsigned else arith.SIToFPOp
        elif isinstance(wanted, IntegerType):
            kind = arith.FPToUIOp if unsigned else arith.FPToSIOp
        elif given.bitwidth == wanted.bitwidth:
            raise Error(f"'{self.name}' cannot convert {given} to {wanted}")
        else:
            kind = arith.ExtFOp if given.bitwidth < wanted.bitwidth else arith.TruncFOp
        return self.make(kind, wanted, value)

    def _to_complex(self, value: SSAValue, wanted: ComplexType) -> SSAValue:
        part = wanted.element_type
        if isinstance(given := value.type, ComplexType):
            getters = _op_class("complex.ReOp"), _op_class("complex.ImOp")
            parts = [
                self.convert(self.make(get, given.element_type, value), part) for get in getters
            ]
        else:
            parts = [self.convert(value, part), self.constant(0, part)]
        return self.make(_op_class("complex.CreateOp"), wanted, *parts)

    def apply(self, operation: str, *operands: SSAValue) -> SSAValue:
        type_ = operands[0].type
        if any(each.type != type_ for each in operands):
            raise Error(f"the operands of '{self.name}' need one element type")
        function = _ON_FLOATS.get(operation, f"math.{operation.capitalize()}Op")
        on_floats, on_integers, on_bits, on_complex = _OPERATIONS.get(
            operation, (function, None, None, None)
        )
        if isinstance(type_, ComplexType):
            path = on_complex
        elif isinstance(type_, IndexType):
            path = on_integers
        elif isinstance(self._number(type_), AnyFloat):
            path = on_floats
        else:
            path = on_bits if type_ == i1 else on_integers
        if path is None:
            raise self._cannot_compute(type_)
        return self.make(_op_class(path), type_, *operands)

    def _number(self, type_: Attribute) -> IntegerType | AnyFloat:
        if isinstance(type_, AnyFloat):
            return type_
        if isa(type_, IntegerType) and type_.signedness.data is Signedness.SIGNLESS:
            return type_
        raise self._cannot_compute(type_)

    def _cannot_compute(self, type_: Attribute) -> Error:
        return Error(f"'{self.name}' cannot compute with the type {type_}")


BODIES = DispatchTable[str, Callable[[Body, str], SSAValue]]()
"""Each is given its own key, and gives the new element of the output."""


@BODIES.on(*UNARY, *BINARY)
def _elementwise(body: Body, kind: str) -> SSAValue:
    return body.apply(kind, *body.inputs)


@BODIES.on("square")
def _square(body: Body, _: str) -> SSAValue:
    return body.apply("mul", *body.inputs, *body.inputs)


@BODIES.on("reciprocal")
def _reciprocal(body: Body, _: str) -> SSAValue:
    return body.apply("div", body.constant(1, body.inputs[0].type), *body.inputs)


@BODIES.on("select")
def _select(body: Body, _: str) -> SSAValue:
    condition, first, second = body.inputs
    if condition.type != i1 or first.type != second.type:
        raise Error(f"'{body.name}' takes a condition of i1, and two inputs of one element type")
    return body.make(arith.SelectOp, first.type, *body.inputs)


@BODIES.on("copy")
def _copy(body: Body, _: str) -> SSAValue:
    return body.converted()[0]


@BODIES.on("product")
def _product(body: Body, _: str) -> SSAValue:
    return body.apply("add", body.output, body.apply("mul", *body.converted()))


@BODIES.on("quantized")
def _quantized(body: Body, _: str) -> SSAValue:
    a, b, zero_of_a, zero_of_b = body.inputs
    factors = [
        body.apply("sub", *(body.convert(each, body.output.type) for each in pair))
        for pair in ((a, zero_of_a), (b, zero_of_b))
    ]
    return body.apply("add", body.output, body.apply("mul", *factors))


@BODIES.on("pool_sum", "pool_max", "pool_min", "pool_max_unsigned", "pool_min_unsigned")
def _pool(body: Body, kind: str) -> SSAValue:
    """The second input gives only the window's shape."""
    way = kind.removeprefix("pool_")
    body.casts_unsigned = way.endswith("unsigned")
    operation = {"sum": "add", "max": "max_signed", "min": "min_signed"}.get(way, way)
    return body.apply(operation, body.output, body.convert(body.inputs[0], body.output.type))


@BODIES.on("random")
def _random(body: Body, _: str) -> SSAValue:
    """A step of a linear congruential generator for each index, scaled to between the bounds."""
    low, high, state = body.inputs
    for loop in range(2):
        state = body.apply("add", body.convert(body.emit(linalg.IndexOp(loop)), i32), state)
        state = body.apply("mul", state, body.constant(1103515245, i32))
        state = body.apply("add", state, body.constant(12345, i32))
    positive = body.apply("add", body.constant(2**31 - 1, f64), body.convert(state, f64))
    scale = body.apply("mul", body.apply("sub", high, low), body.constant(2.3283064e-10, f64))
    value = body.apply("add", body.apply("mul", positive, scale), low)
    return body.convert(value, body.output.type)
