"""`cf` and `scf` as branches. A parallel loop runs its iterations in order."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from xdsl.dialects import cf, llvm, scf
from xdsl.dialects.builtin import DenseArrayBase, IntegerType, i32
from xdsl.ir import Block, Operation, Region, SSAValue

from ...analysis.loops import AS_IS
from ...dialects import ext
from ...dialects.core.scf import ForallOp
from ...dialects.ext import build
from ...ir import ops_of
from ..ssa.edit.edges import pruned_cfg
from .casts import lower_arguments
from .extents import mixed
from .lowering import Lowering, LowerOp, Values

Range = tuple[SSAValue, SSAValue, SSAValue]
"""A lower bound, an upper bound that is left out, and a positive step."""


def loop_nest(
    lowering: Lowering,
    ranges: Sequence[Range],
    initial: Values,
    body: Callable[[Values, Values], Values],
    outer: Values = (),
    is_unsigned: bool = False,
) -> Values:
    """`body` takes the counters and the carried values, and gives the next carried values."""
    if len(outer) == len(ranges):
        return body(outer, initial)
    emit, (lower, upper, step) = lowering.emit, ranges[len(outer)]
    header, inside, done = lowering.new_block([lower, *initial]), Block(), Block()
    lowering.jump(header, [lower, *initial])
    counter, *carried = lowering.enter(header)
    below, overflow = ("ult", 0) if is_unsigned else ("slt", build.NSW)
    test = build.cond_br(emit.compare(below, counter, upper), inside, done)
    if AS_IS in lowering.op.attributes:
        test.attributes[AS_IS] = lowering.op.attributes[AS_IS]
    emit.insert(test)
    lowering.enter(inside)
    following = loop_nest(lowering, ranges, carried, body, [*outer, counter], is_unsigned)
    lowering.jump(header, [emit(build.binary(llvm.AddOp, counter, step, overflow)), *following])
    lowering.enter(done)
    return carried


def choice(lowering: Lowering, op: Operation, branch: Callable[[list[Block]], Operation]) -> Values:
    """Run one of the op's regions. `branch` gets a block for each, and picks among them."""
    starts, join = [Block() for _ in op.regions], lowering.new_block(op.results)
    lowering.emit.insert(branch(starts))
    for region, start in zip(op.regions, starts, strict=True):
        lowering.enter(start)
        lowering.jump(join, lowering.inline(region.block) if region.blocks else ())
    return lowering.enter(join)


class LowerFor(LowerOp):
    """A loop that is tested at its top."""

    roots = (scf.ForOp,)

    def lower(self, op: scf.ForOp, lowering: Lowering) -> Values:
        return loop_nest(
            lowering,
            [(lowering[op.lb], lowering[op.ub], lowering[op.step])],
            lowering.all(op.iter_args),
            lambda counters, carried: lowering.inline(op.body.block, [*counters, *carried]),
            is_unsigned="unsignedCmp" in op.attributes or "unsignedCmp" in op.properties,
        )


class LowerParallel(LowerOp):
    """A nest of loops that carries the reductions."""

    roots = (scf.ParallelOp,)

    def lower(self, op: scf.ParallelOp, lowering: Lowering) -> Values:
        reduce = op.body.block.last_op
        reductions: Sequence[Region] = () if reduce is None else reduce.regions

        def body(counters: Values, carried: Values) -> Values:
            items = lowering.inline(op.body.block, counters)
            triples = zip(reductions, carried, items, strict=True)
            return [lowering.inline(how.block, [so_far, item])[0] for how, so_far, item in triples]

        bounds = map(lowering.all, (op.lowerBound, op.upperBound, op.step))
        return loop_nest(lowering, list(zip(*bounds, strict=True)), lowering.all(op.initVals), body)


class LowerForall(LowerOp):
    """A nest of loops. One that shares tensors has become `scf.for` by now."""

    roots = (ForallOp,)

    def lower(self, op: ForallOp, lowering: Lowering) -> Values:
        def bounds(static: DenseArrayBase[IntegerType], dynamic: Values) -> Values:
            return [lowering.index(each) for each in mixed(static, lowering.all(dynamic))]

        lower = bounds(op.staticLowerBound, op.lower_bounds)
        upper = bounds(op.staticUpperBound, op.upper_bounds)
        ranges = list(zip(lower, upper, bounds(op.staticStep, op.steps), strict=True))
        return loop_nest(lowering, ranges, (), lambda at, _: lowering.inline(op.body.block, at))


