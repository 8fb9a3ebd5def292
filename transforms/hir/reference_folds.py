"""Questions about references whose answers are known. `hir-remove-checks` applies these."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import i1
from xdsl.ir import Operation

from ...dialects import hir
from ...ir import operands_of
from ...rewriting import Pattern, Rewriter
from ...rewriting.constants import ConstantPool
from .dominating_facts import DominatingFacts


@dataclass(eq=False, repr=False)
class _Fold(Pattern):
    facts: DominatingFacts
    pool: ConstantPool

    def answer(self, op: Operation, verdict: bool, rewriter: Rewriter) -> None:
        rewriter.replace(op, (), (self.pool.constant(int(verdict), i1),))


class FoldComparisonWithNull(_Fold):
    """A reference that is known to be an object differs from null."""

    roots = (hir.EqOp, hir.NeOp)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        left, right = map(hir.uncast, operands_of(op))
        for value, other in ((left, right), (right, left)):
            if self.facts.references.of(other).null and self.facts.is_non_null(value):
                self.answer(op, type(op) is hir.NeOp, rewriter)
                return


class FoldComparisonOfObjects(_Fold):
    """Decides a comparison of a reference with itself, of two classes, or of two allocations."""

    roots = (hir.EqOp, hir.NeOp)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        left, right = map(hir.uncast, operands_of(op))
        first, second = left.owner, right.owner
        if left is right:
            are_same = True
        elif type(first) is hir.ClassOp and type(second) is hir.ClassOp:
            are_same = first.subject == second.subject
        elif isinstance(first, hir.Allocation) and isinstance(second, hir.Allocation):
            are_same = False
        else:
            return
        self.answer(op, are_same if type(op) is hir.EqOp else not are_same, rewriter)


class FoldTypeTest(_Fold):
    """Where the class decides an `instanceof`, at most a test for null is left."""

    roots = (hir.InstanceOfOp,)

    def rewrite(self, op: hir.InstanceOfOp, rewriter: Rewriter) -> None:
        (value,) = operands_of(op)
        verdict = self.facts.is_instance(value, op.subject)
        if self.facts.references.of(value).null or verdict is False:
            self.answer(op, False, rewriter)
        elif verdict and self.facts.is_non_null(value):
            self.answer(op, True, rewriter)
        elif verdict:
            rewriter.replace(op, hir.NeOp.of(value, self.pool.constant(0, hir.REF)))


class FoldClassOf(_Fold):
    """The class of a reference that can have only one is a constant."""

    roots = (hir.ClassOfOp,)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        value, _ = operands_of(op)
        if name := self.facts.references.exact_class(value):
            rewriter.replace(op, (), (self.pool.at_entry(hir.ClassOp.of(subject=name)),))


class EraseUpcast(_Fold):
    """A cast says nothing new if the reference's definition gives it that class."""

    roots = (hir.CastOp,)

    def rewrite(self, op: hir.CastOp, rewriter: Rewriter) -> None:
        value, _ = operands_of(op)
        references = self.facts.references
        if references.hierarchy.is_subtype(references.of(value).name, op.subject):
            rewriter.replace(op, (), (value,))


class FoldLengthOfNewArray(_Fold):
    """An array has the length that it was made with."""

    roots = (hir.ArrayLengthOp,)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        array, _ = operands_of(op)
        if type(allocation := hir.uncast(array).owner) is hir.NewArrayOp:
            rewriter.replace(op, (), (allocation.length,))


FOLDS = (
    FoldComparisonWithNull,
    FoldComparisonOfObjects,
    FoldTypeTest,
    FoldClassOf,
    EraseUpcast,
    FoldLengthOfNewArray,
)
