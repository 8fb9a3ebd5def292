"""What each named `linalg` op computes for one element.

The custom syntax leaves the body out, and xDSL fills in one that is not always MLIR's: it converts
no operand to the output's type, wraps on `i1`, and pools the input with the window.
"""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import AnyFloat, IntegerType, Signedness, i1
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.abstract_ops import ConvOperation, NamedOperation
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.utils.hints import isa

from ..diagnostics.ir import error_at
from .dispatch import DispatchTable

_Kind = type[IRDLOperation]
_ARITHMETIC: dict[str, tuple[_Kind, _Kind, _Kind | None]] = {
    # On floats, on integers and on i1.
    "add": (arith.AddfOp, arith.AddiOp, arith.OrIOp),
    "sub": (arith.SubfOp, arith.SubiOp, None),
    "mul": (arith.MulfOp, arith.MuliOp, arith.AndIOp),
    "max": (arith.MaximumfOp, arith.MaxSIOp, arith.MaxSIOp),
    "min": (arith.MinimumfOp, arith.MinSIOp, arith.MinSIOp),
}


class _Body:
    """A block with an argument for each operand of `op`. The last one is the output's element."""

    def __init__(self, op: NamedOperation) -> None:
        self.op = op
        self.block = Block(arg_types=op.body.block.arg_types)
        self.output = self.block.args[-1]

    def emit(self, op: Operation) -> SSAValue:
        op.location = self.op.location
        self.block.add_op(op)
        return op.results[0]

    def arguments(self, inputs: int) -> Sequence[SSAValue]:
        if (len(self.op.inputs), len(self.block.args)) != (inputs, inputs + 1):
            raise error_at(self.op, f"'{self.op.name}' takes {inputs} input(s) and one output")
        return self.block.args[:-1]

    def converted(self, inputs: int) -> list[SSAValue]:
        return [self.convert(each) for each in self.arguments(inputs)]

    def convert(self, value: SSAValue) -> SSAValue:
        given, wanted = self.number(value.type), self.number(self.output.type)
        unsigned = "cast_unsigned" in str(self.op.get_attr_or_prop("cast"))
        if given == wanted:
            return value
        if isinstance(given, IntegerType) and isinstance(wanted, IntegerType):
            widen = arith.ExtUIOp if unsigned else arith.ExtSIOp
            kind = widen if given.bitwidth < wanted.bitwidth else arith.TruncIOp
        elif isinstance(given, IntegerType):
            kind = arith.UIToFPOp if unsigned else arith.SIToFPOp
        elif isinstance(wanted, IntegerType):
            kind = arith.FPToUIOp if unsigned else arith.FPToSIOp
        else:
            kind = arith.ExtFOp if given.bitwidth < wanted.bitwidth else arith.TruncFOp
        return self.emit(kind.create(operands=[value], result_types=[wanted]))

    def apply(self, operation: str, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
        type_ = self.number(self.output.type)
        if lhs.type != type_ or rhs.type != type_:
            raise error_at(self.op, f"the operands of '{self.op.name}' need one element type")
        on_floats, on_integers, on_bits = _ARITHMETIC[operation]
        kind = on_floats if isinstance(type_, AnyFloat) else on_bits if type_ == i1 else on_integers
        if kind is None:
            raise error_at(self.op, f"'{self.op.name}' cannot subtract values of the type i1")
        return self.emit(kind.build(operands=[lhs, rhs], result_types=[type_]))

    def number(self, type_: Attribute) -> IntegerType | AnyFloat:
        if isinstance(type_, AnyFloat):
            return type_
        if isa(type_, IntegerType) and type_.signedness.data is Signedness.SIGNLESS:
            return type_
        raise error_at(self.op, f"'{self.op.name}' cannot compute with the type {type_}")


_BODIES = DispatchTable[type[Operation], Callable[[_Body], SSAValue]]()


@_BODIES.on(linalg.AddOp, linalg.SubOp, linalg.MulOp, linalg.MaxOp, linalg.MinOp)
def _elementwise(body: _Body) -> SSAValue:
    return body.apply(body.op.name.removeprefix("linalg."), *body.arguments(2))


@_BODIES.on(linalg.FillOp, linalg.CopyOp)
def _copy(body: _Body) -> SSAValue:
    (value,) = body.arguments(1)
    return value if value.type == body.output.type else body.convert(value)


@_BODIES.on(linalg.MatmulOp, *ConvOperation.__subclasses__())
def _multiply_and_add(body: _Body) -> SSAValue:
    return body.apply("add", body.output, body.apply("mul", *body.converted(2)))


@_BODIES.on(linalg.QuantizedMatmulOp)
def _quantized(body: _Body) -> SSAValue:
    a, b, zero_of_a, zero_of_b = body.converted(4)
    product = body.apply("mul", body.apply("sub", a, zero_of_a), body.apply("sub", b, zero_of_b))
    return body.apply("add", body.output, product)


@_BODIES.on(linalg.PoolingNchwMaxOp)
def _pool(body: _Body) -> SSAValue:
    """The second input gives only the window's shape."""
    item, _ = body.arguments(2)
    return body.apply("max", body.output, body.convert(item))


def body_of(op: Operation) -> Region:
    """The body that MLIR would run for a `linalg` op. One that the author wrote out stands."""
    fill = _BODIES.get(type(op))
    if fill is None or not isinstance(op, NamedOperation) or not _has_default_body(op):
        return op.regions[0]
    body = _Body(op)
    body.block.add_op(linalg.YieldOp(fill(body)))
    return Region(body.block)


def _has_default_body(op: NamedOperation) -> bool:
    try:
        default = op.get_hidden_region(op.inputs, op.outputs)
    except AssertionError:  # How xDSL says that it has no body for these types.
        return False
    is_default = default.is_structurally_equivalent(op.body)
    default.erase()
    return is_default
