"""The user's context as the parser sees it: with `dialects/core/` and `syntax/` laid over it."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import UnregisteredAttr, UnregisteredOp
from xdsl.ir import Attribute, Operation, TypeAttribute
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError

from ...dialects import core
from ...ir.text import resume_from
from . import syntax
from .grammar import Parts, Syntax

_NO_SYNTAX = Syntax()


@cache
def _files_of(package: ModuleType) -> set[str]:
    return {module.name for module in pkgutil.iter_modules(package.__path__)}


def _table_in(package: ModuleType, dialect: str, table: str) -> Any:
    if dialect not in _files_of(package):
        return None
    return getattr(import_module(f"{package.__name__}.{dialect}"), table, None)


@cache
def _syntax_of(dialect: str) -> Syntax:
    return _table_in(syntax, dialect, "SYNTAX") or _NO_SYNTAX


@cache
def _classes_of(dialect: str) -> dict[str, Any]:
    """By their names, with the `#` or `!` of an attribute or a type."""
    if (found := _table_in(core, dialect, "DIALECT")) is None:
        return {}
    classes: dict[str, Any] = {op.name: op for op in found.operations}
    for attribute in found.attributes:
        classes[("!" if issubclass(attribute, TypeAttribute) else "#") + attribute.name] = attribute
    return classes


def _dialect_of(name: str) -> str:
    return name.lstrip("#!").partition(".")[0]


def attribute_syntax(name: str) -> Callable[[Parser], Attribute] | None:
    """For a name with its `#` or `!`."""
    return _syntax_of(_dialect_of(name)).attributes.get(name)


def _entry(table: Mapping[str, Any], name: str) -> Any:
    return table.get(name) or table.get(".".join([*name.split(".")[:2], "*"]))


@cache
def _opaque_attribute(name: str) -> type[Attribute] | None:
    if not _syntax_of(_dialect_of(name)).keeps_unknown_attributes:
        return None
    return UnregisteredAttr.with_name_and_type(name, False)


@dataclass
class _CustomForm:
    """Stands in for an op's class while xDSL's parser reads its custom form."""

    name: str
    read: Callable[[Parser, str], Operation]
    op_class: type[Operation] | None

    def dialect_name(self) -> str:
        return _dialect_of(self.name)

    def parse(self, parser: Any) -> Operation:
        start, regions = parser.pos, parser.regions_entered
        try:
            return self.read(parser, self.name)
        except ParseError as error:
            if self.op_class is None or parser.regions_entered != regions:
                raise
            first = error
        resume_from(parser, start)
        try:
            return self.op_class.parse(parser)
        except ParseError as second:
            raise second if second.span.start > first.span.start else first from None


@cache
def _generic_form(name: str) -> type:
    """Stands in for an op's class while xDSL's parser reads its generic form."""
    make = _entry(_syntax_of(_dialect_of(name)).generic, name)

    class GenericForm:
        @staticmethod
        def dialect_name() -> str:
            return _dialect_of(name)

        @staticmethod
        def create(location: Any, **parts: Any) -> Operation:
            op = make(Parts(name, **parts))
            if location is not None:
                op.location = location
            return op

    return GenericForm


class Vocabulary:
    """Answers the parser's questions to its context."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.is_generic = False
        """Whether the op that is about to be read is in generic form."""
        self.known: dict[tuple[str, bool], Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self.ctx, name)

    def get_optional_op(self, name: str, *, dialect_stack: Sequence[str] = ()) -> Any:
        is_generic = self.is_generic
        for full_name in (name, *(f"{outer}.{name}" for outer in reversed(dialect_stack))):
            if (key := (full_name, is_generic)) not in self.known:
                self.known[key] = self._reader_of(full_name, is_generic)
            if self.known[key] is not None:
                return self.known[key]
        return self.ctx.get_optional_op(name, dialect_stack=dialect_stack)

    def get_optional_attr(self, name: str) -> Any:
        ours = _classes_of(_dialect_of(name)).get(f"#{name}")
        return ours or self.ctx.get_optional_attr(name) or _opaque_attribute(name)

    def get_optional_type(self, name: str) -> Any:
        return _classes_of(_dialect_of(name)).get(f"!{name}") or self.ctx.get_optional_type(name)

    def op_class(self, name: str) -> type[Operation] | None:
        """Ours or else xDSL's, unless the user has a class of their own by that name."""
        theirs = self._registered(name)
        if theirs is not None and not theirs.__module__.startswith("xdsl."):
            return theirs
        return _classes_of(_dialect_of(name)).get(name, theirs)

    def _registered(self, name: str) -> type[Operation] | None:
        # Asked for an op that it lacks, a lenient context would make one up and keep it.
        is_lenient, self.ctx.allow_unregistered = self.ctx.allow_unregistered, False
        try:
            found = self.ctx.get_optional_op(name)
        finally:
            self.ctx.allow_unregistered = is_lenient
        return None if found is None or issubclass(found, UnregisteredOp) else found

    def _reader_of(self, name: str, is_generic: bool) -> Any:
        if "." not in name:
            return None
        op_class, tables = self.op_class(name), _syntax_of(_dialect_of(name))
        if is_generic and _entry(tables.generic, name):
            return _generic_form(name)
        if not is_generic and (read := _entry(tables.custom, name)):
            return _CustomForm(name, read, op_class)
        return op_class
