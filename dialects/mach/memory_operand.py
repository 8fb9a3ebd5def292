"""What MIR says of an access after an instruction's `::`."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class BaseKind(Enum):
    """What an access is relative to."""

    UNKNOWN = "unknown"
    VALUE = "%ir."
    """A pointer of the embedded IR."""
    GLOBAL = "@"
    SLOT = "%stack."
    FIXED_SLOT = "%fixed-stack."
    ARGUMENTS = "stack"
    """The stack pointer, above which a callee's arguments lie."""
    CONSTANTS = "constants"
    """The constant pool, a jump table or the GOT, none of which changes."""


class MemoryOperand(NamedTuple):
    """One access. Text that is not understood gives these defaults, which promise nothing."""

    loads: bool = True
    stores: bool = True
    size: int | None = None
    """In bytes."""
    base_kind: BaseKind = BaseKind.UNKNOWN
    base: str = ""
    """The value's or global's name, the slot's number, or which table of constants."""
    offset: int = 0
    alignment: int = 1
    address_space: int = 0
    is_volatile: bool = True
    ordering: str | None = None
    """Of an atomic access, such as `acquire`."""
    is_invariant: bool = False
    is_dereferenceable: bool = False
    tbaa: str | None = None
    """This and the next three name metadata, as `!5` does."""
    alias_scope: str | None = None
    noalias: str | None = None
    range: str | None = None

    @property
    def is_ordered(self) -> bool:
        return self.is_volatile or self.ordering is not None


_NAME = r'(?:[\w.$-]+|"[^"]*")'
_ORDERING = "unordered|monotonic|acquire|release|acq_rel|seq_cst"
_ACCESS = (
    r'(?P<flags>(?:(?:volatile|non-temporal|dereferenceable|invariant|"[^"]*")\s+)*)'
    r"(?P<direction>load store|load|store)\s+"
    r'(?:syncscope\("[^"]*"\)\s+)?'
    rf"(?:(?P<ordering>{_ORDERING})\s+(?:(?:{_ORDERING})\s+)?)?"
    r"(?:\((?P<type>[^()]+)\)|(?P<bytes>\d{1,18})|unknown-size)"
    r"(?:\s+(?:from|into|on)\s+(?P<base>"
    rf'(?:%ir\.|@){_NAME}|`[^`]*`|custom "[^"]*"|call-entry [@&]{_NAME}|[%\w.$-]+)'
    r"(?:\s+(?P<sign>[+-])\s+(?P<offset>\d{1,20}))?)?"
    r"(?P<rest>,.*)?"
)
_TYPE = r"(?:<(?P<count>\d{1,9}) x )?(?P<kind>[sp])(?P<number>\d{1,9})>?"
_CLAUSE = r",\s*(align|addrspace|!tbaa|!alias\.scope|!noalias|!range)\s+(!?\d{1,18})\b"
_POINTER_BITS = {"amdgcn": {2: 32, 3: 32, 5: 32, 6: 32, 7: 160, 8: 128, 9: 192}, "riscv32": {0: 32}}
"""By target and address space, where a pointer has not 64."""


def _size(type_: str, target: str | None) -> int | None:
    if (match := re.fullmatch(_TYPE, type_)) is None:
        return None  # A scalable vector.
    bits = int(match["number"])
    if match["kind"] == "p":
        bits = _POINTER_BITS.get(target or "", {}).get(bits, 64)
    return (bits * int(match["count"] or 1) + 7) // 8


def _base(text: str) -> tuple[BaseKind, str]:
    if text in ("constant-pool", "jump-table", "got"):
        return BaseKind.CONSTANTS, text
    if text == "stack":
        return BaseKind.ARGUMENTS, ""
    for kind in (BaseKind.VALUE, BaseKind.GLOBAL):
        if text.startswith(kind.value):
            return kind, text.removeprefix(kind.value)
    for kind in (BaseKind.SLOT, BaseKind.FIXED_SLOT):
        if text.startswith(kind.value):
            return kind, text.removeprefix(kind.value).partition(".")[0]
    # A constant expression names one address wherever it stands, as a value does.
    return (BaseKind.VALUE, text) if text.startswith("`") else (BaseKind.UNKNOWN, "")


@lru_cache(maxsize=1 << 14)
def parse_memory_operand(text: str, target: str | None = None) -> MemoryOperand:
    if (match := re.fullmatch(_ACCESS, text.strip())) is None:
        return MemoryOperand()
    flags = match["flags"].split()
    clauses = dict(re.findall(_CLAUSE, match["rest"] or ""))
    size = int(match["bytes"]) if match["bytes"] else _size(match["type"] or "", target)
    base_kind, base = _base(match["base"] or "")
    numbers = {key: int(value) for key, value in clauses.items() if value.isdecimal()}
    return MemoryOperand(
        loads="load" in match["direction"],
        stores="store" in match["direction"],
        size=size,
        base_kind=base_kind,
        base=base,
        offset=int(match["sign"] + match["offset"]) if match["sign"] else 0,
        alignment=numbers.get("align", size & -size if size else 1),
        address_space=numbers.get("addrspace", 0),
        is_volatile="volatile" in flags,
        ordering=match["ordering"],
        is_invariant="invariant" in flags,
        is_dereferenceable="dereferenceable" in flags,
        tbaa=clauses.get("!tbaa"),
        alias_scope=clauses.get("!alias.scope"),
        noalias=clauses.get("!noalias"),
        range=clauses.get("!range"),
    )
