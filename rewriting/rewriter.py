"""The rewriter through which every pass edits.

While a pattern runs, its rewriter is the *current* one. Shared editing code, such as splitting an
edge or pooling a constant, goes through that, so whoever runs the pattern hears of every edit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any

from xdsl.builder import InsertOpInvT
from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriterListener
from xdsl.rewriter import InsertPoint

from ..analysis.kept import forget, note_edits
from ..diagnostics.ir import error_at
from ..dialects.interfaces import Inexpressible, effects_of
from ..ir import is_unused, links, operands_of


def is_dead(op: Operation) -> bool:
    """Nothing uses it, it has no effect, and it does not end its block."""
    return is_unused(op) and op.next_op is not None and effects_of(op).removable


class Rewriter(PatternRewriter):
    """xDSL's rewriter at a tenth of the cost for each edit, and with a few more edits.

    A new op without a location takes that of the op which it is put before. Name hints stay with
    their values.
    """

    __eq__, __hash__ = object.__eq__, object.__hash__  # pyright: ignore[reportAssignmentType]

    def __init__(self, outer: PatternRewriterListener | None = None) -> None:
        """`outer` hears of all that this rewriter does."""
        # xDSL's constructor takes ten times as long, and one of these is made for each plan.
        self.operation_insertion_handler = []
        self.block_creation_handler = []
        self.operation_removal_handler = []
        self.operation_modification_handler = []
        self.operation_replacement_handler = []
        if outer is not None and outer is not OUTSIDE_PATTERNS:
            self.extend_from_listener(outer)
        self.pool: Any = None
        """For `pool_around`."""
        self.has_done_action = False
        self._point: Operation | InsertPoint | None = None
        self._inserted: list[Operation] | None = None
        self._changed: list[Operation] | None = None

    @property
    def insertion_point(self) -> InsertPoint:  # pyright: ignore[reportIncompatibleVariableOverride]
        assert self._point is not None, "no pattern is running"
        point = self._point
        return point if isinstance(point, InsertPoint) else InsertPoint.before(point)

    @insertion_point.setter
    def insertion_point(self, point: InsertPoint) -> None:  # pyright: ignore[reportIncompatibleVariableOverride]
        self._point = point

    def start(self, op: Operation) -> None:
        """Get ready for patterns that are tried on `op`."""
        self.has_done_action = False
        self._point = self.current_operation = op
        self._inserted, self._changed = [], []

    def take_back(self, obstacle: Inexpressible) -> None:
        """Undo the work of a pattern that could not finish. Only insertions can be undone."""
        inserted = self._inserted or []
        if old := {*(self._changed or ())}.difference(inserted):
            cause = f"a rewrite stopped half-way, as this dialect cannot express {obstacle}"
            raise error_at(old.pop(), cause)
        for op in reversed(inserted):
            if op.parent is not None and is_unused(op):
                self.erase(op)
        self.has_done_action = False

    def insert(self, op: InsertOpInvT, insertion_point: InsertPoint | None = None) -> InsertOpInvT:
        point = insertion_point or self.insertion_point
        for each in (op,) if isinstance(op, Operation) else op:
            if point.insert_before is None:
                self.append(each, point.block)
            else:
                self.insert_before(each, point.insert_before)
        return op

    def insert_before(self, op: Operation, anchor: Operation) -> None:
        if type(op.location) is UnknownLoc:
            op.location = anchor.location
        links.link_before(op, anchor)
        self._note_insertion(op)

    def append(self, op: Operation, block: Block) -> None:
        links.link_last(op, block)
        self._note_insertion(op)

    def extend(self, ops: Sequence[Operation], block: Block) -> None:
        """`append` for each."""
        if not ops:
            return
        links.fill(block, ops)
        self.has_done_action = True
        if self._inserted is not None:
            self._inserted += ops
        note_edits(ops)
        for handler in self.operation_insertion_handler:
            for op in ops:
                handler(op)

    def _note_insertion(self, op: Operation) -> None:
        self.has_done_action = True
        if self._inserted is not None:
            self._inserted.append(op)
        note_edits((op,))
        for handler in self.operation_insertion_handler:
            handler(op)

    def notify_op_modified(self, op: Operation) -> None:
        self._note_changes((op,), self.operation_modification_handler)

    def notify_ops_modified(self, ops: Sequence[Operation]) -> None:
        if ops:
            self._note_changes(ops, self.operation_modification_handler)

    def _note_changes(
        self, ops: Sequence[Operation], handlers: Iterable[Callable[[Operation], None]]
    ) -> None:
        self.has_done_action = True
        if self._changed is not None:
            self._changed += ops
        note_edits(ops)
        for handler in handlers:
            for op in ops:
                handler(op)

    # The edits that are inherited from xDSL report through these three.

    def handle_operation_insertion(self, op: Operation) -> None:
        note_edits((op,))
        super().handle_operation_insertion(op)

    def handle_operation_modification(self, op: Operation) -> None:
        note_edits((op,))
        super().handle_operation_modification(op)

    def handle_operation_removal(self, op: Operation) -> None:
        note_edits((op,))
        super().handle_operation_removal(op)

    def set_operand(self, op: Operation, index: int, value: SSAValue) -> None:
        links.set_operand(op, index, value)
        self.notify_op_modified(op)

    def replace_all_uses_with(
        self, from_value: SSAValue, to_value: SSAValue | None, safe_erase: bool = True
    ) -> None:
        if to_value is None:
            super().replace_all_uses_with(from_value, None, safe_erase)
        elif from_value is not to_value and from_value.first_use is not None:
            users = links.move_uses(from_value, to_value)
            self._note_changes(users, self.operation_modification_handler)

    def replace(
        self,
        op: Operation,
        new_ops: Operation | Sequence[Operation],
        new_results: Sequence[SSAValue | None] | None = None,
        safe_erase: bool = True,
    ) -> None:
        if type(new_ops) is not list and isinstance(new_ops, Operation):  # The second is slow.
            new_ops = (new_ops,)
        for each in new_ops:
            self.insert_before(each, op)
        if new_results is None:
            new_results = new_ops[-1].results if new_ops else ()
        for handler in self.operation_replacement_handler:
            handler(op, new_results)
        if op.results or new_results:
            for old, new in zip(op.results, new_results, strict=True):
                self.replace_all_uses_with(old, new, safe_erase)
        self.erase(op)

    def erase(self, op: Operation, safe_erase: bool = True) -> None:
        """Without `safe_erase` the op may still have users, which the caller must erase too."""
        if safe_erase and op.results and not is_unused(op):
            raise ValueError(f"cannot erase {op.name}, whose result is still used")
        self._note_changes((op,), self.operation_removal_handler)
        forget(op)
        links.unlink(op)
        links.drop_references(op)

    def erase_all(self, ops: Sequence[Operation]) -> None:
        """Ops without regions, whose results nothing else uses."""
        if ops:
            self._note_changes(ops, self.operation_removal_handler)
        for op in ops:
            links.unlink(op)
            links.drop_references(op)

    def erase_if_dead(self, values: Iterable[SSAValue]) -> None:
        """Erase the ops that define `values` if they are dead, and then those that fed them."""
        pending = list(values)
        while pending:
            value = pending.pop()
            if value.first_use is None and type(value) is OpResult and is_dead(value.op):
                pending += operands_of(value.op)
                self.erase(value.op)


OUTSIDE_PATTERNS = Rewriter()
"""The current rewriter while no pattern runs, as when a front end builds IR."""

_current = ContextVar("rewriter", default=OUTSIDE_PATTERNS)
current_rewriter = _current.get


class made_current:
    """Within the block, this rewriter is the current one. It is a class for speed."""

    __slots__ = ("_rewriter", "_token")

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter

    def __enter__(self) -> Rewriter:
        self._token = _current.set(self._rewriter)
        return self._rewriter

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
