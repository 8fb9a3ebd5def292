"""`cf`: the weights of a branch."""

from xdsl.dialects import cf
from xdsl.ir import Operation
from xdsl.parser import Parser

from ..branches import conditional_branch
from ..grammar import Parts, Syntax

SYNTAX = Syntax()


@SYNTAX.generic.on("cf.cond_br")
def _make(parts: Parts) -> Operation:
    return parts.create_leniently(cf.ConditionalBranchOp)


@SYNTAX.custom.on("cf.cond_br")
def _read(parser: Parser, name: str) -> Operation:
    return _make(conditional_branch(parser, name))
