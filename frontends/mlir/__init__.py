"""xDSL's parser, with a place on every op and on every error, and MLIR's meaning where the two
differ."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, cast

from xdsl.context import Context
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    LocationAttr,
    ModuleOp,
    UnknownLoc,
)
from xdsl.ir import Attribute, Operation, Region
from xdsl.ir.affine import AffineMap, AffineSet
from xdsl.utils.exceptions import ParseError

from ...diagnostics import Error
from ...diagnostics.ir import error_at, location
from ...diagnostics.locations import written_at
from ...diagnostics.source import Source
from ...dialects.ext.debug_info import DEBUG_INFO
from ...ir.text import next_token, resume_from
from .affine_maps import affine_map, affine_set
from .literals import LiteralParser
from .vocabulary import Vocabulary, attribute_syntax

_FUNCTIONS = ("func.func", "llvm.func")
_GLOBALS = ('"memref.global"', '"llvm.mlir.global"', "llvm.mlir.global", "memref.global")
_PARENTHESIS = re.compile(r'[()]|"(?:[^"\\]|\\.)*+"')
_GENERIC_OP = re.compile(r'(?:%[^="]*=(?:\s|//.*\n)*)?"')


class _LocatingParser(LiteralParser):
    def __init__(self, ctx: Context, source: Source) -> None:
        self.vocabulary = Vocabulary(ctx)
        super().__init__(cast(Context, self.vocabulary), source.text, source.name)
        self.regions_entered = 0
        self.source = source
        self.op_start = 0
        self.keeps_unknown = f"{DEBUG_INFO} =" in source.text
        """In a stage of a build with line tables, this text's lines are not the program's."""
        self.after_location = -1
        self.unnamed_parameters: dict[int, list[DictionaryAttr]] = {}
        """Their attributes, by where the function starts."""

    def parse_operation(self) -> Operation:
        outer = self.op_start
        start = self.op_start = next_token(self).span.start
        first_word = next_token(self).text
        self.vocabulary.is_generic = bool(_GENERIC_OP.match(self.source.text, start))
        try:
            op = super().parse_operation()
        except AssertionError:  # xDSL has no body for a named op on these types.
            if not first_word.startswith("linalg."):
                raise
            cause = f"'{first_word}' on these element types is not supported; use 'linalg.generic'"
            raise self.source.error(start, cause) from None
        is_kept = self.keeps_unknown and self.after_location == self.pos
        if written_at(op.location) is None and not is_kept:
            op.location = location(self.source.name, *self.source.line_and_column(start))
        if op.name in _FUNCTIONS:
            _keep_passing(op, self.unnamed_parameters.pop(start, []))
        self.op_start = outer
        return op

    def parse_optional_region(
        self, arguments: Sequence[LiteralParser.Argument] | None = None
    ) -> Region | None:
        self.regions_entered += next_token(self).text == "{"
        return super().parse_optional_region(arguments)

    def parse_optional_type(self) -> Any:
        found = self._in_our_syntax("!")
        return super().parse_optional_type() if found is None else found

    def parse_optional_attribute(self) -> Attribute | None:
        if next_token(self).text == "dense_resource":
            found = self.parse_dense_resource()
            return super().parse_optional_attribute() if found is None else found
        if next_token(self).text == "sparse":
            return self.parse_sparse()
        found = self._in_our_syntax("#")
        return super().parse_optional_attribute() if found is None else found

    def _in_our_syntax(self, sigil: str) -> Attribute | None:
        token = next_token(self)
        if not self.source.text.startswith(sigil, token.span.start):
            return None
        if token.text in self.attribute_aliases or (read := attribute_syntax(token.text)) is None:
            return None
        resume_from(self, token.span.end)
        return read(self)

    def parse_affine_map(self) -> AffineMap:
        return affine_map(self)

    def parse_affine_set(self) -> AffineSet:
        return affine_set(self)

    def parse_optional_location(self) -> LocationAttr | None:
        """One that xDSL cannot read, such as an alias that is defined further on, is skipped."""
        if next_token(self).text != "loc":
            return None
        start = self.pos
        try:
            stated = super().parse_optional_location()
            self.after_location = self.pos
            return stated
        except ParseError:
            depth = 0
            for found in _PARENTHESIS.finditer(self.source.text, start):
                depth += {"(": 1, ")": -1}.get(found[0], 0)
                if not depth:
                    resume_from(self, found.end())
                    return UnknownLoc()
            raise

    def parse_optional_attr_dict(self) -> dict[str, Attribute]:
        return self._comdat() | super().parse_optional_attr_dict()

    def parse_optional_attr_dict_with_keyword(
        self, reserved_attr_names: Iterable[str] = ()
    ) -> DictionaryAttr | None:
        comdat = self._comdat()
        found = super().parse_optional_attr_dict_with_keyword(reserved_attr_names)
        return DictionaryAttr({**comdat, **(found.data if found else {})}) if comdat else found

    def _comdat(self) -> dict[str, Attribute]:
        if next_token(self).text != "comdat":
            return {}
        from .syntax.llvm.symbols import optional_comdat

        return optional_comdat(self)

    def is_in_global(self) -> bool:
        return self.source.text.startswith(_GLOBALS, self.op_start)

    def parse_optional_argument(self, expect_type: bool = True) -> Any:
        """Looks ahead for the attributes of a parameter without a name, which xDSL skips."""
        argument = super().parse_optional_argument(expect_type)
        if argument is not None and not expect_type:
            self.parse_optional_location()
        if argument is None and self.source.text.startswith(_FUNCTIONS, self.op_start):
            start = self.pos
            if self.parse_optional_type() is not None:
                found = DictionaryAttr(self.parse_optional_dictionary_attr_dict())
                self.unnamed_parameters.setdefault(self.op_start, []).append(found)
            resume_from(self, start)
        return argument

    def undefined_value(self) -> Error:
        """xDSL notices these at the end of the input, but a use is what the user must see."""
        name, values = next(iter(self.forward_ssa_references.items()))
        cause = f"%{name} is used but never defined"
        for value in values.values():
            for use in value.uses:
                return error_at(use.operation, cause)
        return self.source.error(len(self.source.text), cause)


def _keep_passing(function: Operation, unnamed_parameters: list[DictionaryAttr]) -> None:
    if any(each.data for each in unnamed_parameters):
        function.properties["arg_attrs"] = ArrayAttr(unnamed_parameters)
        # xDSL does not print that property of a declaration either.
        function.attributes["ext.arg_attrs"] = function.properties["arg_attrs"]
    is_declared = function.name == "func.func" and not any(r.blocks for r in function.regions)
    if is_declared and "res_attrs" in function.properties:
        function.attributes["ext.res_attrs"] = function.properties["res_attrs"]


def _with_bytes_escaped(source: Source) -> Source:
    """xDSL's lexer takes a byte that is not UTF-8 only as an escape, which means the same."""
    text = re.sub("[\udc80-\udcff]", lambda byte: f"\\{ord(byte[0]) & 0xFF:02X}", source.text)
    return Source(source.name, text)


def parse_mlir(ctx: Context, data: bytes, name: str, *, implicit_module: bool = True) -> ModuleOp:
    source = _with_bytes_escaped(Source.decode(name, data))
    parser = None
    try:
        parser = _LocatingParser(ctx, source)
        if not next_token(parser).text:
            raise Error("there is no op in this input")
        return parser.parse_module(implicit_module)
    except ParseError as error:
        if parser is not None and error.msg.startswith("values used but not defined"):
            undefined = parser.undefined_value()
            raise Error(undefined.cause, undefined.place) from None
        raise source.error(min(error.span.start, len(source.text)), error.msg) from None
    except RecursionError:
        cause = "this is nested too deeply"
    except Error as error:
        if error.place is not None:
            raise
        cause = error.cause
    except Exception as error:
        # Ops and attributes check what the parser hands them with whatever exception suits.
        cause = str(error) or f"malformed operation ({type(error).__name__})"
    raise source.error(parser.op_start if parser else 0, cause)
