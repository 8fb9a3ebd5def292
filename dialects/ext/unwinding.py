"""What generic passes know of an invoke, and how a callee's body takes its place."""

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, SSAValue

from ...ir import links, operands_of, ops_of, terminator_of
from ..interfaces import BARRIER, BRANCH, CALL, EFFECTS, EXIT, PURE, Branch, Call, EdgeKind, Exit
from ..interfaces.control import dense_sizes, read_sizes
from . import build
from .exceptions import NO_UNWIND, InvokeOp, LandingPadOp, ResumeOp, TypeIdOp


def plain_call(op: InvokeOp) -> Operation:
    """A new `llvm.call` that is `op` without its edges."""
    arguments = op.call_operands
    callee = arguments.pop(0) if op.callee is None else op.callee.root_reference.data
    call = build.call(callee, arguments, op.result and op.result.type, op.var_callee_type)
    call.attributes.update(op.attributes)
    call.location = op.location
    return call


def turn_into_invoke(call: Operation, pad: Block, arguments: Sequence[SSAValue]) -> None:
    """The ops after an `llvm.call` move to a block of their own."""
    block, rest = call.parent, Block()
    assert block is not None and block.parent is not None and call.next_op is not None
    block.parent.insert_block_after(rest, block)
    links.move_tail(call.next_op, rest)
    _replace(call, InvokeOp.of(call, rest, pad, (), arguments))


def _replace(old: Operation, new: Operation) -> None:
    assert old.parent is not None
    build.Emitter.ahead_of(old).insert(new)
    for before, after in zip(old.results, new.results, strict=True):
        after.name_hint = before.name_hint
        before.replace_all_uses_with(after)
    old.parent.erase_op(old)


def _only_jumps_on(pad: LandingPadOp) -> bool:
    """Whether its block hands all that it has to the next one, and does nothing else."""
    block, jump = pad.parent, pad.next_op
    assert block is not None
    values = (*block.args, *pad.results)
    is_bare = pad.prev_op is None and type(jump) is llvm.BrOp
    return is_bare and all(use.operation is jump for value in values for use in value.uses)


def _separate(pad: LandingPadOp) -> None:
    """Move the pad to a block ahead of its code, which jumps can then enter as well."""
    code = pad.parent
    assert code is not None and code.parent is not None
    block = Block(arg_types=code.arg_types)
    code.parent.insert_block_before(block, code)
    for use in list(code.uses):
        use.operation.successors[use.index] = block
    for result in pad.results:
        result.replace_all_uses_with(code.insert_arg(result.type, len(code.args)))
    pad.detach()
    block.add_op(pad)
    build.Emitter(block, location=pad.location).insert(build.br(code, [*block.args, *pad.results]))


def _resume_in_caller(resume: ResumeOp, invoke: InvokeOp) -> None:
    pad = invoke.landing_pad
    if not _only_jumps_on(pad):
        _separate(pad)
    jump = terminator_of(invoke.unwind)
    received = (*invoke.unwind.args, *pad.results)
    given = dict[SSAValue, SSAValue](
        zip(received, (*invoke.unwind_arguments, *operands_of(resume)), strict=True)
    )
    arguments = [given.get(each, each) for each in operands_of(jump)]
    _replace(resume, build.br(jump.successors[0], arguments))


class _Edges(Branch):
    def edge_sizes(self, op: Operation) -> Sequence[int]:
        return read_sizes(op.properties["argument_counts"])

    def store_edge_sizes(self, op: Operation, sizes: Sequence[int]) -> None:
        op.properties["argument_counts"] = dense_sizes(tuple(sizes))


class _Invoke(Call):
    def pointer(self, op: Operation) -> SSAValue | None:
        return None if "callee" in op.properties else op.operands[0]

    def can_rebuild(self, op: Operation) -> bool:
        return True

    def arguments(self, op: Operation) -> Sequence[SSAValue]:
        assert isinstance(op, InvokeOp)
        return op.call_operands[1 if op.callee is None else 0 :]

    def rebuilt(
        self, op: Operation, callee: str, kept: Sequence[int], keep_results: bool
    ) -> Operation:
        assert isinstance(op, InvokeOp)
        whole, described = plain_call(op), CALL[llvm.CallOp]
        assert described is not None
        call = described.rebuilt(whole, callee, kept, keep_results)
        new = InvokeOp.of(call, op.normal, op.unwind, op.normal_arguments, op.unwind_arguments)
        whole.erase()
        call.erase()
        return new

    def can_inline(self, op: Operation) -> bool:
        return True

    def inlined(self, op: Operation, callee: Operation, blocks: Sequence[Block]) -> None:
        """Whatever would have left the callee goes to the invoke's own pad."""
        assert isinstance(op, InvokeOp)
        outer, plain = op.landing_pad.clauses, CALL[llvm.CallOp]
        assert plain is not None
        plain.inlined(op, callee, blocks)
        # From the last, so that splitting a block moves each op once.
        for inner in [each for block in blocks for each in reversed(ops_of(block))]:
            if type(inner) is LandingPadOp:
                inner.listed = inner.clauses.inside(outer).encode()
            elif type(inner) is ResumeOp:
                _resume_in_caller(inner, op)
            elif type(inner) is llvm.CallOp and NO_UNWIND not in inner.attributes:
                turn_into_invoke(inner, op.unwind, op.unwind_arguments)


BRANCH.register(_Edges(EdgeKind.UNCONDITIONAL, EdgeKind.EXCEPTION), InvokeOp)
CALL.register(_Invoke(), InvokeOp)
EXIT.register(Exit.THROW, ResumeOp)
EFFECTS.register(BARRIER, InvokeOp, LandingPadOp, ResumeOp)
EFFECTS.register(PURE, TypeIdOp)
