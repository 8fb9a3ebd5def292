"""`hir-remove-checks`: a walk down the dominator tree with what is known of each reference."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.dominators import dominators_of
from ...dialects import hir
from ...dialects.interfaces import integer_of
from ...frontends.java.translator.builder import prove_at_definition
from ...frontends.java.translator.references import References
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.constants import ConstantPool
from ..graph import remove_unreachable_nodes
from ..ssa.edit.edges import EraseUnreachableBlocks
from ..ssa.function_pass import FunctionPass
from .dominating_facts import Claim, DominatingFacts
from .methods import is_method, program_around
from .proofs import EraseProvedCheck, ProvedChecks, proof_of
from .reference_folds import FOLDS


@dataclass(eq=False, repr=False)
class _Proof(Pattern):
    """Gives the users of a check that cannot fail another token."""

    facts: DominatingFacts
    proved: ProvedChecks

    @abstractmethod
    def token_for(self, check: hir.Check, rewriter: Rewriter) -> SSAValue | None: ...

    def rewrite(self, op: hir.Check, rewriter: Rewriter) -> None:
        if op not in self.proved and (token := self.token_for(op, rewriter)) is not None:
            self.proved.add(op, token, rewriter)
            self.facts.learn(Claim.of(op), token)


class ReuseDominatingToken(_Proof):
    """The same check has passed, or has been proved, on the way here."""

    roots = (hir.Check,)

    def token_for(self, check: hir.Check, rewriter: Rewriter) -> SSAValue | None:
        evidence = self.facts.evidence.get(Claim.of(check))
        return None if isinstance(evidence, Block) else evidence


class ProveNonNullByBranch(_Proof):
    """A comparison with null or a type test has led here. The token stands just after it."""

    roots = (hir.CheckNullOp,)

    def token_for(self, check: hir.Check, rewriter: Rewriter) -> SSAValue | None:
        claim = Claim.of(check)
        block = self.facts.evidence.get(claim)
        if not isinstance(block, Block) or block.first_op is None:
            return None
        proof = hir.ProvenOp.of(*claim.operands, result=hir.NONNULL)
        rewriter.insert_before(proof, block.first_op)
        (token,) = proof.results
        self.facts.evidence[claim] = token
        return token


class ProveNonNullByDefinition(_Proof):
    """The reference is a new object, a literal or the receiver, or one of several such."""

    roots = (hir.CheckNullOp,)

    def token_for(self, check: hir.Check, rewriter: Rewriter) -> SSAValue | None:
        is_non_null = self.facts.references.of(check.checked).nonnull
        return prove_at_definition(hir.uncast(check.checked)) if is_non_null else None


class ProveCast(_Proof):
    """The reference is null, or is known to be of the class."""

    roots = (hir.CheckCastOp,)

    def token_for(self, check: hir.Check, rewriter: Rewriter) -> SSAValue | None:
        value, facts = check.checked, self.facts
        holds = facts.references.of(value).null or facts.is_instance(value, check.subject)
        return proof_of(check, rewriter) if holds else None


class ProveArrayStore(_Proof):
    """The array is sure to accept the reference."""

    roots = (hir.CheckStoreOp,)

    def token_for(self, check: hir.Check, rewriter: Rewriter) -> SSAValue | None:
        array, value = check.own_operands
        return proof_of(check, rewriter) if self.facts.references.can_store(array, value) else None


class ProveDivisor(_Proof):
    """The divisor is a constant other than zero."""

    roots = (hir.CheckZeroOp,)

    def token_for(self, check: hir.Check, rewriter: Rewriter) -> SSAValue | None:
        return proof_of(check, rewriter) if integer_of(check.checked) else None


class ProveInitialized(_Proof):
    """The method cannot run before the class's initialisation has begun."""

    roots = (hir.InitializeOp,)

    def token_for(self, check: hir.Check, rewriter: Rewriter) -> SSAValue | None:
        program, function = self.facts.references.program, check.parent_op()
        assert isinstance(function, hir.FuncOp)
        cls, method = program.hierarchy.find(check.subject), program.method(function.method)
        holds = cls and method and program.needs_no_check(cls, method)
        return proof_of(check, rewriter) if holds else None


PROOFS = (
    ReuseDominatingToken,
    ProveNonNullByBranch,
    ProveNonNullByDefinition,
    ProveCast,
    ProveArrayStore,
    ProveDivisor,
    ProveInitialized,
)
_KINDS = {*hir.Check.__subclasses__(), *(root for fold in FOLDS for root in fold.roots)}


def remove_checks(method: hir.FuncOp) -> None:
    tree, proved = dominators_of(remove_unreachable_nodes(method.body).cfg), ProvedChecks(method)
    facts = DominatingFacts(References(program_around(method), method), proved)
    pool = ConstantPool(method.body)
    patterns = [*(proof(facts, proved) for proof in PROOFS), *(fold(facts, pool) for fold in FOLDS)]
    apply_once(patterns, facts.walk(tree, _KINDS))
    proved.erase_all()


class RemoveChecksPass(FunctionPass):
    """Removes the null, cast, array-store, divisor and initialisation checks that cannot fail.

    It knows what a reference's definition says, the checks that dominate, and what comparisons
    with null and type tests have decided on the way. It folds those tests too.
    """

    name = "hir-remove-checks"
    patterns = (*PROOFS, *FOLDS, EraseProvedCheck, EraseUnreachableBlocks)

    def run(self, function: Operation) -> None:
        if is_method(function):
            remove_checks(function)
