"""What generic passes may know about machine instructions: all of it follows from the opcode."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from xdsl.ir import Block, Operation, SSAValue

from ...ir import successors_of
from .. import interfaces
from ..interfaces import BRANCH, EFFECTS, EXIT, FUNCTION, VOCABULARY, EdgeKind, Exit
from .common import GENERIC, JUMP, RETURN, UNREACHABLE
from .form import Numbers, numbers_of
from .function import FuncOp
from .instruction import Instr
from .label import label_of
from .mir import ENVELOPE
from .opcode import Effect, Flow

_EDGE_KINDS = {
    Flow.JUMP: (EdgeKind.UNCONDITIONAL,),
    Flow.BRANCH: (EdgeKind.TRUE, EdgeKind.FALSE),
    Flow.INVOKE: (EdgeKind.UNCONDITIONAL, EdgeKind.EXCEPTION),
}
_EFFECTS = {
    Effect.NONE: interfaces.GUARDED,
    Effect.READ: interfaces.READS,
    Effect.WRITE: interfaces.WRITES,
    Effect.UNKNOWN: interfaces.BARRIER,
}


class _Edges(interfaces.Branch):
    def kind(self, op: Operation, index: int) -> EdgeKind:
        assert isinstance(op, Instr)
        kinds = _EDGE_KINDS.get(op.opcode.flow)
        return EdgeKind.CASE if kinds is None else kinds[index]

    def may_pass(self, value: SSAValue, argument: SSAValue) -> bool:
        """A phi of LLVM's becomes a copy, so it may join registers of different classes."""
        if value.type == argument.type:
            return True
        is_phi = isinstance(argument.owner, Block) and label_of(argument.owner) is not None
        return is_phi and type(value.type) is type(argument.type)

    def weights(self, op: Operation) -> Sequence[int] | None:
        """MIR leaves out weights that are all equal."""
        weights = cast(Instr, op).weights
        if weights is None and op.parent is not None and label_of(op.parent) is not None:
            return [1] * len(op.successors)
        return weights

    def edge_sizes(self, op: Operation) -> Sequence[int]:
        sizes = op.properties.get("edges")
        return sizes.data if isinstance(sizes, Numbers) else (0,) * len(successors_of(op))

    def store_edge_sizes(self, op: Operation, sizes: Sequence[int]) -> None:
        if any(sizes):
            op.properties["edges"] = numbers_of(sizes)
        else:
            op.properties.pop("edges", None)


class _Jump(_Edges, interfaces.Jump):
    pass


class _Function(interfaces.Function):
    def why_code_cannot_move(self, op: Operation) -> str | None:
        is_mir = ENVELOPE in op.attributes
        return "MIR: llc's labels, live-ins and jump tables would not follow" if is_mir else None


class _Vocabulary(interfaces.Vocabulary):
    def jump(self, target: Block, arguments: Sequence[SSAValue] = ()) -> Operation:
        return JUMP(successors=[target], arguments=[arguments])


_PINNED = {effect: replace(effects, allocates=True) for effect, effects in _EFFECTS.items()}


def _generic_effects(op: Operation) -> interfaces.Effects:
    """One that names a physical register can go, but not move: elsewhere that may hold another
    value. Generic passes treat an allocation in just that way.
    """
    assert isinstance(op, Instr)
    effects = _EFFECTS[op.effect]
    return _PINNED[op.effect] if op.form.registers and effects.removable else effects


BRANCH.register(_Edges(), Instr)
BRANCH.register(_Jump(), JUMP)
EXIT.register(Exit.RETURN, RETURN)
EXIT.register(Exit.UNREACHABLE, UNREACHABLE)
EFFECTS.register(lambda op: _EFFECTS[cast(Instr, op).effect], Instr)
EFFECTS.register(_generic_effects, GENERIC)
FUNCTION.register(_Function(), FuncOp)
VOCABULARY.register(_Vocabulary(), FuncOp)
