"""What the runtime must know about a method's code: GC maps, handlers, inlined frames and lines.

`encode` turns a `CodeTable` into 32-bit words, which `native/stack.c` reads. An executable puts
them in read-only data, 4-aligned, and their address in the section `SECTION` as one `.long`.
The JIT hands them to `ld_register_code`.
"""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .abi import REGISTERS

SECTION = "lowerdeck_code"

Address = int | str
"""A number, or an assembler expression for one."""
Location = int | str
"""A stack slot as its offset from `rsp` in the method's body, or a register by name."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A position in the source. A `line` of -1 and an empty `file` mean unknown."""

    owner: str
    method: str
    file: str
    line: int
    bytecode_offset: int


@dataclass(frozen=True, slots=True)
class Handler:
    catches: Address
    """The class, or 0 for any."""
    target: Address


@dataclass(frozen=True, slots=True)
class Site:
    """A call, or an access that stands for its own null check.

    An access below address 4096 acts as a call of `ld_throw_null` that returns to one byte past
    the start of the faulting instruction.
    """

    return_address: Address
    frames: tuple[Frame, ...] = ()
    """Innermost first. Traces leave out the classes made for `invokedynamic`."""
    handlers: tuple[Handler, ...] = ()
    """Tried in order. Without a match, the exception leaves the method."""
    references: tuple[Location, ...] = ()
    """Those live after the call or in a handler; never an interior pointer. Outgoing arguments
    are the callee's concern."""


@dataclass(frozen=True, slots=True)
class SlotMask:
    """GC information that code keeps in its frame, as JET's does.

    Bit `i` of the bytes at `mask` is set while the slot at `first + 8 * i` holds a reference.
    """

    mask: int
    first: int
    count: int


@dataclass(frozen=True, slots=True)
class CodeTable:
    start: Address
    end: Address
    frame_size: int
    """The bytes from `rsp` in the body up to the return address."""
    sites: Sequence[Site]
    """In the order of their addresses."""
    masks: tuple[SlotMask, ...] = ()


def _location(location: Location) -> int:
    return location if isinstance(location, int) else 2 * REGISTERS.index(location) + 1


def encode(table: CodeTable) -> list[Address]:
    """The table's words. Lists are counted, shared, and named by the index of their first word."""
    words: list[Address] = [table.start, table.end, table.frame_size, 0, len(table.sites)]
    header = len(words)
    words += [0] * (4 * len(table.sites))
    lists: dict[tuple[Address, ...], int] = {}
    texts: dict[tuple[str, str, str], int] = {}

    def place(count: int, items: Iterable[Address]) -> int:
        key = (count, *items)
        if key not in lists:
            lists[key] = len(words)
            words.extend(key)
        return lists[key]

    def names(frame: Frame) -> int:
        key = (frame.owner, frame.method, frame.file)
        if key not in texts:
            texts[key] = len(words)
            data = "\0".join(key).encode(errors="surrogatepass")
            data += bytes(4 - len(data) % 4)
            words.extend(struct.unpack(f"<{len(data) // 4}I", data))
        return texts[key]

    empty = place(0, ())
    words[3] = place(len(table.masks), [w for m in table.masks for w in (m.mask, m.first, m.count)])
    for index, site in enumerate(table.sites):
        frames = [w for f in site.frames for w in (names(f), f.line + 1, f.bytecode_offset)]
        handlers = [w for h in site.handlers for w in (h.catches, h.target)]
        words[header + 4 * index : header + 4 * index + 4] = (
            site.return_address,
            place(len(site.frames), frames),
            place(len(site.handlers), handlers) if handlers else empty,
            place(len(site.references), map(_location, site.references)),
        )
    return words
