"""`hir-remove-checks`: a walk down the dominator tree with what is known of each reference."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import Edge
from ...analysis.conditions import deciding_edge, values_on
from ...analysis.dominators import DominatorTree
from ...dialects import hir
from ...dialects.interfaces import integer_of
from ...frontends.java.program import Program
from ...frontends.java.translator.builder import prove_at_definition
from ...frontends.java.translator.references import References
from ...ir import ops_of
from ..ssa.edit.builder import Builder
from ..ssa.edit.edges import pruned_cfg
from ..ssa.edit.ops import insert_before, replace
from .edits import NeedlessChecks, proof_of
from .method_pass import MethodPass


@dataclass(frozen=True)
class RemoveChecksPass(MethodPass):
    """Removes the null, cast, array-store, divisor and initialisation checks that cannot fail.

    It knows what a reference's definition says, the checks that dominate, and what comparisons
    with null and type tests have decided on the way. It folds those tests too.
    """

    name = "hir-remove-checks"

    def run(self, function: hir.FuncOp, program: Program) -> None:
        _Walk(function, program).run()


class _Walk:
    def __init__(self, function: hir.FuncOp, program: Program) -> None:
        self.tree = DominatorTree(pruned_cfg(function.body))
        self.references = References(program, function)
        self.hierarchy = program.hierarchy
        self.builder = Builder(function.body)
        self.needless = NeedlessChecks(function)
        self.method = program.method(function.method)
        self.facts: dict[Hashable, SSAValue | Block] = {}
        """For each check that would pass: its token, or the block from which a branch proves it."""
        self.classes: dict[SSAValue, list[str]] = {}
        """The classes that each reference has passed a test for."""
        self.scopes: list[tuple[list[Hashable], list[SSAValue]]] = []

    def run(self) -> None:
        for block, entering in self.tree.walk():
            if not entering:
                keys, tested = self.scopes.pop()
                for key in keys:
                    del self.facts[key]
                for value in tested:
                    self.classes[value].pop()
                continue
            self.scopes.append(([], []))
            if (edge := deciding_edge(block, self.tree)) is not None:
                self._assume(edge)
            for op in ops_of(block):
                if isinstance(op, hir.Check):
                    self._visit_check(op)
                elif (value := self._folded(op)) is not None:
                    replace(op, (value,))
        self.needless.remove()

    def _learn(self, key: Hashable, proof: SSAValue | Block) -> None:
        if key not in self.facts:
            self.facts[key] = proof
            self.scopes[-1][0].append(key)

    def _learn_class(self, value: SSAValue, name: str) -> None:
        self.classes.setdefault(value := hir.uncast(value), []).append(name)
        self.scopes[-1][1].append(value)

    def _assume(self, edge: Edge) -> None:
        op = edge.terminator
        if isinstance(op, hir.Check) and edge.position == 0 and not self.needless.holds(op):
            self._learn(_key(op), op.results[0])
            if type(op) is hir.CheckCastOp:
                self._learn_class(op.operands[0], op.subject)
        for condition, truth in values_on(edge):
            test = condition.owner
            if type(test) is hir.InstanceOfOp and truth:
                self._learn(_non_null(test.operands[0]), edge.target)
                self._learn_class(test.operands[0], test.subject)
            elif type(test) is (hir.NeOp if truth else hir.EqOp):
                for value, other in (test.operands, test.operands[::-1]):
                    if type(other.owner) is hir.NullOp:
                        self._learn(_non_null(value), edge.target)
            elif type(test) is (hir.EqOp if truth else hir.NeOp):
                sides = [operand.owner for operand in test.operands]
                for actual, expected in (sides, sides[::-1]):
                    if type(actual) is hir.ClassOfOp and type(expected) is hir.ClassOp:
                        self._learn_class(actual.operands[0], expected.subject)

    def _is_instance(self, value: SSAValue, name: str) -> bool | None:
        tested = self.classes.get(hir.uncast(value), ())
        if any(self.hierarchy.is_subtype(each, name) for each in tested[-4:]):
            return True
        return self.references.is_instance(value, name)

    def _is_non_null(self, value: SSAValue) -> bool:
        return _non_null(value) in self.facts or self.references.of(value).nonnull

    def _holds(self, op: hir.Check) -> bool:
        match op:
            case hir.CheckCastOp():
                value = op.operands[0]
                return self.references.of(value).null or bool(self._is_instance(value, op.subject))
            case hir.CheckStoreOp():
                return self.references.can_store(op.operands[0], op.operands[1])
            case hir.CheckZeroOp():
                return bool(integer_of(op.operands[0]))
            case hir.InitializeOp():
                cls, program = self.hierarchy.find(op.subject), self.references.program
                return bool(cls and self.method and program.needs_no_check(cls, self.method))
            case _:
                return False

    def _visit_check(self, op: hir.Check) -> None:
        key = _key(op)
        proof = self.facts.get(key)
        if isinstance(proof, Block):
            token = hir.ProvenOp.of(hir.uncast(op.operands[0]), result=hir.NONNULL)
            assert proof.first_op is not None
            insert_before(token, proof.first_op)
            proof = self.facts[key] = token.results[0]
        elif proof is None and type(op) is hir.CheckNullOp and self._is_non_null(op.operands[0]):
            self._learn(key, proof := prove_at_definition(hir.uncast(op.operands[0])))
        elif proof is None and self._holds(op):
            self._learn(key, proof := proof_of(op))
        if proof is not None:
            self.needless.add(op, proof)

    def _folded(self, op: Operation) -> SSAValue | None:
        kind, builder, references = type(op), self.builder, self.references
        if kind is hir.EqOp or kind is hir.NeOp:
            left, right = map(hir.uncast, op.operands)
            for value, other in ((left, right), (right, left)):
                if references.of(other).null and self._is_non_null(value):
                    return builder.constant(kind is hir.NeOp, i1)
            first, second = left.owner, right.owner
            if type(first) is hir.ClassOp and type(second) is hir.ClassOp:
                return builder.constant((first.subject == second.subject) == (kind is hir.EqOp), i1)
            if left is right or _are_distinct(left, right):
                return builder.constant((left is right) == (kind is hir.EqOp), i1)
        elif type(op) is hir.InstanceOfOp:
            value = op.operands[0]
            verdict = self._is_instance(value, op.subject)
            if references.of(value).null or verdict is False:
                return builder.constant(0, i1)
            if verdict and self._is_non_null(value):
                return builder.constant(1, i1)
            if verdict:
                return builder.before(op).value(hir.NeOp.of(value, builder.constant(0, hir.REF)))
        elif kind is hir.ClassOfOp and (name := references.exact_class(op.operands[0])):
            return builder.at_entry(hir.ClassOp.of(subject=name))
        elif type(op) is hir.CastOp:
            value = op.operands[0]
            if self.hierarchy.is_subtype(references.of(value).name, op.subject):
                return value
        elif kind is hir.ArrayLengthOp:
            if type(allocation := hir.uncast(op.operands[0]).owner) is hir.NewArrayOp:
                return allocation.operands[0]
        return None


def _are_distinct(first: SSAValue, second: SSAValue) -> bool:
    return isinstance(first.owner, hir.Allocation) and isinstance(second.owner, hir.Allocation)


def _non_null(value: SSAValue) -> Hashable:
    return hir.CheckNullOp, "", hir.uncast(value)


def _key(op: hir.Check) -> Hashable:
    return type(op), op.subject, *map(hir.uncast, op.own_operands)
