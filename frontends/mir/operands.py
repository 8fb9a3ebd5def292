"""The text of one MIR operand."""

from __future__ import annotations

import re
from functools import lru_cache

from ...dialects.mach import BlockRef, Clobbers, Entry, Opaque, Reg, Slot, Symbol
from ...dialects.mach.fields import FLAG_WORDS


class Malformed(Exception):
    """What is wrong with a line, and the piece of it to point at."""

    def __init__(self, cause: str, piece: str = "") -> None:
        self.cause = cause
        self.piece = piece


_FLAGS = {word.replace("_", "-"): bits for word, bits in FLAG_WORDS.items()}
_NUMBER = r"\d{1,9}"
_QUOTED = r'"[^"]*"'
_OFFSET = r"(?:\s*(?P<sign>[+-])\s*(?P<offset>\d{1,20}))?"
_TARGET_FLAGS = r"(?:target-flags\((?P<modifier>[^()]+)\)\s*)?"

_REGISTER = re.compile(
    rf"(?P<flags>(?:(?:{'|'.join(_FLAGS)})\s+)*)"
    rf"(?:\$(?P<physical>\w+)|%(?P<virtual>{_NUMBER}|[A-Za-z_][\w$-]*)|_)"
    rf"(?:\.(?P<sub>\w+))?(?:\s*:\s*(?P<reg_class>\w+))?"
    rf"\s*(?:\(tied-def\s+(?P<tied>{_NUMBER})\)|(?P<type>\([^()]+\)))?",
    re.ASCII,
)
_INTEGER = re.compile(r"-?\d{1,20}", re.ASCII)
_BLOCK = re.compile(rf"%bb\.({_NUMBER})(?:\.[\w.$-]+)?", re.ASCII)
_SLOT = re.compile(rf"%(?P<fixed>fixed-)?stack\.(?P<index>{_NUMBER})(?:\.[\w.$-]*)?{_OFFSET}")
_SYMBOL = re.compile(
    rf'{_TARGET_FLAGS}@(?:(?P<bare>[A-Za-z_.$-][\w.$-]*)|"(?P<quoted>[^"\\]+)"){_OFFSET}', re.ASCII
)
_MASK = re.compile(r"csr|(?:csr|amdgpu)_\w+|CustomRegMask\(.*\)")
_OPAQUE = re.compile(
    rf"{_TARGET_FLAGS}(?:"
    rf"(?:[@&](?:[\w.$-]+|{_QUOTED})|%(?:const|jump-table)\.\d+|<mcsymbol .*>"
    rf"|(?:blockaddress|target-index)\(.*\)){_OFFSET}"
    r"|%subreg\.\w+|-?\d+|%bb\.\d+|\.\w+|!\d+|!\w*[({].*[)}]"
    r"|(?:intrinsic|intpred|floatpred|shufflemask|liveout|dbg-instr-ref|lanemask)\(.*\)"
    r"|(?:[isp]\d+|half|bfloat|float|double|fp128|x86_fp80|ppc_fp128) [\w.+-]+)"
)
_SPECIAL = re.compile(r"""[(\[{<"`]""")
_STRUCTURE = re.compile(rf"{_QUOTED}|`[^`]*`|[][(){{}}<>,\"`]")


def split_list(text: str) -> list[str]:
    """The items between the commas that stand outside brackets and quotes."""
    if not _SPECIAL.search(text):
        return [item.strip() for item in text.split(",")] if text.strip() else []
    items: list[str] = []
    depth = start = 0
    for match in _STRUCTURE.finditer(text):
        token = match[0]
        if token in ('"', "`"):
            raise Malformed("this quotation is not closed", text[match.start() :])
        if token == "," and depth == 0:
            items.append(text[start : match.start()].strip())
            start = match.end()
        elif len(token) == 1:
            depth += (token in "([{<") - (token in ")]}>")
    if depth:
        raise Malformed("the brackets here do not match", text[start:].strip())
    return [*items, text[start:].strip()]


def _offset(match: re.Match[str]) -> int:
    return int(match["sign"] + match["offset"]) if match["sign"] else 0


def _register(match: re.Match[str]) -> Reg | None:
    flags = 0
    for word in match["flags"].split():
        flags |= _FLAGS[word]
    tied = int(match["tied"]) if match["tied"] else None
    if (virtual := match["virtual"]) is None:
        name = match["physical"] or "noreg"
        return None if name == "noreg" and not flags else Reg(name, flags, None, match["sub"], tied)
    reg_class = (match["reg_class"] or "") + (match["type"] or "") or None
    name = int(virtual) if virtual.isdigit() else f"%{virtual}"
    return Reg(name, flags, reg_class, match["sub"], tied)


@lru_cache(maxsize=1 << 14)
def parse_operand(text: str) -> Entry:
    """A virtual register comes back as a `Reg`; one with a name keeps its `%` until numbered."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if match := _BLOCK.fullmatch(text):
        return BlockRef(int(match[1]))
    if match := _SLOT.fullmatch(text):
        return Slot(int(match["index"]), _offset(match), bool(match["fixed"]))
    if match := _SYMBOL.fullmatch(text):
        return Symbol(match["bare"] or match["quoted"], _offset(match), match["modifier"])
    if _MASK.fullmatch(text):
        return Clobbers(text)
    if _OPAQUE.fullmatch(text):
        return Opaque(text)
    if match := _REGISTER.fullmatch(text):
        return _register(match)
    raise Malformed(f"'{text}' is no machine operand" if text else "an operand is missing", text)
