"""Which `Format` a file has."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend

from ...diagnostics import Error, Place
from ..reading import parse_module
from ..running import verify
from .program import Checker, Format


def format_of(ctx: Context, frontend: Frontend, name: str, text: str, command: str) -> Format:
    def read(text: str) -> ModuleOp:
        module = parse_module(ctx, frontend, text.encode(errors="surrogateescape"), name)
        verify(module)
        return module

    if frontend.name == "mir":
        from .mir import mir_format

        return mir_format(text, command, Checker(read, is_slow=True))
    if frontend.name == "ll":
        from .ll import ll_format

        return ll_format(Checker(read, is_slow=True))
    if frontend.name == "mlir":
        from .mlir import mlir_format

        return mlir_format(ctx, text, read)
    cause = "only .mir, .ll and .mlir can be reduced; `lowerdeck opt` turns this file into .mlir"
    raise Error(cause, Place(name))
