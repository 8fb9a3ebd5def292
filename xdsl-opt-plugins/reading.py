"""From an input file to a module. Whatever is wrong with the input becomes an `Error`."""

import sys
from collections.abc import Collection
from io import BytesIO
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.frontend.mlir import MLIRFrontend
from xdsl.utils.exceptions import ParseError
from xdsl.utils.frontend import Frontend

from ..diagnostics import Error, Place
from .context import SearchingContext, all_plugins, register_dialects
from .names import parse_frontend
from .running import verify
from .universe import FRONTENDS

STDIN = "stdin"


def read_module(
    ctx: Context,
    path: str | Path,
    frontend: str | None = None,
    *,
    only_functions: Collection[str] = (),
) -> ModuleOp:
    """Read a file (`-` is standard input) with the front end named, or with its extension's."""
    name, data = read_input(path)
    return parse_and_verify(ctx, choose_frontend(path, frontend), data, name, only_functions)


def parse_and_verify(
    ctx: Context, reader: Frontend, data: bytes, name: str, functions: Collection[str] = ()
) -> ModuleOp:
    module = parse_functions(ctx, reader, data, name, functions)
    if isinstance(reader, MLIRFrontend):  # Every other front end builds valid IR itself.
        verify(module)
    return module


def read_input(path: str | Path) -> tuple[str, bytes]:
    """The name to show in diagnostics, and the content."""
    name = STDIN if path == "-" else str(path)
    try:
        return name, sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise Error(f"cannot read this file: {error.strerror}", Place(name)) from None


def choose_frontend(path: str | Path, frontend: str | None) -> Frontend:
    if frontend is not None:
        return parse_frontend(frontend)
    extension = "mlir" if path == "-" else Path(path).suffix.removeprefix(".").lower()
    if extension not in ("mlir", *FRONTENDS) and extension not in all_plugins().all_frontends:
        known = ", ".join(sorted(all_plugins().all_frontends))
        cause = f"the extension does not say what this file is; name a front end with -f: {known}"
        raise Error(cause, Place(str(path)))
    return parse_frontend(extension)


def parse_functions(
    ctx: Context, frontend: Frontend, data: bytes, name: str, functions: Collection[str]
) -> ModuleOp:
    """As `parse_module`, but if any functions are named, only with them and what they need."""
    if not functions:
        return parse_module(ctx, frontend, data, name)
    from .extraction.text import TEXT_EXTRACTORS

    if (extract := TEXT_EXTRACTORS.get(frontend.name)) is not None:
        return parse_module(ctx, frontend, extract(data, name, functions), name)
    from .extraction.module import extract_from_module

    module = parse_module(ctx, frontend, data, name)
    verify(module)
    extract_from_module(module, name, functions)
    return module


def parse_module(ctx: Context, frontend: Frontend, data: bytes, name: str) -> ModuleOp:
    if isinstance(frontend, MLIRFrontend):
        from ..frontends.mlir import parse_mlir

        if not isinstance(ctx, SearchingContext):
            register_dialects(ctx, all_plugins())
        return parse_mlir(ctx, data, name, implicit_module=not frontend.no_implicit_module)
    try:
        return frontend.parse(ctx, BytesIO(data), name)
    except Error:
        raise
    except ParseError as error:
        raise Error(error.msg, Place(*error.span.get_location())) from None
