"""What xDSL's parser and printer keep to themselves."""

from xdsl.ir import Block
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRToken


def next_token(parser: AttrParser) -> MLIRToken:
    """The token that `parser` would read next."""
    return parser._current_token


def name_block(printer: Printer, block: Block, number: int) -> None:
    """Name a block as printing its region would, so that it can be printed alone."""
    printer._populate_block_name(block, number)
