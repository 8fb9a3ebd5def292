"""`complex`: the op that xDSL lacks."""

from xdsl.ir import Operation
from xdsl.parser import Parser

from ....dialects.core.complex import PowIOp
from ....dialects.core.elementwise import SIGNATURES
from .. import elementwise
from ..grammar import Syntax

SYNTAX = Syntax()


@SYNTAX.custom.on(PowIOp.name)
def _read(parser: Parser, name: str) -> Operation:
    return elementwise.read(parser, name, SIGNATURES[name]).create(PowIOp)
