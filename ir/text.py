"""What xDSL's parser and printer keep to themselves."""

from typing import Any

from xdsl.ir import Block
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRToken


def next_token(parser: AttrParser) -> MLIRToken:
    """The token that `parser` would read next."""
    return parser._current_token


def resume_from(parser: AttrParser, position: int) -> None:
    """Go back to an earlier `parser.pos`."""
    parser._resume_from(position)


def parse_tensor_literal(parser: AttrParser) -> tuple[list[Any], list[int]]:
    """The elements, flattened, and the shape. Each has a `value`, a `span` and `to_type`."""
    return parser._parse_tensor_literal()


def parse_dense_type(parser: AttrParser) -> Any:
    """The type after `dense<...> :`, which must have a static shape."""
    return parser._parse_dense_literal_type()


def name_block(printer: Printer, block: Block, number: int) -> None:
    """Name a block as printing its region would, so that it can be printed alone."""
    printer._populate_block_name(block, number)
