"""The steps of `sextw-removal`.

Each of two extensions may be needless only while the other stays. So each step removes for one
kind of reason, from facts found afresh, and the reasons of one kind cannot undo each other:

- bits that nobody reads may all change at once, since that makes no bit matter more;
- extensions that change nothing may all go at once, since that changes no value.

Narrowing is of the first kind. It never removes an extension on the strength of a range, which
the narrowing itself could make false: the ranges are found again first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from xdsl.ir import Operation, SSAValue

from ...analysis.rv.calls import CallGraph
from ...analysis.rv.code import Instruction
from ...analysis.rv.demand import Demand
from ...analysis.rv.extended import Obstacles
from ...analysis.rv.rules import RULES, SUBSTITUTES, UNKNOWN
from ...analysis.rv.values import Values
from ...dialects import mach
from .editor import Editor, MachineEditor
from .extensions import CANDIDATES, Extension, extension_of
from .hoisting import worth_extending
from .remarks import Remarks

_UNSIGNED_TESTS = ("beq", "bne", "bltu", "bgeu", "sltu", "sltiu")


class Removal:
    def __init__(
        self,
        editor: Editor,
        ops: Sequence[Operation],
        functions: Sequence[mach.FuncOp] = (),
        remarks: Remarks | None = None,
    ) -> None:
        """`ops` must include every extension. `functions` are those that may call each other."""
        self.editor = editor
        self.code = editor.code
        self.functions = functions
        self.remarks = remarks
        self._candidates = list(ops)

    def classic(self) -> None:
        self._remove_unread(words_only=True)
        obstacles = Obstacles(self.code, Demand(self.code), self._classic_narrowing)
        needless = [each for each in self.extensions(words_only=True) if not obstacles[each.source]]
        plan = self._plan(obstacles, needless, stop_at=set())
        for each in needless:
            self._remark(each, "its source is extended")
        for op, name in plan:
            self.editor.narrow(op, name)
        self.editor.remove(needless)

    def beyond(self) -> None:
        self._remove_unread(words_only=False)
        self._remove_redundant(words_only=True)
        self._prepare()
        self._remove_redundant(words_only=False)
        self._remove_unread(words_only=True)

    def explain_the_rest(self) -> None:
        if self.remarks is not None:
            demand = Demand(self.code)
            obstacles = Obstacles(self.code, demand, self._classic_narrowing)
            for each in self.extensions(words_only=True):
                self.remarks.kept(each, obstacles, demand)

    def extensions(self, words_only: bool) -> Iterator[Extension]:
        self._candidates = [op for op in self._candidates if op.parent is not None]
        for op in self._candidates:
            if words_only and not op.name.endswith((".addiw", ".sext.w")):
                continue
            instruction = self.code.decode(op)
            if instruction is not None and instruction.name in CANDIDATES:
                extension = extension_of(self.code, instruction)
                if extension is not None and self.editor.can_remove(extension):
                    yield extension

    def _remark(self, extension: Extension, reason: str) -> None:
        if self.remarks is not None:
            self.remarks.removed(extension, reason)

    @cached_property
    def _calls(self) -> CallGraph:
        return CallGraph(self.functions)

    def _values(self) -> Values:
        return Values(self.code, self._calls)

    def _remove_unread(self, words_only: bool) -> None:
        demand = Demand(self.code)
        unread: list[Extension] = []
        for each in self.extensions(words_only):
            if each.op.results and (bits := demand[each.op.results[0]]) <= each.width + each.shift:
                if not each.shift or _frees_its_first_half(each):
                    self._remark(each, f"its users read only the low {bits} bits")
                    unread.append(each)
        self.editor.remove(unread)

    def _remove_redundant(self, words_only: bool) -> None:
        values = self._values()
        obstacles = Obstacles(self.code, Demand(self.code), values=values)
        redundant: list[Extension] = []
        for each in self.extensions(words_only):
            if each.shift and not _frees_its_first_half(each):
                continue
            _, low, high = values.at(each.source, each.op.parent).range
            if each.bounds[0] <= low and high <= each.bounds[1]:
                self._remark(each, f"its source lies between {low} and {high}")
            elif each.is_sext_w and not obstacles[each.source]:
                self._remark(each, "its source is extended")
            elif each.is_sext_w and low >= 0 and high < 1 << 32 and self._only_tested(each, values):
                self._remark(each, "its source is zero-extended, and compares the same")
            else:
                continue
            redundant.append(each)
        self.editor.remove(redundant)

    def _only_tested(self, extension: Extension, values: Values) -> bool:
        """Whether all users compare, without sign, against a number below 2³¹."""
        results = extension.op.results
        if not results or self.code.escapes(results[0]):
            return False
        for use in results[0].uses:
            if self.code.receivers(use.operation, use.index) == ():
                continue
            user = self.code.decode(use.operation)
            if user is None or user.name not in _UNSIGNED_TESTS or use.index >= len(user.positions):
                return False
            if (side := user.positions[use.index]) is None:
                return False
            _, low, high = values.at(user.sources[1 - side], user.op.parent).range
            if low < 0 or high >= 1 << 31:
                return False
        return True

    def _prepare(self) -> None:
        """Narrow, and extend early, where that should make the remaining `sext.w` redundant."""
        remaining = list(self.extensions(words_only=True))
        demand = Demand(self.code)
        obstacles = Obstacles(self.code, demand, self._any_narrowing, self._values())
        blocked = [(each.op, obstacles[each.source]) for each in remaining]
        editor = self.editor
        early = worth_extending(blocked) if isinstance(editor, MachineEditor) else []
        cleared = set(early)
        hopeful = [each for each in remaining if obstacles[each.source] <= cleared]
        plan = self._plan(obstacles, hopeful, stop_at=cleared)
        if isinstance(editor, MachineEditor):
            self._candidates += editor.extend_early(early, demand)
        for op, name in plan:
            editor.narrow(op, name)

    def _plan(
        self, obstacles: Obstacles, extensions: Sequence[Extension], stop_at: set[SSAValue]
    ) -> list[tuple[Operation, str]]:
        plan: list[tuple[Operation, str]] = []
        seen = set(stop_at)
        for each in extensions:
            for value in obstacles.behind([each.source], seen):
                if name := obstacles.grounds(value).narrow:
                    assert isinstance(value.owner, Operation)
                    plan.append((value.owner, name))
                    if self.remarks is not None:
                        self.remarks.narrowed(each, value.owner, name)
        return plan

    def _classic_narrowing(self, instruction: Instruction, demanded: int) -> str | None:
        rule = RULES.get(instruction.name, UNKNOWN)
        if rule.narrow and demanded <= 32 and rule.narrows(self.code.known(instruction)):
            return rule.narrow if self.editor.can_narrow(instruction.op, rule.narrow) else None
        return None

    def _any_narrowing(self, instruction: Instruction, demanded: int) -> str | None:
        for substitute in SUBSTITUTES.get(instruction.name, ()) if demanded <= 32 else ():
            if substitute.applies(self.code.known(instruction), demanded):
                if self.editor.can_narrow(instruction.op, substitute.narrow):
                    return substitute.narrow
        return self._classic_narrowing(instruction, demanded)


def _frees_its_first_half(extension: Extension) -> bool:
    return extension.op.operands[0].has_one_use()
