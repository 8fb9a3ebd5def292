"""Proves that two versions of a function look the same from outside, block by block.

The invariant says how many low bits each phi of the second version shares with its counterpart.
It starts at all 64 and is weakened until every edge keeps it. If, given that, each block has the
same events and takes the same edge, then by induction on the run so do the two functions.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial

from xdsl.ir import Block, SSAValue

from ...analysis.cfg import Edge, edges_into
from ...analysis.rv.code import is_integer
from ...analysis.rv.semantics import A, B
from ...analysis.rv.values import Values
from ...analysis.terms import Term
from ...dialects.mach import Instr
from .execution import BlockRun, Load, Trace, Unmodelled
from .nodes import Input, Node
from .pairing import Pairing, obligations, terminator
from .prover import Claim, Guess, Prover, likely_terms


@cache
def _spliced(bits: int) -> Term:
    """The low `bits` of one value under the rest of another."""
    return A.low(bits).zext() | B << bits


class Induction:
    def __init__(self, prover: Prover, pairing: Pairing, analysis: Values) -> None:
        """`analysis` is of the second version, and only supplies guesses."""
        self.analysis = analysis
        self.prover = prover
        self.pairing = pairing
        self.blocks = prover.blocks(pairing.before)
        self.values: dict[SSAValue, Node] = {}
        self.shared_bits: dict[SSAValue, int] = {}
        self._phis: dict[SSAValue, Node] = {}
        self._guesses: dict[SSAValue, list[Guess]] = {}

    def doubtful_blocks(self) -> list[Block]:
        """The blocks where the versions could not be proved to agree: none, if they always do."""
        try:
            while True:
                self.prover.used.clear()
                self.values.clear()
                doubtful = [block for block in self.blocks if not self._agrees(block)]
                weakened = [self._weaken(block) for block in self.blocks]
                if not any(weakened) and self.prover.confirm_guesses():
                    return doubtful
        finally:
            # These speak of the second version, so the proofs of other functions cannot use them.
            while self._phis:
                self._withdraw(self._phis.popitem()[0])

    def _agrees(self, block: Block) -> bool:
        prover, other = self.prover, self.pairing.blocks[block]
        for index, phi in enumerate(other.args):
            self.values[phi] = self._phi(block, index)
        is_entry = block is self.blocks[0]
        run = BlockRun(
            prover.graph, self.values, block, is_entry, {}, lambda *site: self._merge(block, *site)
        )
        before, after = prover.traces[block], run.run(other)
        self._check_flags(before, after)
        swapped = self.pairing.edge_order(block).step < 0
        return all(
            prover.equal(old, new, block)
            for old, new in obligations(prover.graph, before, after, swapped)
        ) and all(self._is_safe(load, before, block) for load in after.loads)

    def _check_flags(self, before: Trace, after: Trace) -> None:
        """A new flag is a promise that later passes will believe, and that we do not prove."""
        for op, sources in after.sources.items():
            if (flags := self.pairing.invented_flags(op)) and not any(
                type(other) is type(op) and theirs == sources and flags.issubset(other.flags)
                for other, theirs in before.sources.items()
            ):
                raise Unmodelled(f"{op.name} has gained the flag `{min(flags)}`")

    def _is_safe(self, load: Load, before: Trace, block: Block) -> bool:
        """A load must not fault where the first version does not."""
        address = load.access.address
        addresses = [
            other.access.address
            for other in before.loads
            if other.events_before == load.events_before and other.access.width >= load.access.width
        ]
        return address in addresses or any(self.prover.equal(a, address, block) for a in addresses)

    def _phi(self, block: Block, index: int) -> Node:
        graph, phi = self.prover.graph, self.pairing.blocks[block].args[index]
        counterpart = self.pairing.phi_counterpart(block, index)
        bits = self.shared_bits.setdefault(phi, 0 if counterpart is None else 64)
        if counterpart is not None and bits == 64:
            node = about = self.prover.values[counterpart]
        else:
            node = about = graph.input(Input((phi, bits)))
            if counterpart is not None and bits:
                node = graph.apply(_spliced(bits), self.prover.values[counterpart], about)

        if is_integer(phi) and self._phis.get(phi) is not node:
            self._phis[phi] = node
            self._withdraw(phi)
            self.prover.guess_later(about, lambda: self._guess(block, index, node))
        return node

    def _guess(self, block: Block, index: int, node: Node) -> list[Guess]:
        """What may hold of a phi of the second version, while `node` stands for it."""
        graph, phi = self.prover.graph, self.pairing.blocks[block].args[index]
        if self._phis.get(phi) is not node:
            return []

        def needs(term: Term) -> Iterable[Claim]:
            for edge, _, value in self._incoming(block, index):
                yield Claim(graph.apply(term, value), edge.source, edge)

        terms = likely_terms(self.analysis[phi])
        self._guesses[phi] = [Guess(graph.apply(t, node), partial(needs, t)) for t in terms]
        return self._guesses[phi]

    def _withdraw(self, phi: SSAValue) -> None:
        for guess in self._guesses.pop(phi, ()):
            guess.is_dropped = True

    def _incoming(self, block: Block, index: int) -> Iterable[tuple[Edge, Node | None, Node]]:
        """Each edge that can be reached, with what the two versions pass to a phi along it."""
        counterpart = self.pairing.phi_counterpart(block, index)
        for edge in edges_into(block):
            if edge.source in self.prover.traces:
                position = self.pairing.edge_order(edge.source)[edge.position]
                passed = terminator(self.pairing.blocks[edge.source]).arguments[position][index]
                old = counterpart and edge.arguments[counterpart.index]  # pyright: ignore
                if passed not in self.values or (old and old not in self.prover.values):
                    raise Unmodelled("a value is used where its definition does not dominate")
                yield edge, old and self.prover.values[old], self.values[passed]

    def _weaken(self, block: Block) -> bool:
        weakened = False
        for index, phi in enumerate(self.pairing.blocks[block].args):
            for edge, old, new in self._incoming(block, index):
                bits = self.shared_bits[phi]
                if old is not None and not self.prover.equal(old, new, edge.source, edge, bits):
                    low = self._common_bits(old, new, edge, bits) if is_integer(phi) else 0
                    self.shared_bits[phi], weakened = low, True
        return weakened

    def _common_bits(self, old: Node, new: Node, edge: Edge, too_many: int) -> int:
        enough = 0
        probes = [32, 33]
        while too_many - enough > 1:
            bits = probes.pop(0) if probes else (enough + too_many) // 2
            if enough < bits < too_many:
                if self.prover.equal(old, new, edge.source, edge, bits):
                    enough = bits
                else:
                    too_many = bits
        return enough

    def _merge(self, block: Block, op: Instr, sources: list[Node]) -> list[Node]:
        """Use the first version's operands where they are equal, so that z3 need not multiply."""
        named = self.pairing.counterpart(op.result) if op.results else None
        other = named.owner if named else None
        if not isinstance(other, Instr) or other.parent is not block:
            return sources
        originals = self.prover.traces[block].sources.get(other, ())
        if type(other) is not type(op) or len(originals) != len(sources):
            return sources
        return [
            old if self.prover.equal(old, new, block) else new
            for old, new in zip(originals, sources, strict=True)
        ]
