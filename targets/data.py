"""Globals in assembly. These directives mean the same on each of our CPUs."""

import re
import struct
from collections.abc import Iterator

from xdsl.dialects import llvm

from ..diagnostics.ir import error_at
from ..dialects import ext
from ..dialects.ext.pages import natural_alignment
from .sections import Sections
from .symbols import Spelling, binding_lines, linkage_of, visibility_lines

_BYTES_PER_LINE = 64
_TEXT = re.compile(rb"[\t\n\x20-\x7e]+\0?")


def defined_image(op: llvm.GlobalOp) -> ext.Image | None:
    """None if the variable is defined elsewhere."""
    kind = linkage_of(op)
    if kind == "appending":
        raise error_at(op, "appending linkage is not supported")
    return None if kind == "available_externally" else ext.image_of(op)


def global_lines(
    op: llvm.GlobalOp, image: ext.Image, names: Spelling, sections: Sections
) -> Iterator[str]:
    symbol, alignment = names[op.sym_name.data], ext.global_alignment(op)
    if linkage_of(op) == "common":
        if image.pieces or op.section is not None:
            raise error_at(op, "a common variable can have neither a value nor a section")
        if op.thread_local_ is None:
            yield from visibility_lines(op, symbol)
            yield f"\t.comm {symbol}, {max(image.size, 1)}, {alignment}"
            return
    if op.section is None:
        alignment = max(alignment, natural_alignment(image.size))
    alignment = max(alignment, sections.leading_alignment(op))
    yield f"\t{sections.directive(op)}"
    yield from binding_lines(op, symbol)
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
        elif isinstance(piece.content, ext.Repeat):
            yield from _repeated(piece.content)
        else:
            yield from _bytes(piece.content)
        end = piece.end
    # An empty variable gets an address of its own, unless it marks a place in a named section.
    size = max(image.size, 1) if op.section is None else image.size
    if end < size:
        yield f"\t.zero {size - end}"
    yield f"\t.size {symbol}, {image.size}"


def _repeated(repeat: ext.Repeat) -> list[str]:
    """`.fill` is much the quicker to assemble, but its value has at most four bytes."""
    if len(repeat.unit) > 4:
        return [f"\t.rept {repeat.count}", *_bytes(repeat.unit), "\t.endr"]
    value = int.from_bytes(repeat.unit, "little")
    return [f"\t.fill {repeat.count}, {len(repeat.unit)}, {value}"]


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
