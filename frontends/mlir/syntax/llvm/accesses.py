"""Loads, stores and atomics."""

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, StringAttr, UnitAttr, i1, i64
from xdsl.ir import Operation
from xdsl.parser import Parser

from .....diagnostics import Error
from .....dialects import ext
from .....dialects.ext import atomics, layout
from ...grammar import Parts, colon_type, operand_list, type_list
from .table import SYNTAX, as_in_xdsl, carried, made, replaced, take_number

_ORDERINGS = {word: number for number, word in llvm.ATOMIC_ORDERING_KEYWORDS.items()}
_UPDATES: Sequence[str] = """xchg add sub _and nand _or _xor max min umax umin fadd fsub
    fmax fmin uinc_wrap udec_wrap usub_cond usub_sat fmaximum fminimum""".split()  # noqa: SIM905
"""In the order of their numbers."""


def _flag(parser: Parser, parts: Parts, word: str, name: str | None = None) -> None:
    if parser.parse_optional_keyword(word):
        parts.properties[name or word] = UnitAttr()


def _orderings(parser: Parser, parts: Parts, *names: str) -> None:
    if parser.parse_optional_keyword("syncscope"):
        with parser.in_parens():
            parts.properties["syncscope"] = StringAttr(parser.parse_str_literal())
    for name in names:
        parts.properties[name] = IntegerAttr(_ORDERINGS[parser.parse_keyword_in(_ORDERINGS)], i64)


@SYNTAX.custom.on("llvm.load", "llvm.store")
def _read_access(parser: Parser, name: str) -> Operation:
    start, parts = parser.pos, Parts(name, properties={"ordering": IntegerAttr(0, i64)})
    _flag(parser, parts, "volatile", "volatile_")
    operands = operand_list(parser)
    if parser.parse_optional_keyword("atomic"):
        _orderings(parser, parts, "ordering")
    _flag(parser, parts, "invariant")
    _flag(parser, parts, "invariant_group", "invariantGroup")
    if parser.parse_optional_keyword("dereferenceable"):
        with parser.in_angle_brackets():
            parser.parse_comma_separated_list(Parser.Delimiter.NONE, lambda: _setting(parser))
    parts.attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    parts.operands = parser.resolve_operands(operands, type_list(parser), start)
    if name == "llvm.load":
        parser.parse_punctuation("->")
        parts.result_types = [parser.parse_type()]
    return made(parts)


def _setting(parser: Parser) -> None:
    parser.parse_identifier()
    parser.parse_punctuation("=")
    parser.parse_integer()


@SYNTAX.generic.on("llvm.load")
def _load(parts: Parts) -> Operation:
    is_atomic = parts.properties.get("ordering", IntegerAttr(0, i64)) != IntegerAttr(0, i64)
    if "volatile_" not in parts.properties or is_atomic:
        return as_in_xdsl(parts)
    return Parts(parts.name, parts.operands, parts.result_types).create(ext.VolatileLoadOp)


SYNTAX.generic.on("llvm.store", "llvm.alloca")(as_in_xdsl)
SYNTAX.generic.on("llvm.cmpxchg")(carried)


@SYNTAX.custom.on("llvm.atomicrmw", "llvm.cmpxchg")
def _read_atomic(parser: Parser, name: str) -> Operation:
    start, parts, is_update = parser.pos, Parts(name), name == "llvm.atomicrmw"
    _flag(parser, parts, "weak")
    _flag(parser, parts, "volatile", "volatile_")
    if is_update:
        number = _UPDATES.index(parser.parse_keyword_in(_UPDATES))
        parts.properties["bin_op"] = IntegerAttr(number, i64)
    operands = operand_list(parser)
    orderings = ["ordering"] if is_update else ["success_ordering", "failure_ordering"]
    _orderings(parser, parts, *orderings)
    parts.attributes = parser.parse_optional_attr_dict()
    pointer = colon_type(parser)
    parser.parse_punctuation(",")
    type_ = parser.parse_type()
    types = [pointer, type_] if is_update else [pointer, type_, type_]
    parts.operands = parser.resolve_operands(operands, types, start)
    parts.result_types = [type_ if is_update else llvm.LLVMStructType.from_type_list([type_, i1])]
    return made(parts)


@SYNTAX.generic.on("llvm.atomicrmw")
def _update(parts: Parts) -> Operation:
    pointer, value = parts.operands
    if "alignment" in parts.properties | parts.attributes:
        if 0 < take_number(parts, "alignment") < layout.size_of(value.type):
            raise Error("an atomic access that is not aligned to its size is not supported")
    update = atomics.Update(_UPDATES[take_number(parts, "bin_op")].lstrip("_"))
    ordering = atomics.ordering_numbered(take_number(parts, "ordering"))
    op = atomics.AtomicUpdateOp(update, pointer, value, ordering)
    if "volatile_" in parts.properties:
        op.volatile = UnitAttr()
    return replaced(parts, op)


@SYNTAX.custom.on("llvm.fence")
def _read_fence(parser: Parser, name: str) -> Operation:
    _orderings(parser, parts := Parts(name), "ordering")
    parts.attributes = parser.parse_optional_attr_dict()
    return made(parts)


@SYNTAX.generic.on("llvm.fence")
def _fence(parts: Parts) -> Operation:
    ordering = atomics.ordering_numbered(take_number(parts, "ordering"))
    return replaced(parts, atomics.FenceOp(ordering))
