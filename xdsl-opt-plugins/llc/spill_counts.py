"""The counts of spilled registers in AMDGPU's kernel metadata.

llc counts a spill as it lowers it, so a resumed run misses those from before the cut. We count
them, and add the numbers to those in llc's output.
"""

from __future__ import annotations

import re
import struct
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ...runtime.tools import find_tool, run_tool

_LANE_WRITE = " SI_SPILL_S32_TO_VGPR "
_ENTRY = re.compile(r"\n  isEntryFunction: +true")
_IN_TEXT = re.compile(rb"^(    \.([sv])gpr_spill_count: )(\d+)$", re.M)
_IN_MESSAGE_PACK = re.compile(rb"(\xb1\.([sv])gpr_spill_count)([\0-\x7f])")
_NOTE_HEADER = struct.Struct("<III8s")


def is_kernel(function: str) -> bool:
    return bool(_ENTRY.search(function))


def count_spills(mir: str) -> list[Counter[bytes]]:
    """For each kernel, the SGPRs (`s`) that it keeps in lanes. The prologue lowers other spills."""
    kernels = filter(is_kernel, mir.split("\n---\n"))
    return [Counter({b"s": kernel.count(_LANE_WRITE)}) for kernel in kernels]


def stated_spills(assembly: bytes) -> list[Counter[bytes]]:
    """Also of vector registers (`v`), from llc's output: for a cut after the prologue."""
    stated = [(bank, int(count)) for _, bank, count in _IN_TEXT.findall(assembly)]
    return [Counter(dict(stated[index : index + 2])) for index in range(0, len(stated), 2)]


def with_spill_counts(output: bytes, counts: Sequence[Counter[bytes]]) -> bytes:
    """llc's assembly or object, with `counts` added to those that it has."""
    if not any(each.total() for each in counts):
        return output
    remaining = {bank: iter([each[bank] for each in counts]) for bank in (b"s", b"v")}

    def in_text(match: re.Match[bytes]) -> bytes:
        return b"%s%d" % (match[1], int(match[3]) + next(remaining[match[2]], 0))

    def in_message_pack(match: re.Match[bytes]) -> bytes:
        total = match[3][0] + next(remaining[match[2]], 0)
        return match[1] + b"\xce" + total.to_bytes(4, "big")

    if not output.startswith(b"\x7fELF"):
        return _IN_TEXT.sub(in_text, output)
    if b"amdhsa.kernels" not in output:
        return output
    objcopy = find_tool(("llvm-objcopy-22", "llvm-objcopy"), "llvm-22")
    with TemporaryDirectory() as folder:
        section = Path(folder, "note")
        run_tool([objcopy, f"--dump-section=.note={section}", "-", "-"], output)
        note = section.read_bytes()
        name_size, size, kind, name = _NOTE_HEADER.unpack_from(note)
        metadata = _IN_MESSAGE_PACK.sub(in_message_pack, note[_NOTE_HEADER.size :][:size])
        header = _NOTE_HEADER.pack(name_size, len(metadata), kind, name)
        section.write_bytes(header + metadata + bytes(-len(metadata) % 4))
        return run_tool([objcopy, f"--update-section=.note={section}", "-", "-"], output)
