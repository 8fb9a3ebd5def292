"""What the checks and branches above a point say about references."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import Edge
from ...analysis.conditions import deciding_edge, values_on
from ...analysis.dominators import DominatorTree
from ...dialects import hir
from ...frontends.java.translator.references import References
from ...ir import ops_of

_MOST_CLASSES = 4
"""How many of the latest type tests of a reference count."""


class Claim(NamedTuple):
    """What a check tests."""

    kind: type[hir.Check]
    subject: str
    operands: tuple[SSAValue, ...]

    @staticmethod
    def of(check: hir.Check) -> Claim:
        return Claim(type(check), check.subject, tuple(map(hir.uncast, check.own_operands)))

    @staticmethod
    def non_null(value: SSAValue) -> Claim:
        return Claim(hir.CheckNullOp, "", (hir.uncast(value),))


@dataclass
class _Scope:
    """What was learnt in one block, and is forgotten when the walk leaves its subtree."""

    claims: list[Claim] = field(default_factory=list[Claim])
    tested: list[SSAValue] = field(default_factory=list[SSAValue])


class DominatingFacts:
    """It speaks of the op that `walk` is at. Outside a walk, it knows only what holds anywhere."""

    def __init__(self, references: References, proved: Container[hir.Check]) -> None:
        """`proved` has the checks that are about to go, whose tokens must get no new uses."""
        self.references = references
        self._proved = proved
        self.evidence: dict[Claim, SSAValue | Block] = {}
        """For each claim that holds: its token, or the block from which a branch proves it."""
        self._classes: dict[SSAValue, list[str]] = {}
        """The classes that each reference has passed a test for."""
        self._scopes: list[_Scope] = []

    def walk(self, tree: DominatorTree, kinds: Container[type]) -> Iterator[Operation]:
        """The ops of these classes, down the dominator tree. Edges must not change meanwhile."""
        for block, entering in tree.walk():
            if entering:
                self._scopes.append(_Scope())
                if (edge := deciding_edge(block, tree)) is not None:
                    self._assume(edge)
                yield from [op for op in ops_of(block) if type(op) in kinds]
            else:
                self._forget(self._scopes.pop())

    def is_instance(self, value: SSAValue, name: str) -> bool | None:
        """Whether the reference is an instance of a class unless it is null, if that is known."""
        tested = self._classes.get(hir.uncast(value), ())[-_MOST_CLASSES:]
        if any(self.references.hierarchy.is_subtype(each, name) for each in tested):
            return True
        return self.references.is_instance(value, name)

    def is_non_null(self, value: SSAValue) -> bool:
        return Claim.non_null(value) in self.evidence or self.references.of(value).nonnull

    def learn(self, claim: Claim, evidence: SSAValue | Block) -> None:
        if self._scopes and claim not in self.evidence:
            self.evidence[claim] = evidence
            self._scopes[-1].claims.append(claim)

    def _learn_class(self, value: SSAValue, name: str) -> None:
        value = hir.uncast(value)
        self._classes.setdefault(value, []).append(name)
        self._scopes[-1].tested.append(value)

    def _forget(self, scope: _Scope) -> None:
        for claim in scope.claims:
            del self.evidence[claim]
        for value in scope.tested:
            self._classes[value].pop()

    def _assume(self, edge: Edge) -> None:
        op = edge.terminator
        if isinstance(op, hir.Check) and edge.position == 0 and op not in self._proved:
            self.learn(Claim.of(op), op.token)
            if type(op) is hir.CheckCastOp:
                self._learn_class(op.checked, op.subject)
        for condition, truth in values_on(edge):
            test = condition.owner
            if type(test) is hir.InstanceOfOp and truth:
                (value,) = test.operands
                self.learn(Claim.non_null(value), edge.target)
                self._learn_class(value, test.subject)
            elif type(test) is (hir.NeOp if truth else hir.EqOp):
                left, right = test.operands
                for value, other in ((left, right), (right, left)):
                    if type(other.owner) is hir.NullOp:
                        self.learn(Claim.non_null(value), edge.target)
            elif type(test) is (hir.EqOp if truth else hir.NeOp):
                left, right = (operand.owner for operand in test.operands)
                for actual, expected in ((left, right), (right, left)):
                    if type(actual) is hir.ClassOfOp and type(expected) is hir.ClassOp:
                        self._learn_class(actual.operands[0], expected.subject)
