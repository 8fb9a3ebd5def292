"""xDSL's own parser, with a place on every op and on every error."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc
from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError

from ..diagnostics import Error
from ..diagnostics.ir import error_at, location
from ..diagnostics.source import Source


class _LocatingParser(Parser):
    def __init__(self, ctx: Context, source: Source) -> None:
        super().__init__(ctx, source.text, source.name)
        self.source = source
        self.op_start = 0

    def parse_operation(self) -> Operation:
        outer = self.op_start
        start = self.op_start = self._current_token.span.start
        op = super().parse_operation()
        self.op_start = outer
        if type(op.location) is UnknownLoc:
            op.location = location(self.source.name, *self.source.line_and_column(start))
        return op

    def undefined_value(self) -> Error:
        """xDSL notices these at the end of the input, but a use is what the user must see."""
        name, values = next(iter(self.forward_ssa_references.items()))
        cause = f"%{name} is used but never defined"
        for value in values.values():
            for use in value.uses:
                return error_at(use.operation, cause)
        return self.source.error(len(self.source.text), cause)


def parse_mlir(ctx: Context, data: bytes, name: str, *, implicit_module: bool = True) -> ModuleOp:
    source = Source.decode(name, data)
    parser = None
    try:
        parser = _LocatingParser(ctx, source)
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
