"""Decides claims about one block, given the branches that dominate it and guessed invariants.

A guess is a claim about a phi, or about a value that crosses a call. It is trusted for nothing:
a proof records the guesses that it used, and each of those must in turn be proved on every edge
that supplies the value. One that fails is dropped, and what rested on it is tried again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from xdsl.ir import Block, SSAValue

from ...analysis.cfg import Edge, only_edge_into
from ...analysis.facts import Facts
from ...analysis.rv.calls import CallGraph
from ...analysis.rv.code import Input as Incoming
from ...analysis.rv.code import MachineCode
from ...analysis.rv.semantics import A, B
from ...analysis.rv.values import ANY, Values, promised
from ...analysis.terms import Term
from ...dialects.interfaces import Operator as Op
from ...dialects.mach import FuncOp, Instr
from ..smt import Expression, z3
from .execution import BlockRun, Trace, Unmodelled
from .nodes import Graph, Input, Node, inputs_of

_EXTENDED = A.test(Op.EQ, A.low(32).sext())
_EFFORT = 5_000_000
"""z3's resource limit for one query. Unlike a time limit, it gives the same verdict every time."""
_MOST_CONDITIONS = 24
_CONDITIONS_SEARCHED = 400


@cache
def agree(width: int, bits: int = 64) -> Term:
    """Whether two values of `width` bits have the same low `bits`."""
    a, b = (A, B) if width == 64 else (Term(width, index=0), Term(width, index=1))
    return a.low(bits).test(Op.EQ, b.low(bits)) if bits < width else a.test(Op.EQ, b)


@cache
def described_by(facts: Facts | None) -> Term:
    if facts is None:
        return A.test(Op.NE, A)
    (_, low, high), (_, zeros, ones) = facts.range, facts.bits
    return A.test(Op.SGE, low) & A.test(Op.SLE, high) & (A & (zeros | ones)).test(Op.EQ, ones)


def likely_terms(facts: Facts | None) -> list[Term]:
    return [_EXTENDED] if facts == ANY else [_EXTENDED, described_by(facts)]


def new_solver(logic: str = "QF_UFBV") -> Expression:
    solver = z3.SolverFor(logic)
    solver.set("rlimit", _EFFORT)
    return solver


@dataclass(frozen=True, slots=True)
class Claim:
    """That a one-bit node is set, at the end of a block of the first version or along an edge."""

    node: Node
    block: Block | None
    edge: Edge | None = None


@dataclass(eq=False)
class Guess:
    fact: Node
    needs: Callable[[], Iterable[Claim]]
    is_dropped: bool = False


