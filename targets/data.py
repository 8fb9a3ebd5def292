"""Globals in assembly. These directives mean the same on each of our CPUs."""

import re
import struct
from collections.abc import Iterator

from xdsl.dialects import llvm

from ..diagnostics.ir import error_at
from ..dialects import ext
from .symbols import Spelling

_BYTES_PER_LINE = 64
_WIDEST_MOVE = 16
_TEXT = re.compile(rb"[\t\n\x20-\x7e]+\0?")
_SECTION_NAME = re.compile(r"[\w.$]+", re.ASCII)


def visibility(symbol: str, linkage: str) -> list[str]:
    if linkage in ("internal", "private"):
        return []
    return [f"\t.globl {symbol}" if linkage == "external" else f"\t.weak {symbol}"]


def global_lines(op: llvm.GlobalOp, names: Spelling, small: int) -> Iterator[str]:
    """A variable of at most `small` bytes goes where a global pointer can reach it."""
    linkage = op.linkage.linkage.data
    image = ext.image_of(op)
    if linkage == "appending":
        raise error_at(op, "appending linkage is not supported")
    symbol = names[op.sym_name.data]
    if image is None or linkage == "available_externally":
        if linkage == "extern_weak":
            yield f"\t.weak {symbol}"
        return
    alignment = ext.global_alignment(op)
    if op.section is None:
        alignment = max(alignment, min(1 << max(image.size.bit_length() - 1, 0), _WIDEST_MOVE))
    yield f"\t.section {_section(op, image, small)}"
    yield from visibility(symbol, linkage)
    yield f"\t.type {symbol}, @object"
    yield f"\t.balign {alignment}"
    yield f"{symbol}:"
    end = 0
    for piece in image.pieces:
        if piece.offset > end:
            yield f"\t.zero {piece.offset - end}"
        if isinstance(piece.content, ext.Address):
            addend = f"{piece.content.addend:+}" if piece.content.addend else ""
            yield f"\t.quad {names[piece.content.symbol]}{addend}"
        else:
            yield from _bytes(piece.content)
        end = piece.end
    if end < max(image.size, 1):
        yield f"\t.zero {max(image.size, 1) - end}"
    yield f"\t.size {symbol}, {image.size}"


def _section(op: llvm.GlobalOp, image: ext.Image, small: int) -> str:
    is_read_only = op.constant is not None and not image.symbols
    if op.section is not None:
        if not _SECTION_NAME.fullmatch(op.section.data):
            raise error_at(op, f"the section name {op.section.data!r} is not supported")
        return f'{op.section.data}, "{"a" if is_read_only else "aw"}"'
    if op.thread_local_ is not None:
        return '.tdata, "awT", @progbits' if image.pieces else '.tbss, "awT", @nobits'
    if 0 < image.size <= small:
        return '.sdata, "aw"'
    if not image.pieces:
        return ".bss"
    if op.constant is None:
        return ".data"
    return ".rodata" if is_read_only else '.data.rel.ro, "aw"'


def _bytes(data: bytes) -> Iterator[str]:
    is_text = _TEXT.fullmatch(data) is not None
    for start in range(0, len(data), _BYTES_PER_LINE):
        chunk = data[start : start + _BYTES_PER_LINE]
        if is_text or len(chunk) % 4:
            escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in chunk)
            yield f'\t.ascii "{"".join(escaped)}"'
        else:
            words = struct.unpack(f"<{len(chunk) // 4}i", chunk)
            yield f"\t.long {', '.join(map(str, words))}"
