"""Scopes and types. The parser builds every expression here, checked and, if it can be, folded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from ...diagnostics.source import Source
from . import tree
from .arithmetic import COMPARISONS, evaluate, to_int, to_single, wrap
from .tree import Array, Expression, Literal, Scalar

INT, FLOAT = Scalar.INT, Scalar.FLOAT
Symbol: TypeAlias = tree.Variable | tree.Function | tree.LibraryFunction

_C_ONLY = """auto bool case char default do double enum extern for goto inline long register short
    signed sizeof static struct switch typedef union unsigned volatile"""
C_KEYWORDS = frozenset(_C_ONLY.split())


class Semantics:
    def __init__(self, source: Source) -> None:
        self.error = source.error
        self._meanings: dict[str, list[Symbol]] = {k: [v] for k, v in tree.LIBRARY.items()}
        """What each name stands for, the innermost last."""
        self._declared: set[str] = set()

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer, self._declared = self._declared, set()
        yield
        for name in self._declared:
            self._meanings[name].pop()
        self._declared = outer

    def declare(self, symbol: tree.Variable | tree.Function) -> None:
        if symbol.name in self._declared:
            raise self.error(symbol.offset, f"'{symbol.name}' is already declared in this scope")
        self._declared.add(symbol.name)
        self._meanings.setdefault(symbol.name, []).append(symbol)

    def _lookup(self, offset: int, name: str) -> list[Symbol]:
        if meanings := self._meanings.get(name):
            return meanings
        cause = "is C, not SysY" if name in C_KEYWORDS else "is not declared"
        raise self.error(offset, f"'{name}' {cause}")

    def variable(self, offset: int, name: str) -> tree.Variable:
        symbol = self._lookup(offset, name)[-1]
        if type(symbol) is not tree.Variable:
            raise self.error(offset, f"'{name}' is a function, not a variable")
        return symbol

    def function(self, offset: int, name: str) -> tree.Function | tree.LibraryFunction:
        """A call looks past variables: a local may share a function's name."""
        for symbol in reversed(self._lookup(offset, name)[:2]):
            if not isinstance(symbol, tree.Variable):
                return symbol
        raise self.error(offset, f"'{name}' is a variable, not a function")

    def number(self, expression: Expression) -> Expression:
        if expression.type is not INT and expression.type is not FLOAT:
            raise self.error(expression.offset, f"expected a number, but this is {expression.type}")
        return expression

    def convert(self, expression: Expression, type_: tree.Type) -> Expression:
        if expression.type is type_:
            return expression
        self.number(expression)
        if isinstance(expression, Literal):
            value = to_int(expression.value) if type_ is INT else to_single(expression.value)
            return Literal(expression.offset, type_, value)
        return tree.Conversion(expression.offset, type_, expression)

    def constant(self, expression: Expression, role: str) -> Literal:
        if not isinstance(expression, Literal):
            raise self.error(expression.offset, f"{role} must be a constant")
        return expression

    def access(
        self, offset: int, variable: tree.Variable, indices: list[Expression]
    ) -> tree.Access:
        type_ = variable.type
        if indices:
            rank = len(type_.shape) if isinstance(type_, Array) else 0
            if not isinstance(type_, Array) or len(indices) > rank:
                cause = f"too many subscripts for '{variable.name}', which is {type_}"
                raise self.error(indices[rank].offset, cause)
            for index in indices:
                if index.type is not INT:
                    raise self.error(index.offset, f"a subscript must be int, not {index.type}")
            rest = type_.shape[len(indices) :]
            type_ = Array(type_.element, rest) if rest else type_.element
        return tree.Access(offset, type_, variable, indices)

    def read(self, access: tree.Access) -> Expression:
        """The value of a constant, or of its element at constant subscripts; else `access`."""
        variable = access.variable
        if not variable.is_const or variable.initial is None or isinstance(access.type, Array):
            return access
        position = 0
        if isinstance(variable.type, Array):
            for index, size in zip(access.indices, variable.type.shape, strict=True):
                if not isinstance(index, Literal) or not 0 <= index.value < size:
                    return access
                position = position * size + int(index.value)
        found = variable.initial.get(position)
        zero = 0 if access.type is INT else 0.0
        return Literal(access.offset, access.type, found.value if type(found) is Literal else zero)

    def call(self, offset: int, name: str, arguments: list[Expression]) -> tree.Call:
        callee = self.function(offset, name)
        is_library = isinstance(callee, tree.LibraryFunction)
        expected = list(callee.parameters) if is_library else [p.type for p in callee.parameters]
        extra = arguments[len(expected) :]
        if len(arguments) < len(expected) or (extra and not (is_library and callee.is_variadic)):
            count = f"{len(expected)} argument{'' if len(expected) == 1 else 's'}"
            raise self.error(offset, f"'{name}' takes {count}, not {len(arguments)}")
        passed: list[Expression] = []
        for number, (argument, type_) in enumerate(zip(arguments, expected, strict=False), 1):
            if not _can_pass(argument.type, type_, any_rank=is_library):
                cause = f"argument {number} of '{name}' must be {type_}, not {argument.type}"
                raise self.error(argument.offset, cause)
            passed.append(self.convert(argument, type_) if type_ in (INT, FLOAT) else argument)
        passed += [each if each.type is Scalar.STRING else self.number(each) for each in extra]
        return tree.Call(offset, callee.result, callee, passed)

    def unary(self, offset: int, symbol: str, operand: Expression) -> Expression:
        self.number(operand)
        if symbol == "+":
            return operand
        if not isinstance(operand, Literal):
            if symbol == "!":
                return tree.Not(offset, INT, operand)
            return tree.Negation(offset, operand.type, operand)
        if symbol == "!":
            return Literal(offset, INT, int(not operand.value))
        value = -operand.value
        return Literal(offset, operand.type, wrap(value) if isinstance(value, int) else value)

    def binary(self, offset: int, symbol: str, lhs: Expression, rhs: Expression) -> Expression:
        type_ = INT if self.number(lhs).type is self.number(rhs).type is INT else FLOAT
        if symbol in ("&&", "||"):
            if isinstance(lhs, Literal):
                if bool(lhs.value) == (symbol == "||"):
                    return Literal(lhs.offset, INT, int(symbol == "||"))
                if isinstance(rhs, Literal):
                    return Literal(lhs.offset, INT, int(bool(rhs.value)))
            return tree.Logical(offset, INT, symbol, lhs, rhs)
        if type_ is FLOAT:
            if symbol == "%":
                raise self.error(offset, "the operands of '%' must be int, not float")
            lhs, rhs = self.convert(lhs, FLOAT), self.convert(rhs, FLOAT)
        if type(lhs) is Literal and type(rhs) is Literal:
            if symbol in COMPARISONS:
                return Literal(lhs.offset, INT, int(COMPARISONS[symbol](lhs.value, rhs.value)))
            if (value := evaluate(symbol, lhs.value, rhs.value)) is not None:
                return Literal(lhs.offset, type_, value)
        if symbol in COMPARISONS:
            return tree.Comparison(offset, INT, symbol, lhs, rhs)
        return tree.Arithmetic(offset, type_, symbol, lhs, rhs)


def _can_pass(given: tree.Type, expected: tree.Type, any_rank: bool) -> bool:
    """The runtime reads an array of any rank as a flat one, which contest programs rely on."""
    if isinstance(given, Array) and isinstance(expected, Array):
        same_rank = len(given.shape) == len(expected.shape)
        return given.element is expected.element and (same_rank or any_rank)
    return given is expected or (given in (INT, FLOAT) and expected in (INT, FLOAT))
