"""Makes nodes, in a normal form.

Sums are linear combinations. Shifts by a constant, masks and zero extensions are extractions and
concatenations. Taking a low byte, word or such moves down to the leaves, so that `sext(a + b)` does
not depend on upper bits. The comparisons are `==` and `<`, and their negations.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from ...analysis.folding import COMMUTATIVE, NEGATED, SWAPPED, signed, trailing_zeros
from ...analysis.terms import Term
from ...dialects.interfaces import Operator as Op
from .nodes import ASSOCIATIVE, MEMORY, POINTER, Function, Kind, Node, Object, by_age, cone, fold

CONSTANT, SUM, CONCAT, EXTRACT = Kind.CONSTANT, Kind.SUM, Kind.CONCAT, Kind.EXTRACT

_NARROW_WIDTHS = (8, 16, 32, 64, 128, 256)
_MOST_OPERANDS = 24
"""A longer sum or product stays whole inside another, so that a long chain takes linear time."""
_MOST_DEPTH = 60


class _TooDeep(Exception):
    """This extraction must be made first, from an empty stack."""


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[tuple[Any, ...], Node] = {}
        self._parts: dict[tuple[Node, int, int], Node] = {}
        self._steps: dict[Node, list[Node]] = {}
        self._variables: dict[Node, list[Node]] = {}
        self._bases: dict[Node, tuple[Node, int]] = {}
        self._depth = 0
        self.wider: dict[Node, list[Node]] = {}
        """The nodes of which each is the low part, where its operands do not show that."""
        self.false, self.true = self.constant(0, 1), self.constant(1, 1)
        self.memory = self.variable("memory", MEMORY)

    def make(
        self, kind: Kind | Op, width: int, operands: tuple[Node, ...] = (), data: Any = None
    ) -> Node:
        """Exactly this node, not normalised."""
        key = (kind, width, operands, data)
        if (node := self._nodes.get(key)) is None:
            node = self._nodes[key] = Node(kind, width, operands, data, len(self._nodes))
        return node

    def constant(self, number: int, width: int = 64) -> Node:
        return self.make(CONSTANT, width, (), number & (1 << width) - 1)

    def symbol(self, key: Hashable, width: int) -> Node:
        return self.make(Kind.SYMBOL, width, (), key)

    def variable(self, key: Hashable, width: int) -> Node:
        return self.make(Kind.VARIABLE, width, (), key)

    def undefined(self, width: int) -> Node:
        return self.make(Kind.UNDEFINED, width)

    def address(self, target: Object, offset: int = 0) -> Node:
        return self.offset(self.make(Kind.ADDRESS, POINTER, (), target), offset)

    def call(self, function: Function, operands: Sequence[Node], width: int) -> Node:
        if function.evaluate and all(each.kind is CONSTANT for each in operands):
            if (number := function.evaluate(*(each.data for each in operands))) is not None:
                return self.constant(number, width)
        if function.commutes and operands[0].serial > operands[1].serial:
            operands = (operands[1], operands[0], *operands[2:])
        return self.make(Kind.CALL, width, tuple(operands), function)

    def join(self, selector: Node, choices: Sequence[Node]) -> Node:
        if choices.count(first := choices[0]) == len(choices):
            return first
        return self.make(Kind.JOIN, first.width, (selector, *choices))

    def term(self, term: Term, inputs: Sequence[Node]) -> Node:
        def step(step: Term, operands: list[Node]) -> Node:
            assert step.operator is not None
            return self.apply(step.operator, *operands, width=step.width)

        return term.evaluate(inputs, self.constant, step)

    def apply(self, operator: Op, *operands: Node, width: int = 0) -> Node:
        """An integer operator. Only a cast needs the `width` of its result."""
        first, last = operands[0], operands[-1]
        if operator in ASSOCIATIVE:
            return self._associative(operator, operands)
        if operator is Op.ADD or operator is Op.SUB:
            return self.sum(first.width, ((first, 1), (last, 1 if operator is Op.ADD else -1)))
        if operator is Op.TRUNC or operator is Op.ZEXT:
            return self.resize(first, width)
        if operator is Op.SEXT:
            return self.sign_extend(first, width)
        if operator is Op.SELECT:
            return self.select(*operands)
        if operator in SWAPPED:
            return self._compare(operator, first, last)
        width = first.width
        if all(each.kind is CONSTANT for each in operands):
            number = fold(operator, [each.data for each in operands], width, width)
            if number is not None:
                return self.constant(number, width)
        if last.kind is CONSTANT and (amount := last.data) < width:
            if operator is Op.SHL:
                return self.sum(width, ((first, 1 << amount),))
            if operator is Op.LSHR:
                return self.resize(self.extract(first, amount, width - amount), width)
            if operator is Op.ASHR:
                return self.sign_extend(self.extract(first, amount, width - amount), width)
        if operator in COMMUTATIVE and first.serial > last.serial:
            operands = (last, first)
        return self.make(operator, width, operands)

    def offset(self, node: Node, number: int) -> Node:
        return self.sum(node.width, ((node, 1),), number) if number else node

    def sum(self, width: int, parts: Iterable[tuple[Node, int]], number: int = 0) -> Node:
        """Of nodes that each have a factor."""
        factors: dict[Node, int] = {}
        for node, factor in parts:
            if node.kind is CONSTANT:
                number += factor * node.data
            elif node.kind is SUM and len(node.operands) <= _MOST_OPERANDS:
                number += factor * node.data[1]
                for each, own in zip(node.operands, node.data[0], strict=True):
                    factors[each] = factors.get(each, 0) + factor * own
            else:
                factors[node] = factors.get(node, 0) + factor
        ones = (1 << width) - 1
        operands = [node for node, factor in factors.items() if factor & ones]
        if not operands:
            return self.constant(number, width)
        operands.sort(key=by_age)
        data = (tuple([factors[node] & ones for node in operands]), number & ones)
        return operands[0] if data == ((1,), 0) else self.make(SUM, width, tuple(operands), data)

    def split(self, address: Node) -> tuple[Node, int]:
        """A base that has no constant part, and a signed offset from it."""
        if (found := self._bases.get(address)) is None:
            base, offset = address, 0
            if address.kind is CONSTANT:
                base, offset = self.constant(0, address.width), address.data
            elif address.kind is SUM and (offset := address.data[1]):
                base = self.sum(address.width, zip(address.operands, address.data[0], strict=True))
            found = self._bases[address] = base, signed(offset, address.width)
        return found

    def _associative(self, operator: Op, operands: Sequence[Node]) -> Node:
        width = operands[0].width
        ones = (1 << width) - 1
        number = neutral = ones if operator is Op.AND else 1 if operator is Op.MUL else 0
        rest: list[Node] = []
        for operand in operands:
            is_flat = operand.kind is operator and len(operand.operands) <= _MOST_OPERANDS
            for each in operand.operands if is_flat else (operand,):
                if each.kind is CONSTANT:
                    number = ASSOCIATIVE[operator](number, each.data) & ones
                elif operator is Op.MUL or each not in rest:
                    rest.append(each)
                elif operator is Op.XOR:
                    rest.remove(each)
        if not rest or (operator is not Op.XOR and number == (ones if operator is Op.OR else 0)):
            return self.constant(number, width)
        rest.sort(key=by_age)
        is_mask = operator is Op.AND and not number & number + 1
        if number != neutral and operator is not Op.MUL and not is_mask:
            return self.make(operator, width, (*rest, self.constant(number, width)))
        node = rest[0] if len(rest) == 1 else self.make(operator, width, tuple(rest))
        if number == neutral:
            return node
        if is_mask:
            return self.resize(self.extract(node, 0, number.bit_length()), width)
        return self.sum(width, ((node, number),))

    def negate(self, condition: Node) -> Node:
        return self._associative(Op.XOR, (condition, self.true))

    def _compare(self, operator: Op, a: Node, b: Node) -> Node:
        if operator in (Op.NE, Op.SGE, Op.UGE, Op.SLE, Op.ULE):
            return self.negate(self._compare(NEGATED[operator], a, b))
        if operator in (Op.SGT, Op.UGT):
            operator, a, b = SWAPPED[operator], b, a
        if operator is Op.EQ:
            return self.equal(a, b)
        if a.kind is CONSTANT and b.kind is CONSTANT:
            return self.true if fold(operator, (a.data, b.data), a.width, 1) else self.false
        if a is b:
            return self.false
        if operator is Op.ULT and b.kind is CONSTANT and b.data == 1:
            return self.equal(a, self.constant(0, a.width))
        if operator is Op.ULT and a.kind is CONSTANT and a.data == 0:
            return self.negate(self.equal(a, b))
        return self.make(operator, 1, (a, b))

    def equal(self, a: Node, b: Node) -> Node:
        if a is b:
            return self.true
        if a.kind is CONSTANT or (b.kind is not CONSTANT and a.serial > b.serial):
            a, b = b, a
        if a.width != MEMORY and self.split(a)[0] is self.split(b)[0]:
            return self.true if self.split(a) == self.split(b) else self.false
        if b.kind is CONSTANT:
            if a.width == 1:
                return a if b.data else self.negate(a)
            if a.kind is CONCAT and (top := a.operands[-1]).kind is CONSTANT:
                rest = a.width - top.width
                if b.data >> rest != top.data:
                    return self.false
                return self.equal(self.concat(a.operands[:-1]), self.constant(b.data, rest))
        return self.make(Op.EQ, 1, (a, b))

    def select(self, condition: Node, if_set: Node, if_clear: Node) -> Node:
        if condition is self.true or if_set is if_clear:
            return if_set
        if condition is self.false:
            return if_clear
        if condition.kind is Op.XOR and condition.operands[-1] is self.true:
            condition, if_set, if_clear = self.negate(condition), if_clear, if_set
        return self.make(Op.SELECT, if_set.width, (condition, if_set, if_clear))

    def resize(self, node: Node, width: int) -> Node:
        """Truncated, or extended with zeros."""
        if width <= node.width:
            return self.extract(node, 0, width)
        return self.concat((node, self.constant(0, width - node.width)))

    def sign_extend(self, node: Node, width: int) -> Node:
        if node.kind is Op.SEXT and width > node.width:
            node = node.operands[0]
        if width == node.width:
            return node
        if node.kind is CONSTANT:
            return self.constant(signed(node.data, node.width), width)
        if node.kind is CONCAT and (top := node.operands[-1]).kind is CONSTANT:
            extended = self.sign_extend(top, top.width + width - node.width)
            return self.concat((*node.operands[:-1], extended))
        return self.make(Op.SEXT, width, (node,))

    def insert(self, whole: Node, low: int, part: Node) -> Node:
        """`whole`, with `part` in place of its bits from `low` on."""
        high = low + part.width
        below = [self.extract(whole, 0, low)] if low else []
        above = [self.extract(whole, high, whole.width - high)] if high < whole.width else []
        return self.concat((*below, part, *above))

    def concat(self, parts: Iterable[Node]) -> Node:
        """The lowest comes first."""
        pieces: list[Node] = []
        for part in parts:
            for piece in part.operands if part.kind is CONCAT else (part,):
                while pieces and (both := self._rejoined(pieces[-1], piece)):
                    pieces.pop()
                    piece = both
                pieces += piece.operands if piece.kind is CONCAT else (piece,)
        if len(pieces) == 1:
            return pieces[0]
        return self.make(CONCAT, sum(piece.width for piece in pieces), tuple(pieces))

    def _rejoined(self, low: Node, high: Node) -> Node | None:
        width = low.width + high.width
        if low.kind is CONSTANT and high.kind is CONSTANT:
            return self.constant(low.data | high.data << low.width, width)
        if low.kind is Kind.UNDEFINED and high.kind is Kind.UNDEFINED:
            return self.undefined(width)
        if high.kind is not EXTRACT or (start := high.data - low.width) < 0:
            return None
        [whole] = high.operands
        if self.extract(whole, start, low.width) is not low:
            return None
        return whole if width == whole.width else self.make(EXTRACT, width, (whole,), start)

    def extract(self, node: Node, low: int, width: int) -> Node:
        if width == node.width:
            return node
        if (part := self._parts.get(key := (node, low, width))) is not None:
            return part
        if self._depth > _MOST_DEPTH:
            raise _TooDeep(*key)
        if self._depth:
            return self._remember_part(*key)
        pending: list[tuple[Any, ...]] = [key]
        while pending:
            try:
                self._remember_part(*pending[-1])
                pending.pop()
            except _TooDeep as needed:
                pending.append(needed.args)
        return self._parts[key]

    def _remember_part(self, node: Node, low: int, width: int) -> Node:
        self._depth += 1
        try:
            part = self._parts[node, low, width] = self._part(node, low, width)
        finally:
            self._depth -= 1
        return part

    def _part(self, node: Node, low: int, width: int) -> Node:
        kind, high = node.kind, low + width
        if kind is CONSTANT:
            return self.constant(node.data >> low, width)
        if kind is Kind.UNDEFINED:
            return self.undefined(width)
        if kind is EXTRACT:
            return self.extract(node.operands[0], node.data + low, width)
        if kind is CONCAT:
            return self._part_of_pieces(node.operands, low, high)
        if kind is Op.SEXT:
            [inner] = node.operands
            start = min(low, inner.width - 1)
            kept = self.extract(inner, start, min(high, inner.width) - start)
            return self.sign_extend(kept, width)
        if kind is SUM and low and (shifted := self._part_of_multiple(node, low, high)):
            return shifted
        narrow = next((each for each in _NARROW_WIDTHS if high <= each < node.width), None)
        if narrow == width and (part := self._narrowed(node, width)):
            self.wider.setdefault(part, []).append(node)
            return part
        if narrow is not None and narrow != width:
            part = self.extract(node, 0, narrow)
            if part.kind is not EXTRACT or part.operands[0] is not node:
                return self.extract(part, low, width)
        return self.make(EXTRACT, width, (node,), low)

    def _part_of_pieces(self, pieces: Sequence[Node], low: int, high: int) -> Node:
        parts: list[Node] = []
        for piece in pieces:
            start, end = max(low, 0), min(high, piece.width)
            if start < end:
                parts.append(self.extract(piece, start, end - start))
            low, high = low - piece.width, high - piece.width
        return self.concat(parts)

    def _part_of_multiple(self, node: Node, low: int, high: int) -> Node | None:
        """Of a sum that is a left shift by `low` or more."""
        factors, offset = node.data
        zeros = min(trailing_zeros(each, node.width) for each in (*factors, offset))
        if zeros < low:
            return None
        if zeros >= high:
            return self.constant(0, high - low)
        parts = zip(node.operands, [factor >> zeros for factor in factors], strict=True)
        upper = self.extract(self.sum(node.width, parts, offset >> zeros), 0, high - zeros)
        return self.concat((self.constant(0, zeros - low), upper)) if zeros > low else upper

    def _narrowed(self, node: Node, width: int) -> Node | None:
        kind, operands = node.kind, node.operands
        if kind is Kind.LOAD:
            return self.make(kind, width, operands)
        has_selector = kind is Kind.JOIN or kind is Op.SELECT
        if not (has_selector or kind is SUM or kind in ASSOCIATIVE):
            return None
        kept = operands[:1] if has_selector else ()
        narrowed = [self.extract(each, 0, width) for each in operands[len(kept) :]]
        return self.rebuild(node, (*kept, *narrowed))

    def rebuild(self, node: Node, operands: Sequence[Node]) -> Node:
        """The same operation on other operands."""
        kind = node.kind
        if kind is SUM:
            factors, offset = node.data
            return self.sum(operands[0].width, zip(operands, factors, strict=True), offset)
        if kind is EXTRACT:
            return self.extract(operands[0], node.data, node.width)
        if kind is CONCAT:
            return self.concat(operands)
        if kind is Kind.CALL:
            return self.call(node.data, operands, node.width)
        if kind is Kind.JOIN:
            return self.join(operands[0], operands[1:])
        assert isinstance(kind, Op), "memory is only reached through statements"
        return self.apply(kind, *operands, width=node.width)

    def steps(self, expression: Node) -> list[Node]:
        """The `cone` of an expression of a program."""
        if (steps := self._steps.get(expression)) is None:
            steps = self._steps[expression] = cone((expression,))
        return steps

    def variables(self, expression: Node) -> list[Node]:
        if (found := self._variables.get(expression)) is None:
            found = [each for each in self.steps(expression) if each.kind is Kind.VARIABLE]
            self._variables[expression] = found
        return found

    def substitute(self, expression: Node, values: Mapping[Node, Node]) -> Node:
        """A variable that has no value is undefined."""
        if (value := values.get(expression)) is not None:
            return value
        done: dict[Node, Node] = {}
        for step in self.steps(expression):
            if step.operands:
                done[step] = self.rebuild(step, [done[each] for each in step.operands])
            elif step.kind is Kind.VARIABLE:
                done[step] = values.get(step) or self.undefined(step.width)
            else:
                done[step] = step
        return done[expression]
