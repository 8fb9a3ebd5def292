"""Affine expressions. Unlike xDSL's parser, this takes a symbol as a factor or as a divisor."""

import operator
from collections.abc import Callable

from xdsl.dialects.builtin import AffineMapAttr, IndexType
from xdsl.ir import SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineConstraintExpr,
    AffineConstraintKind,
    AffineExpr,
    AffineMap,
    AffineSet,
)
from xdsl.parser import Parser

from ...ir.text import next_token

_TIGHT: dict[str, tuple[AffineBinaryOpKind, Callable[[AffineExpr, AffineExpr], AffineExpr]]] = {
    "*": (AffineBinaryOpKind.Mul, operator.mul),
    "floordiv": (AffineBinaryOpKind.FloorDiv, operator.floordiv),
    "ceildiv": (AffineBinaryOpKind.CeilDiv, AffineExpr.ceil_div),
    "mod": (AffineBinaryOpKind.Mod, operator.mod),
}


class _Expressions:
    def __init__(self, parser: Parser) -> None:
        self.parser = parser

    def variable(self) -> AffineExpr:
        raise NotImplementedError

    def expression(self) -> AffineExpr:
        total = self._term()
        while (sign := next_token(self.parser).text) in ("+", "-"):
            self.parser.parse_characters(sign)
            total = total + self._term() if sign == "+" else total - self._term()
        return total

    def _term(self) -> AffineExpr:
        lhs = self._factor()
        while (word := next_token(self.parser).text) in _TIGHT:
            start = self.parser.pos
            self.parser.parse_characters(word)
            (kind, simplify), rhs = _TIGHT[word], self._factor()
            if word != "*" and rhs == AffineConstantExpr(0):
                self.parser.raise_error("this divides by zero", start)
            if isinstance(rhs, AffineConstantExpr) or (
                word == "*" and type(lhs) is AffineConstantExpr
            ):
                lhs = simplify(lhs, rhs)
            else:
                lhs = AffineBinaryOpExpr(kind, lhs, rhs)
        return lhs

    def _factor(self) -> AffineExpr:
        parser = self.parser
        if parser.parse_optional_punctuation("-"):
            return -self._factor()
        if parser.parse_optional_punctuation("("):
            inner = self.expression()
            parser.parse_punctuation(")")
            return inner
        number = parser.parse_optional_integer(allow_boolean=False, allow_negative=False)
        return self.variable() if number is None else AffineConstantExpr(number)


class _OverNames(_Expressions):
    """Starts with `(d0, d1)[s0]`."""

    def __init__(self, parser: Parser) -> None:
        super().__init__(parser)
        name = parser.parse_identifier
        self.dimensions = parser.parse_comma_separated_list(Parser.Delimiter.PAREN, name)
        self.symbols = (
            parser.parse_optional_comma_separated_list(Parser.Delimiter.SQUARE, name) or []
        )

    def variable(self) -> AffineExpr:
        start, name = self.parser.pos, self.parser.parse_identifier()
        if name in self.dimensions:
            return AffineExpr.dimension(self.dimensions.index(name))
        if name not in self.symbols:
            self.parser.raise_error(f"'{name}' is neither a dimension nor a symbol", start)
        return AffineExpr.symbol(self.symbols.index(name))

    def constraint(self) -> AffineConstraintExpr:
        lhs, relation = self.expression(), next_token(self.parser).text
        if relation not in ("<", ">", "="):
            self.parser.raise_error("expected '>=', '<=' or '=='")
        self.parser.parse_characters(relation)
        self.parser.parse_punctuation("=")
        return AffineConstraintExpr(AffineConstraintKind(f"{relation}="), lhs, self.expression())


def affine_map(parser: Parser) -> AffineMap:
    """`(d0)[s0] -> (d0 * s0, 4)`."""
    space = _OverNames(parser)
    parser.parse_punctuation("->")
    results = parser.parse_comma_separated_list(Parser.Delimiter.PAREN, space.expression)
    return AffineMap(len(space.dimensions), len(space.symbols), tuple(results))


def affine_set(parser: Parser) -> AffineSet:
    """`(d0)[s0] : (d0 - s0 >= 0)`."""
    space = _OverNames(parser)
    parser.parse_punctuation(":")
    constraints = parser.parse_comma_separated_list(Parser.Delimiter.PAREN, space.constraint)
    return AffineSet(len(space.dimensions), len(space.symbols), tuple(constraints))


class OverValues(_Expressions):
    """Expressions such as `%i + symbol(%n)`, whose values become the operands of one map."""

    def __init__(self, parser: Parser) -> None:
        super().__init__(parser)
        self.dimensions: list[SSAValue] = []
        self.symbols: list[SSAValue] = []

    def variable(self) -> AffineExpr:
        if self.parser.parse_optional_keyword("symbol") is None:
            return AffineExpr.dimension(self._position_in(self.dimensions))
        with self.parser.in_parens():
            return AffineExpr.symbol(self._position_in(self.symbols))

    def _position_in(self, values: list[SSAValue]) -> int:
        value = self.parser.resolve_operand(self.parser.parse_unresolved_operand(), IndexType())
        if value not in values:
            values.append(value)
        return values.index(value)

    @property
    def operands(self) -> list[SSAValue]:
        return self.dimensions + self.symbols

    def map_of(self, results: list[AffineExpr]) -> AffineMapAttr:
        return AffineMapAttr(AffineMap(len(self.dimensions), len(self.symbols), tuple(results)))
