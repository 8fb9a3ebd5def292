"""Proves that the second version of a function does only what the first may do."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from ..flow import Flow
from ..program import Language, Pair, Supplier, Unmodelled
from .context import Guess, Supply
from .memory import Memory
from .product import Product
from .prover import EXACT, LIGHT, WIDE, Prover
from .safety import Safety
from .state import BEFORE, Attempt, Doubt, Strategy

QUICK = (Strategy(), Strategy(uses_memory_facts=True))
"""These settle a pass that moves code about, mostly without z3."""
THOROUGH = (Strategy(uses_hints=True), Strategy(True, True, True))


class Suppliers:
    """What the first versions of functions pass to each other."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._walk = cache(self._walk_alone)

    def _walk_alone(self, name: str) -> Product | None:
        function = self._language.before[name]
        try:
            pair = self._language.translate(function, function)
            pair.after = pair.before
            flows = [Flow(pair.graph, pair.before)] * 2
            product = Proof(pair, flows, self).product(Strategy(uses_hints=True))
            product.walk()
        except (Unmodelled, Doubt):
            return None
        return product

    def supplies(self, suppliers: Sequence[Supplier]) -> list[Supply] | None:
        found: list[Supply] = []
        for name, op, label in suppliers:
            if not label or (product := self._walk(name)) is None:
                return None
            for visit in product.visits:
                if visit.event is None or visit.event.op is not op or visit.end is None:
                    continue
                given = [each.value for each in visit.event.arguments if each.label == label]
                if not given:
                    return None
                value = product.graph.substitute(given[0], visit.end.values[BEFORE])
                found.append(Supply(product.prover, value, visit.end.context))
        return found


class Proof:
    def __init__(self, pair: Pair, flows: Sequence[Flow], suppliers: Suppliers) -> None:
        self._pair = pair
        self._flows = flows
        self._suppliers = suppliers
        self._prover = Prover(pair.graph)

    def product(self, strategy: Strategy) -> Product:
        prover = self._prover
        prover.efforts = (LIGHT, WIDE, EXACT) if strategy.uses_hints else (LIGHT,)
        prover.dropped.clear()
        memory = Memory(self._pair, strategy.uses_memory_facts)
        supplies = self._suppliers.supplies
        return Product(Attempt(self._pair.graph, self._flows, strategy, prover, memory, supplies))

    def doubts(self, strategies: Sequence[Strategy], patience: int) -> list[Doubt]:
        """Why each strategy fails. There are none if one succeeds."""
        if self._pair.obstacle is not None:
            return [Doubt(self._pair.obstacle)]
        doubts: list[Doubt] = []
        for strategy in strategies:
            product = self.product(strategy)
            self._prover.patience = patience
            try:
                while not self._prover.confirm(self._guesses_for(product)):
                    pass
            except Doubt as doubt:
                doubts.append(doubt)
                if self._prover.patience < 0 and strategy.uses_hints:
                    doubt.reason += ", where the solver was given up"
                    break
            else:
                return []
        return doubts

    def _guesses_for(self, product: Product) -> list[Guess]:
        """Those that a proof rests on. Without a proof it raises a `Doubt`."""
        product.walk()
        self._prover.used = used = [guess for visit in product.visits for guess in visit.guesses]
        for visit in product.visits:
            for old, new, context, reason in visit.obligations:
                if not self._prover.equal(old, new, context):
                    if not self._prover.is_infeasible(context):
                        raise Doubt(reason, visit.block)
        Safety(product).check()
        return used
