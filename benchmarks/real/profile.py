"""Where a workload's instructions go: by function, and by line of a disassembly."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lowerdeck.runtime.cache import cached
from lowerdeck.runtime.toolchain import toolchain
from lowerdeck.runtime.tools import find_tool

from .programs import Program, output_of
from .projects import INPUTS, Workload

_FUNCTION = re.compile(r"[0-9a-f]+ <(?P<name>[^.>][^>]*)>:")
_INSTRUCTION = re.compile(r" *(?P<address>[0-9a-f]+):\t(?P<text>.*)")
_BLOCK = re.compile(rb"^(\d+) (\d+) (\d+)$", re.MULTILINE)


@dataclass
class Instruction:
    function: str
    address: int
    text: str
    runs: int = 0


def profile(program: Program, workload: Workload) -> Counter[str]:
    """Instructions by function. It leaves the listing of those that ran beside the executable."""
    code = _disassembly(program)
    places = {instruction.address: place for place, instruction in enumerate(code)}
    qemu = find_tool([f"qemu-{program.tools.cpu}"], "qemu-user")
    report = program.run(workload, [qemu, "-plugin", str(_plugin())]).stderr
    totals = Counter[str]()
    for block in _BLOCK.finditer(report):
        address, length, runs = map(int, block.groups())
        if (first := places.get(address)) is None:
            totals["(shared libraries)"] += length * runs
            continue
        for instruction in code[first : first + length]:
            instruction.runs += runs
            totals[instruction.function] += runs
    lines = (
        f"{each.function} {each.address:x} {each.runs:>10}  {each.text}\n"
        for each in code
        if each.runs
    )
    program.executable.with_name(f"{workload.name}.listing").write_text("".join(lines))
    return totals


def _disassembly(program: Program) -> list[Instruction]:
    objdump = program.tools.binary_tool("objdump")
    listing = output_of([objdump, "-d", "--no-show-raw-insn", program.executable]).decode()
    code, function = list[Instruction](), ""
    for line in listing.splitlines():
        if found := _INSTRUCTION.match(line):
            code.append(Instruction(function, int(found["address"], 16), found["text"]))
        elif found := _FUNCTION.match(line):
            function = found["name"]
    return code


@cache
def _plugin() -> Path:
    source = INPUTS / "count_blocks.c"

    def build(folder: Path) -> None:
        toolchain().link([source], folder / "blocks.so", ["-O2", "-shared", "-fPIC"])

    return cached("count-blocks", [source.read_bytes()], build) / "blocks.so"