class LowerWhile(LowerOp):
    """The first region is the loop's header, and the second its body."""

    roots = (scf.WhileOp,)

    def lower(self, op: scf.WhileOp, lowering: Lowering) -> Values:
        header, inside, done = lowering.new_block(op.arguments), Block(), Block()
        lowering.jump(header, lowering.all(op.arguments))
        condition, *values = lowering.inline(op.before_region.block, lowering.enter(header))
        lowering.emit.insert(build.cond_br(condition, inside, done))
        lowering.enter(inside)
        lowering.jump(header, lowering.inline(op.after_region.block, values))
        lowering.enter(done)
        return values


class LowerIf(LowerOp):
    """A branch to two arms, which meet again."""

    roots = (scf.IfOp,)

    def lower(self, op: scf.IfOp, lowering: Lowering) -> Values:
        return choice(lowering, op, lambda to: build.cond_br(lowering[op.cond], to[0], to[1]))


class LowerIndexSwitch(LowerOp):
    """A switch to an arm for each case, which meet again."""

    roots = (scf.IndexSwitchOp,)

    def lower(self, op: scf.IndexSwitchOp, lowering: Lowering) -> Values:
        return choice(
            lowering, op, lambda to: ext.SwitchOp(lowering[op.arg], op.cases.get_values(), to)
        )


class LowerExecuteRegion(LowerOp):
    """The region's blocks join the function's, and each yield jumps to what follows."""

    roots = (scf.ExecuteRegionOp,)

    def lower(self, op: scf.ExecuteRegionOp, lowering: Lowering) -> Values:
        blocks, join = pruned_cfg(op.region).blocks, lowering.new_block(op.results)
        lowering.jump(blocks[0])
        for block in blocks:
            lowering.enter(op.region.detach_block(block))
            for inner in ops_of(block):
                lowering.rewriter.handle_operation_insertion(inner)
            lower_arguments(block)
            if isinstance(end := block.last_op, scf.YieldOp):
                yielded = list(end.operands)
                lowering.rewriter.erase(end)
                lowering.jump(join, lowering.all(yielded))
        return lowering.enter(join)


class LowerBranch(LowerOp):
    """Becomes `llvm.br`."""

    roots = (cf.BranchOp,)

    def lower(self, op: cf.BranchOp, lowering: Lowering) -> Values:
        lowering.jump(op.successor, lowering.all(op.arguments))
        return ()


class LowerConditionalBranch(LowerOp):
    """Becomes `llvm.cond_br`."""

    roots = (cf.ConditionalBranchOp,)

    def lower(self, op: cf.ConditionalBranchOp, lowering: Lowering) -> Values:
        then, otherwise = op.successors
        passed = map(lowering.all, (op.then_arguments, op.else_arguments))
        lowering.emit.insert(build.cond_br(lowering[op.cond], then, otherwise, *passed))
        return ()


class LowerSwitch(LowerOp):
    """Becomes `ext.switch`."""

    roots = (cf.SwitchOp,)

    def lower(self, op: cf.SwitchOp, lowering: Lowering) -> Values:
        bounds = accumulate(op.case_operand_segments.get_values(), initial=0)
        groups = [op.default_operands, *(op.case_operands[a:b] for a, b in pairwise(bounds))]
        cases = () if op.case_values is None else op.case_values.get_values()
        targets = list(op.successors)
        lowering.emit.insert(
            ext.SwitchOp(lowering[op.flag], cases, targets, [*map(lowering.all, groups)])
        )
        return ()


class LowerAssert(LowerOp):
    """Write the message to standard error, and abort."""

    roots = (cf.AssertOp,)

    def lower(self, op: cf.AssertOp, lowering: Lowering) -> Values:
        emit, failed, held = lowering.emit, Block(), Block()
        emit.insert(build.cond_br(lowering[op.arg], held, failed))
        lowering.enter(failed)
        message = f"{op.msg.data}\n".encode(errors="surrogateescape")
        text = emit(build.address_of(lowering.unit.library.string(message)))
        length = lowering.index(len(message))
        lowering.call("write", [emit.constant(2, i32), text, length], length.type)
        lowering.call("abort", [])
        emit.insert(llvm.UnreachableOp.create())
        lowering.enter(held)
        return ()


PATTERNS = (
    LowerFor,
    LowerParallel,
    LowerForall,
    LowerWhile,
    LowerIf,
    LowerIndexSwitch,
    LowerExecuteRegion,
    LowerBranch,
    LowerConditionalBranch,
    LowerSwitch,
    LowerAssert,
)
