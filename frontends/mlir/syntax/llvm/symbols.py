"""Functions and globals."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, StringAttr, SymbolRefAttr, i64
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser

from .....diagnostics import Error
from .....dialects.ext.linkage import COMDAT
from .....ir.text import resume_from
from ...grammar import Parts
from .table import SYNTAX, as_in_xdsl, carried, made, take_number

_VISIBILITIES = {"hidden": 1, "protected": 2}
_LINKAGES = """private internal available_externally linkonce weak common appending extern_weak
    linkonce_odr weak_odr external""".split()  # noqa: SIM905
_LISTS = ("llvm.mlir.global_ctors", "llvm.mlir.global_dtors")

_SELECTIONS = ("any", "exactmatch", "largest", "nodeduplicate", "samesize")
"""In the order of their numbers."""

SYNTAX.generic.on(*_LISTS, "llvm.module_flags")(carried)


@SYNTAX.generic.on("llvm.func", "llvm.mlir.global")
def _symbol(parts: Parts) -> Operation:
    for names in (parts.properties, parts.attributes):
        if isinstance(selector := names.get("comdat"), SymbolRefAttr):
            del names["comdat"]
            parts.attributes[COMDAT] = _group_of(selector)
    return as_in_xdsl(parts)


def _group_of(selector: SymbolRefAttr) -> StringAttr:
    return (selector.root_reference, *selector.nested_references)[-1]


def optional_comdat(parser: Parser) -> dict[str, Attribute]:
    """`comdat(@table::@selector)`, which stands ahead of a symbol's attributes."""
    if parser.parse_optional_keyword("comdat") is None:
        return {}
    with parser.in_parens():
        if not isinstance(selector := parser.parse_attribute(), SymbolRefAttr):
            parser.raise_error("expected the name of a comdat's selector")
    return {COMDAT: _group_of(selector)}


@SYNTAX.custom.on("llvm.comdat")
def _read_comdats(parser: Parser, name: str) -> Operation:
    parser.parse_symbol_name()
    return made(Parts(name, regions=[parser.parse_region()]))


@SYNTAX.generic.on("llvm.comdat")
def _comdats(parts: Parts) -> Operation:
    """Each member names its group itself, and the selectors have nothing to add."""
    return carried(Parts(parts.name))


@SYNTAX.custom.on("llvm.comdat_selector")
def _read_selector(parser: Parser, name: str) -> Operation:
    parser.parse_symbol_name()
    number = _SELECTIONS.index(parser.parse_keyword_in(_SELECTIONS))
    return made(Parts(name, properties={"comdat": IntegerAttr(number, i64)}))


@SYNTAX.generic.on("llvm.comdat_selector")
def _selector(parts: Parts) -> Operation:
    if take_number(parts, "comdat") != _SELECTIONS.index("any"):
        raise Error("a comdat of another kind than 'any' is not supported")
    return _comdats(Parts("llvm.comdat"))


@SYNTAX.custom.on("llvm.module_flags")
def _read_flags(parser: Parser, name: str) -> Operation:
    attributes = {"flags": parser.parse_attribute()}
    return carried(Parts(name, attributes=attributes | parser.parse_optional_attr_dict()))


@SYNTAX.custom.on("llvm.mlir.global")
def _read_global(parser: Parser, name: str) -> Operation:
    """xDSL reads all but the visibility."""
    start = parser.pos
    linkage = parser.parse_optional_keyword_in(_LINKAGES) or "external"
    if (visibility := parser.parse_optional_keyword_in(_VISIBILITIES)) is None:
        resume_from(parser, start)
    op = llvm.GlobalOp.parse(parser)
    if visibility is not None:
        op.linkage = llvm.LinkageAttr(linkage)
        op.visibility_ = IntegerAttr(_VISIBILITIES[visibility], i64)
    return op


@SYNTAX.custom.on("llvm.func")
def _read_function(parser: Parser, name: str) -> Operation:
    """xDSL looks for the calling convention ahead of the words that MLIR prints before it."""
    linkage = parser.parse_optional_keyword_in(_LINKAGES) or "external"
    visibility = parser.parse_optional_keyword_in(_VISIBILITIES)
    address = parser.parse_optional_keyword_in(llvm.UNNAMED_ADDR_KEY_BY_KEYWORD)
    op = llvm.FuncOp.parse(parser)
    op.linkage = llvm.LinkageAttr(linkage)
    if visibility is not None:
        op.visibility_ = IntegerAttr(_VISIBILITIES[visibility], i64)
    if address is not None:
        op.unnamed_addr = IntegerAttr(llvm.UNNAMED_ADDR_KEY_BY_KEYWORD[address], i64)
    return op


@SYNTAX.custom.on(*_LISTS)
def _read_list(parser: Parser, name: str) -> Operation:
    def entry() -> tuple[str, Attribute]:
        key = parser.parse_identifier()
        parser.parse_punctuation("=")
        items = parser.parse_comma_separated_list(Parser.Delimiter.SQUARE, parser.parse_attribute)
        return key, ArrayAttr(items)

    attributes = dict(parser.parse_comma_separated_list(Parser.Delimiter.NONE, entry))
    return carried(Parts(name, attributes=attributes | parser.parse_optional_attr_dict()))
