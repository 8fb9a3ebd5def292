"""A checked SysY program: names are resolved, conversions explicit and constants folded.

`offset` is a place in the source. A tree can be as deep as its source is long, so nothing here
compares or prints recursively.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, TypeAlias, TypeVar, dataclass_transform

T = TypeVar("T")


class Scalar(Enum):
    INT = "int"
    FLOAT = "float"
    VOID = "void"
    STRING = "a string"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Array:
    element: Scalar
    shape: tuple[int, ...]
    """A parameter's first dimension is unknown, and 0 here."""

    def __str__(self) -> str:
        return f"{self.element}" + "".join(f"[{size or ''}]" for size in self.shape)


Type: TypeAlias = Scalar | Array


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def node(cls: type[T]) -> type[T]:
    return dataclass(slots=True, eq=False, repr=False)(cls)


@node
class Variable:
    offset: int
    name: str
    type: Type
    is_const: bool = False
    is_global: bool = False
    initial: dict[int, Expression] | None = None
    """The elements that the initialiser gives, by flat position in rising order."""


@node
class Function:
    offset: int
    name: str
    result: Scalar
    parameters: list[Variable]
    body: list[Statement] = field(default_factory=list)


@node
class Expression:
    offset: int
    type: Type


@node
class Literal(Expression):
    value: int | float


@node
class Text(Expression):
    data: bytes


@node
class Access(Expression):
    """A variable or a part of one: its value if that is a scalar, else its address."""

    variable: Variable
    indices: list[Expression]


@node
class Call(Expression):
    callee: Function | LibraryFunction
    arguments: list[Expression]


@node
class Negation(Expression):
    operand: Expression


@node
class Conversion(Expression):
    operand: Expression


@node
class Not(Expression):
    operand: Expression


@node
class Binary(Expression):
    symbol: str
    lhs: Expression
    rhs: Expression


class Arithmetic(Binary):
    __slots__ = ()


class Comparison(Binary):
    __slots__ = ()


class Logical(Binary):
    """`&&` or `||`."""

    __slots__ = ()


@node
class Statement:
    offset: int


@node
class Declaration(Statement):
    variable: Variable


@node
class Assignment(Statement):
    target: Access
    value: Expression


@node
class Evaluation(Statement):
    expression: Expression


@node
class If(Statement):
    """A whole `else if` chain."""

    arms: list[tuple[Expression, list[Statement]]]
    otherwise: list[Statement]
    assigned: list[Variable]
    """The local scalars from outside the statement that it may change."""


@node
class While(Statement):
    condition: Expression
    body: list[Statement]
    assigned: list[Variable]


class Break(Statement):
    __slots__ = ()


class Continue(Statement):
    __slots__ = ()


@node
class Return(Statement):
    value: Expression | None


class LibraryFunction(NamedTuple):
    """A function of the runtime."""

    symbol: str
    result: Scalar
    parameters: tuple[Type, ...] = ()
    is_variadic: bool = False
    writes_array: bool = False
    takes_line: bool = False
    """Whether the compiler passes the number of the call's line."""


_INT, _FLOAT, _VOID = Scalar.INT, Scalar.FLOAT, Scalar.VOID
_INTS, _FLOATS = Array(_INT, (0,)), Array(_FLOAT, (0,))

LIBRARY = {
    "getint": LibraryFunction("getint", _INT),
    "getch": LibraryFunction("getch", _INT),
    "getfloat": LibraryFunction("getfloat", _FLOAT),
    "getarray": LibraryFunction("getarray", _INT, (_INTS,), writes_array=True),
    "getfarray": LibraryFunction("getfarray", _INT, (_FLOATS,), writes_array=True),
    "putint": LibraryFunction("putint", _VOID, (_INT,)),
    "putch": LibraryFunction("putch", _VOID, (_INT,)),
    "putfloat": LibraryFunction("putfloat", _VOID, (_FLOAT,)),
    "putarray": LibraryFunction("putarray", _VOID, (_INT, _INTS)),
    "putfarray": LibraryFunction("putfarray", _VOID, (_INT, _FLOATS)),
    "putf": LibraryFunction("putf", _VOID, (Scalar.STRING,), is_variadic=True),
    "starttime": LibraryFunction("_sysy_starttime", _VOID, takes_line=True),
    "stoptime": LibraryFunction("_sysy_stoptime", _VOID, takes_line=True),
    "_sysy_starttime": LibraryFunction("_sysy_starttime", _VOID, (_INT,)),
    "_sysy_stoptime": LibraryFunction("_sysy_stoptime", _VOID, (_INT,)),
}