class Prover:
    """Knows the first version of every function in a module."""

    def __init__(self, functions: Sequence[FuncOp], choices: Mapping[Instr, int]) -> None:
        self.choices = choices
        self.graph = Graph()
        self.analysis = Values(MachineCode(), CallGraph(functions))
        self.values: dict[SSAValue, Node] = {}
        self.traces: dict[Block, Trace] = {}
        self.promises: dict[Node, Node] = {}
        self.used: dict[Guess, None] = {}
        self._origins: dict[Node, SSAValue] = {}
        self._guesses: dict[Node, list[Guess]] = {}
        self._deferred: dict[Node, list[Callable[[], list[Guess]]]] = {}
        self._verdicts: dict[Claim, list[Guess] | None] = {}
        self._conditions: dict[Block, tuple[Node | None, Block | None]] = {}
        self._inputs = cache(lambda node: frozenset(inputs_of([node])))

    def blocks(self, function: FuncOp) -> list[Block]:
        """The reachable blocks, each after its dominators. They are run if they have not been."""
        tree = self.analysis.branches.tree(function.body)
        if tree.cfg.blocks and (tree.cfg.entry.uses or tree.cfg.entry.args):
            raise Unmodelled("its entry block has predecessors or arguments")
        for block in tree.cfg.blocks:
            if block in self.traces:
                continue
            for phi in block.args:
                self.values[phi] = self.graph.input(Input(phi))
                self._origins[self.values[phi]] = phi
            is_entry = block is tree.cfg.entry
            trace = BlockRun(self.graph, self.values, block, is_entry, self.choices).run(block)
            self.traces[block] = trace
            for node, extension in trace.promises.items():
                self.promises[node] = self.graph.apply(described_by(promised(extension)), node)
            for op in block.ops:
                if op.name == "mach.copy" and op.results and not op.operands:
                    self._origins.setdefault(self.values[op.results[0]], op.results[0])
            edge = None if is_entry else only_edge_into(block)
            parent = None if is_entry else tree.parent(block)
            self._conditions[block] = (edge and self._along(edge), parent)
        return tree.cfg.blocks

    def _along(self, edge: Edge) -> Node | None:
        branch = self.traces[edge.source].branch
        return branch and branch.along(self.graph, edge.position)

    def guess_later(self, about: Node, make: Callable[[], list[Guess]]) -> None:
        """Add guesses, which are made only if a proof comes to speak of the node."""
        self._deferred.setdefault(about, []).append(make)

    def _guesses_about(self, node: Node) -> list[Guess]:
        if node not in self._guesses:
            self._guesses[node] = []
            value = self._origins.get(node)
            analysis = self.analysis
            incoming = value and (
                analysis.code.inputs(value) or (analysis.calls and analysis.calls.inputs(value))
            )
            if value is not None and incoming:
                terms = likely_terms(analysis[value])
                self._guesses[node] += [self._guess(term, node, incoming) for term in terms]
        for make in self._deferred.pop(node, ()):
            self._guesses[node] += make()
        return self._guesses[node]

    def _guess(self, term: Term, node: Node, incoming: Sequence[Incoming]) -> Guess:
        def needs() -> Iterable[Claim]:
            for each in incoming:
                if isinstance(each.value, SSAValue) and each.block is not None:
                    function = each.block.parent_op()
                    assert isinstance(function, FuncOp)
                    self.blocks(function)
                    if each.block not in self.traces:
                        continue
                    source = self.values[each.value]
                elif isinstance(each.value, int):
                    source = self.graph.constant(each.value)
                else:
                    source = self.graph.input(Input("anything"))
                yield Claim(self.graph.apply(term, source), each.block, each.edge)

        return Guess(self.graph.apply(term, node), needs)

    def equal(
        self, a: Node, b: Node, block: Block, edge: Edge | None = None, bits: int = 64
    ) -> bool:
        if a is b or bits == 0:
            return True
        if a.width != b.width:
            return False
        return self.proves(Claim(self.graph.apply(agree(a.width, bits), a, b), block, edge))

    def proves(self, claim: Claim) -> bool:
        """A failure is final, since guesses are only ever dropped."""
        guesses = self._verdicts.get(claim, ())
        if guesses is not None and (
            claim not in self._verdicts or any(g.is_dropped for g in guesses)
        ):
            guesses = self._verdicts[claim] = self._solve(claim)
        if guesses is None:
            return False
        self.used.update(dict.fromkeys(guesses))
        return True

    def confirm_guesses(self) -> bool:
        """Prove each guess in use, and those that this uses in turn. False if one was dropped."""
        confirmed: set[Guess] = set()
        holds = True
        while pending := [guess for guess in self.used if guess not in confirmed]:
            for guess in pending:
                confirmed.add(guess)
                try:
                    guess.is_dropped |= not all(map(self.proves, guess.needs()))
                except Unmodelled:
                    guess.is_dropped = True
                holds &= not guess.is_dropped
        return holds

    def _dominating(self, claim: Claim) -> Iterable[Node]:
        if claim.edge is not None and (condition := self._along(claim.edge)) is not None:
            yield condition
        block = claim.block
        while block is not None and block in self._conditions:
            condition, block = self._conditions[block]
            if condition is not None:
                yield condition

    def _relevant_conditions(self, claim: Claim, inputs: set[Node]) -> list[Node]:
        """Those that speak of the claim's inputs, or of what those are compared with."""
        candidates = list(islice(self._dominating(claim), _CONDITIONS_SEARCHED))
        chosen: dict[Node, None] = {}
        for _ in range(2):
            related = [node for node in candidates if not inputs.isdisjoint(self._inputs(node))]
            chosen.update(dict.fromkeys(related[:_MOST_CONDITIONS]))
            inputs.update(*map(self._inputs, chosen))
        return list(chosen)

    def _solve(self, claim: Claim) -> list[Guess] | None:
        """The guesses from which the claim follows, or None."""
        expression = self.graph.expression
        denial = z3.simplify(expression(claim.node) == 0)
        if z3.is_false(denial):
            return []
        conditions = self._relevant_conditions(claim, {*self._inputs(claim.node)})
        inputs = inputs_of([claim.node, *conditions])
        facts = [*conditions, *(self.promises[node] for node in inputs if node in self.promises)]
        guesses = [g for node in inputs for g in self._guesses_about(node) if not g.is_dropped]
        solver = new_solver()
        solver.add(denial, *(expression(node) == 1 for node in facts))
        switches = {z3.Bool(f"guess{n}"): guess for n, guess in enumerate(guesses)}
        for switch, guess in switches.items():
            solver.add(z3.Implies(switch, expression(guess.fact) == 1))
        if solver.check(*switches) != z3.unsat:
            return None
        return [switches[switch] for switch in solver.unsat_core()]
