"""`arith`: MLIR's flags, and comparisons and casts of vectors and tensors."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import ShapedType, UnrankedTensorType
from xdsl.ir import Operation
from xdsl.parser import Parser

from ....dialects.core.arith import DIALECT
from ....dialects.core.elementwise import SIGNATURES, Signature
from .. import elementwise
from ..grammar import Parts, Syntax

SYNTAX = Syntax()

_XDSL = {op.name: op for op in arith.Arith.operations}
_OURS = {op.name: op for op in DIALECT.operations}
_SIGNATURES = {
    **{name: SIGNATURES[name] for name in _OURS},
    **{f"arith.{op}": Signature("ii", "i", "i") for op in ("divsi", "divui", "shrsi", "shrui")},
    **{f"arith.{op}": Signature("f", "g", "f to g") for op in ("extf", "truncf")},
}


@SYNTAX.generic.on(*_SIGNATURES)
def _make(parts: Parts) -> Operation:
    """xDSL's class wherever it can hold the op, since passes look for that one."""
    first = parts.operands[0].type if parts.operands else None
    if parts.name in _OURS and (
        parts.name not in _XDSL or isinstance(first, ShapedType | UnrankedTensorType)
    ):
        return parts.create_leniently(_OURS[parts.name])
    return parts.create_leniently(_XDSL[parts.name])


@SYNTAX.custom.on(*_SIGNATURES)
def _read(parser: Parser, name: str) -> Operation:
    return _make(elementwise.read(parser, name, _SIGNATURES[name]))
