"""What the patterns of `sextw-removal` know, and for how long it holds.

Each of two extensions may be needless only while the other stays: the first because the second
drops the upper bits, and the second because the first has extended them. But the rewrites of one
pattern cannot undo each other:

- bits that nobody reads may all change, since that makes no bit matter more;
- extensions that change nothing may all go, since that changes no value.

So a pattern keeps its analyses for as long as it is the only one that edits.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriterListener, RewritePattern

from ...analysis.rv.branches import Branches
from ...analysis.rv.demand import Demand
from ...analysis.rv.extended import Obstacles
from ...analysis.rv.values import Values
from .extensions import Extension, extension_of, may_be_extension, may_be_sext_w
from .hoisting import plan_hoisting
from .narrowing import WordForms, plan_narrowing
from .unit import Unit


class View:
    """A unit's code, decoded. It follows the edits of our own patterns, which move no edge."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.code = unit.read()
        self.branches = Branches(self.code)
        self.candidates = dict.fromkeys(unit.candidates())

    def extension_at(self, op: Operation) -> Extension | None:
        """If `op` is an extension in this unit, and one that could be removed."""
        if op not in self.candidates or (instruction := self.code.decode(op)) is None:
            return None
        extension = extension_of(self.code, instruction)
        if extension is None or extension.source is extension.result:  # Only in unreachable code.
            return None
        return extension if self.unit.can_remove(extension) else None

    def sext_ws(self) -> list[Extension]:
        ops = (op for op in self.candidates if may_be_sext_w(type(op)))
        return [extension for op in ops if (extension := self.extension_at(op))]

    def note_change(self, op: Operation) -> None:
        """`op` is new, has other operands, or is about to be erased."""
        self.code.forget(op)
        self.branches.forget(op)
        if may_be_extension(type(op)):
            self.candidates[op] = None


class Analyses:
    """Each is made when first asked for, and solves only what it is asked."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.unit = view.unit
        self.code = view.code

    @cached_property
    def demand(self) -> Demand:
        return Demand(self.code)

    @cached_property
    def values(self) -> Values:
        return Values(self.code, self.unit.calls, self.view.branches)

    @cached_property
    def obstacles(self) -> Obstacles:
        return Obstacles(self.code)

    @cached_property
    def obstacles_with_ranges(self) -> Obstacles:
        return Obstacles(self.code, values=self.values)

    @cached_property
    def obstacles_if_narrowed(self) -> Obstacles:
        word_forms = WordForms(self.unit, self.code, self.demand, with_substitutes=False)
        return Obstacles(self.code, word_forms)

    @cached_property
    def obstacles_if_narrowed_with_ranges(self) -> Obstacles:
        word_forms = WordForms(self.unit, self.code, self.demand, with_substitutes=True)
        return Obstacles(self.code, word_forms, self.values, self.demand)

    @cached_property
    def narrowing(self) -> dict[Operation, dict[Operation, str]]:
        return plan_narrowing(self.view.sext_ws(), self.obstacles_if_narrowed)

    @cached_property
    def narrowing_with_ranges(self) -> dict[Operation, dict[Operation, str]]:
        return plan_narrowing(self.view.sext_ws(), self.obstacles_if_narrowed_with_ranges)

    @cached_property
    def hoisting(self) -> dict[Operation, list[SSAValue]]:
        return plan_hoisting(self.view.sext_ws(), self.obstacles_if_narrowed_with_ranges)


class AnalysisCache:
    """Lends analyses to patterns, and listens to their rewriter to learn when they are stale."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._analyses: Analyses | None = None
        self._borrower: RewritePattern | None = None
        self._editor: RewritePattern | None = None
        """The pattern that has made every edit since the analyses were made, if there was any."""

    def listen_to(self, rewriter: PatternRewriterListener) -> None:
        if self._note_change not in rewriter.operation_insertion_handler:
            rewriter.operation_insertion_handler.append(self._note_change)
            rewriter.operation_modification_handler.append(self._note_change)
            rewriter.operation_removal_handler.append(self._note_removal)
            self._analyses = None  # Anything may have happened before now.

    def analyses(self, pattern: RewritePattern | None = None) -> Analyses:
        """Those that `pattern` may rely on."""
        if self._analyses is None:
            self._analyses, self._editor = Analyses(View(self._unit)), None
        elif self._editor is not None and self._editor is not pattern:
            self._analyses, self._editor = Analyses(self._analyses.view), None
        return self._analyses

    @contextmanager
    def lent_to(self, pattern: RewritePattern) -> Iterator[Analyses]:
        self._borrower = pattern
        try:
            yield self.analyses(pattern)
        finally:
            self._borrower = None

    def _note_change(self, op: Operation) -> None:
        if self._borrower is None:  # A pattern from elsewhere, which may have done anything.
            self._analyses = None
        elif self._analyses is not None:
            self._editor = self._borrower
            self._analyses.view.note_change(op)

    def _note_removal(self, op: Operation) -> None:
        self._note_change(op)
        if self._analyses is not None:
            self._analyses.view.candidates.pop(op, None)
