"""AMDGPU's registers.

A tuple is named by its 32-bit words, as in `vgpr4_vgpr5`, and a half of a word as `vgpr4_hi16`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from ...diagnostics import Error

TARGET = "amdgcn"

BANK_SIZES = {"sgpr": 106, "vgpr": 1024, "agpr": 256, "ttmp": 16}

_PAIRS = {
    "vcc": ("vcc_lo", "vcc_hi"),
    "exec": ("exec_lo", "exec_hi"),
    "flat_scr": ("flat_scr_lo", "flat_scr_hi"),
    "xnack_mask": ("xnack_mask_lo", "xnack_mask_hi"),
}
_PAIR_NAMES: dict[tuple[str, ...], str] = {words: name for name, words in _PAIRS.items()}
_HALVES = ("lo16", "hi16")
_SUBREGISTER = re.compile(r"sub(\d{1,2})")
_WORD = re.compile(rf"(?:{'|'.join(BANK_SIZES)})\d+")


@lru_cache(maxsize=4096)
def words_of(register: str) -> tuple[str, ...]:
    """The 32-bit registers that a physical register covers, wholly or in part."""
    return _PAIRS.get(register) or tuple(_WORD.findall(register)) or (register,)


@lru_cache(maxsize=4096)
def halves_of(register: str) -> tuple[str, ...]:
    """The 16-bit registers that a physical register covers."""
    if register.endswith(_HALVES):
        return (register,)
    return tuple(f"{word}_{half}" for word in words_of(register) for half in _HALVES)


def tuple_of(words: Iterable[str]) -> str:
    """The register made of these consecutive words."""
    words = tuple(words)
    return _PAIR_NAMES.get(words) or "_".join(words)


@lru_cache(maxsize=1 << 14)
def subregister(register: str, index: str) -> str:
    """The part of a tuple that an index such as `sub1_sub2`, `sub1_hi16` or `lo16` picks."""
    if index.endswith(_HALVES):
        word, _, half = index.rpartition("_")
        return f"{subregister(register, word or 'sub0')}_{half}"
    words = words_of(register)
    return tuple_of(words[position] for position in subregister_words(index, len(words)))


def subregister_words(index: str, width: int) -> list[int]:
    """The positions of the words that an index picks from a tuple of `width`."""
    parts = [_SUBREGISTER.fullmatch(part) for part in index.split("_")]
    positions = [int(part[1]) if part else width for part in parts]
    if positions != list(range(positions[0], min(positions[-1] + 1, width))):
        raise Error(f"the subregister `{index}` of a {32 * width}-bit register is not supported")
    return positions


def is_in_bank(register: str, bank: str) -> bool:
    return register.startswith(bank)
