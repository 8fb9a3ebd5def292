"""Functions and globals."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, i64
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser

from .....ir.text import resume_from
from ...grammar import Parts
from .table import SYNTAX, as_in_xdsl, carried

_VISIBILITIES = {"hidden": 1, "protected": 2}
_LINKAGES = """private internal available_externally linkonce weak common appending extern_weak
    linkonce_odr weak_odr external""".split()  # noqa: SIM905
_LISTS = ("llvm.mlir.global_ctors", "llvm.mlir.global_dtors")

SYNTAX.generic.on("llvm.func", "llvm.mlir.global")(as_in_xdsl)
SYNTAX.generic.on(*_LISTS)(carried)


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


@SYNTAX.custom.on(*_LISTS)
def _read_list(parser: Parser, name: str) -> Operation:
    def entry() -> tuple[str, Attribute]:
        key = parser.parse_identifier()
        parser.parse_punctuation("=")
        items = parser.parse_comma_separated_list(Parser.Delimiter.SQUARE, parser.parse_attribute)
        return key, ArrayAttr(items)

    attributes = dict(parser.parse_comma_separated_list(Parser.Delimiter.NONE, entry))
    return carried(Parts(name, attributes=attributes | parser.parse_optional_attr_dict()))
