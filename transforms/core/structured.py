"""`linalg`, by xDSL's `convert-linalg-to-loops`, after rewriting what that pass cannot take."""

from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects import arith, llvm
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AnyFloat,
    IntegerType,
    MemRefType,
    ModuleOp,
    ShapedType,
)
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.transforms.convert_linalg_to_loops import ConvertLinalgToLoopsPass
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ...diagnostics.ir import error_at

_FUNCTIONS = {
    linalg.ExpOp: llvm.FExpOp,
    linalg.LogOp: llvm.FLogOp,
    linalg.SqrtOp: llvm.FSqrtOp,
}
"""xDSL gives these a body in the `math` dialect."""


def prepare(module: ModuleOp) -> None:
    """Leave only structured ops whose bodies we can lower."""
    for op in [each for each in module.walk() if each.name.startswith("linalg.")]:
        if isinstance(op, linalg.BroadcastOp | linalg.ReduceOp) and not op.results:
            _generalize(op)
        elif type(op) in _FUNCTIONS:
            old = op.regions[0].block.first_op
            assert old is not None
            _replace(old, _FUNCTIONS[type(op)](old.operands[0]))
        elif isinstance(op, linalg.YieldOp):
            _prepare_yield(op)


def to_loops(ctx: Context, module: ModuleOp) -> None:
    ConvertLinalgToLoopsPass().apply(ctx, module)


def _replace(old: Operation, new: Operation) -> None:
    new.location = old.location
    Rewriter.replace_op(old, new)


def _generalize(op: linalg.BroadcastOp | linalg.ReduceOp) -> None:
    """One operand has all of the loops' dimensions, and the other lacks those that are listed."""
    source, target = op.input.type, op.init.type
    if not (isa(source, MemRefType) and isa(target, MemRefType)):
        return
    listed, is_reduction = op.dimensions.get_values(), isinstance(op, linalg.ReduceOp)
    rank = (source if is_reduction else target).get_num_dims()
    kept = tuple(AffineExpr.dimension(at) for at in range(rank) if at not in listed)
    maps: Sequence[AffineMap] = AffineMap(rank, 0, kept), AffineMap.identity(rank)
    kinds = [IteratorTypeAttr.parallel()] * rank
    if is_reduction:
        maps, body = maps[::-1], op.detach_region(0)
        kinds = [IteratorTypeAttr.reduction() if at in listed else k for at, k in enumerate(kinds)]
    else:
        body = Region(Block(arg_types=[source.element_type, target.element_type]))
        body.block.add_op(linalg.YieldOp(body.block.args[0]))
    generic = linalg.GenericOp([op.input], [op.init], body, [*map(AffineMapAttr, maps)], kinds)
    _replace(op, generic)
    try:
        generic.verify()
    except VerifyException as error:
        raise error_at(generic, f"the operands of '{op.name}' do not match") from error


def _prepare_yield(op: linalg.YieldOp) -> None:
    parent = op.parent_op()
    if not isinstance(parent, LinalgStructuredOperation):
        return
    for position, (value, output) in enumerate(zip(op.operands, parent.outputs, strict=False)):
        assert isinstance(output.type, ShapedType)
        if isinstance(value.owner, linalg.IndexOp):
            # xDSL's pass would store the result of an op that it has erased.
            copy = arith.OrIOp(value, value)
        elif isa(output.type, MemRefType) and value.type != output.type.element_type:
            copy = _cast(value, output.type.element_type)
        else:
            continue
        if copy is None:
            raise error_at(parent, f"'{parent.name}' cannot store {value.type} in {output.type}")
        copy.location = parent.location
        Rewriter.insert_op(copy, InsertPoint.before(op))
        op.operands[position] = copy.results[0]


def _cast(value: SSAValue, wanted: Attribute) -> Operation | None:
    """`linalg.fill` and `linalg.copy` convert each element, as a signed number."""
    given = value.type
    if not isinstance(given, IntegerType | AnyFloat):
        return None
    if isa(wanted, IntegerType):
        if isinstance(given, AnyFloat):
            return arith.FPToSIOp(value, wanted)
        return (arith.ExtSIOp if given.bitwidth < wanted.bitwidth else arith.TruncIOp)(
            value, wanted
        )
    if not isinstance(wanted, AnyFloat):
        return None
    if isinstance(given, IntegerType):
        return arith.SIToFPOp(value, wanted)
    return (arith.ExtFOp if given.bitwidth < wanted.bitwidth else arith.TruncFOp)(value, wanted)
