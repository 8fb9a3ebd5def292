"""Nodes as z3 expressions."""

from __future__ import annotations

import time
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from functools import cache, partial, reduce
from threading import Event, Thread

from ...analysis.folding import exact_log2, signed
from ...dialects.interfaces import Operator as Op
from ..smt import Expression, bit_vector, z3
from .nodes import ASSOCIATIVE, MEMORY, POINTER, Kind, Node, by_age

COSTLY = frozenset((Op.MUL, Op.SDIV, Op.UDIV, Op.SREM, Op.UREM, Op.SMULH, Op.UMULH))
"""With a variable for the second operand."""
_RESOURCES_PER_SECOND = 200_000
_WATCH_INTERVAL = 0.1


@cache
def _sort(width: int) -> Expression:
    return z3.BitVecSort(width)


class Solver:
    """z3's own count of its work gives the same verdict on every machine, but misses some work.

    So there is also a limit of time, far beyond what that count usually takes. It is of the
    processor's time: z3's own is of the clock's, and would make verdicts depend on the load.
    """

    def __init__(self, resources: int, logic: str | None = None, seconds: float = 0) -> None:
        self._solver = z3.SimpleSolver() if logic is None else z3.SolverFor(logic)
        self._solver.set("rlimit", resources)
        self._seconds = seconds or 1 + resources / _RESOURCES_PER_SECOND

    def add(self, *claims: Expression) -> None:
        self._solver.add(*claims)

    def check(self, *assumptions: Expression) -> Expression:
        deadline, is_done = time.process_time() + self._seconds, Event()

        def watch() -> None:
            while not is_done.wait(_WATCH_INTERVAL):
                if time.process_time() > deadline:
                    self._solver.interrupt()

        watcher = Thread(target=watch)
        watcher.start()
        try:
            return self._solver.check(*assumptions)
        finally:
            is_done.set()
            watcher.join()

    def model(self) -> Expression:
        return self._solver.model()

    def core(self) -> set[int]:
        """The ids of the assumptions that the last answer rests on."""
        return {each.get_id() for each in self._solver.unsat_core()}


def number(value: int, width: int) -> Expression:
    return z3.BitVecVal(value, _sort(width))


class Translation:
    """Only the `expanded` nodes keep their meaning. Any other may be anything, which is sound.

    Unless it `is_exact`, products and memory accesses are unknown functions too. That is enough
    where both versions do the same with operands that are only spelt differently.
    """

    def __init__(self, expanded: Container[Node], is_exact: bool) -> None:
        self._expanded = expanded
        self._is_exact = is_exact
        self._functions: dict[Hashable, Expression] = {}
        self.expressions: dict[Node, Expression] = {}
        self.axioms: list[Expression] = []

    def add(self, nodes: Iterable[Node]) -> None:
        """They must include the operands of each that is expanded."""
        for node in sorted(nodes, key=by_age):
            if node not in self.expressions:
                self.expressions[node] = self._translate(node)

    def holds(self, condition: Node) -> Expression:
        return self.expressions[condition] == number(1, 1)

    def _sort_of(self, node: Node) -> Expression:
        if node.width != MEMORY:
            return _sort(node.width)
        return (
            z3.ArraySort(_sort(POINTER), _sort(8)) if self._is_exact else z3.DeclareSort("Memory")
        )

    def _translate(self, node: Node) -> Expression:
        kind = node.kind
        if kind is Kind.CONSTANT:
            return number(node.data, node.width)
        if not node.operands or kind is Kind.LOOP or node not in self._expanded:
            return z3.Const(f"n{node.serial}", self._sort_of(node))
        operands = [self.expressions[each] for each in node.operands]
        if kind is Kind.SUM:
            return _sum(node, operands)
        if kind is Kind.EXTRACT:
            return z3.Extract(node.data + node.width - 1, node.data, operands[0])
        if kind is Kind.CONCAT:
            return z3.Concat(*reversed(operands))
        if kind is Kind.JOIN:
            selector, *choices, result = operands
            for index, choice in reversed([*enumerate(choices)]):
                result = z3.If(selector == index, choice, result)
            return result
        if kind is Kind.CALL:
            return self._unknown(node, node.data, node.data.commutes, *operands)
        if kind is Kind.LOAD or kind is Kind.STORE:
            return self._access(node, operands)
        assert isinstance(kind, Op)
        if kind in COSTLY and not self._is_exact and node.operands[1].kind is not Kind.CONSTANT:
            return reduce(partial(self._unknown, node, kind, kind is Op.MUL), operands)
        if kind in ASSOCIATIVE:
            return reduce(ASSOCIATIVE[kind], operands)
        return bit_vector(kind, operands, node.width)

    def _unknown(
        self, node: Node, name: Hashable, commutes: bool, *given: Expression
    ) -> Expression:
        key = (name, node.width, *(each.width for each in node.operands[: len(given)]))
        if key not in self._functions:
            sorts = [each.sort() for each in given]
            self._functions[key] = z3.Function(
                f"f{len(self._functions)}", *sorts, self._sort_of(node)
            )
        function: Callable[..., Expression] = self._functions[key]
        if commutes:
            self.axioms.append(function(*given) == function(given[1], given[0], *given[2:]))
        return function(*given)

    def _access(self, node: Node, operands: Sequence[Expression]) -> Expression:
        size = (node if node.kind is Kind.LOAD else node.operands[2]).width // 8
        if not (self._is_exact and size):
            return self._unknown(node, node.kind, False, *operands)
        memory, address, *stored = operands
        addresses = [address + offset for offset in range(size)]
        if not stored:
            return reduce(z3.Concat, [memory[each] for each in reversed(addresses)])
        for offset, each in enumerate(addresses):
            memory = z3.Store(memory, each, z3.Extract(8 * offset + 7, 8 * offset, stored[0]))
        return memory


def _sum(node: Node, operands: Sequence[Expression]) -> Expression:
    factors, offset = node.data
    total = number(offset, node.width)
    for factor, operand in zip(factors, operands, strict=True):
        factor = signed(factor, node.width)
        if (shift := exact_log2(abs(factor))) is None:
            operand = operand * abs(factor)
        elif shift:
            operand = operand << shift
        total = total + operand if factor > 0 else total - operand
    return total
