"""Reducing MIR, as text: what we do not interpret stays as llc wrote it."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from ...diagnostics import Error
from ...dialects.llvm_syntax.outline import Entity
from ...frontends.mir import likely_target
from ...frontends.mir.outline import FunctionText, Outline
from ...runtime.tools import find_tool
from .listing import CODE, Listing, in_each_body, instructions_of, rewording
from .ll import module_reductions
from .mir_body import MachineBlock, MachineBody
from .program import Checker, Format, Reduction

_TRIPLE = re.compile(r'^\s*target\s+triple\s*=\s*"([^"]+)"', re.M)
_TARGET_FLAG = re.compile(r"(?<!\S)--?(mtriple|march|mcpu|mattr|target-abi)[= ]['\"]?([\w+,.-]+)")
_QUOTED = r'(?:"[^"]*"|[\w.$-]+)'
_FROM_IR = re.compile(
    rf" (?:from|into|on) (?:%ir\.{_QUOTED}|`[^`]*`)(?: [+-] \d+)?"
    r"|, !(?:tbaa|alias\.scope|noalias|range|noalias\.addrspace) !\d+"
    r"|,? (?:debug-location|pcsections|heap-alloc-marker|mmra) (?:!\d+|!DILocation\([^()]*\))"
    r"|,? debug-instr-number \d+"
)
_SLOT_NAME = re.compile(r"(%stack\.\d+)\.[\w.$-]*")
_SLOT_FROM_IR = re.compile(r"\b(name|debug-info-\w+): *(?:'[^']*'|[^,}\s]+)")
_IR_BLOCK = re.compile(rf"^\.[\w.$-]*|(?:ir-block-address-taken )?%ir-block\.{_QUOTED}(?:, )?")
_ITEM = re.compile(r"^(?=  - |- )", re.M)
_NAMED_BY_OPERANDS = {
    "stack": "%stack.",
    "fixedStack": "%fixed-stack.",
    "constants": "%const.",
    "jumpTable": "%jump-table.",
}
_LISTS = {"registers": "%", **_NAMED_BY_OPERANDS}
_ALWAYS_KEPT = ("name", "tracksRegLiveness")
"""Without the second, the verifier would check less."""


class MIRProgram(Listing):
    def __init__(self, target: str, text: str) -> None:
        self.target = target
        self.outline = Outline.of(text)

    @cached_property
    def _bodies(self) -> dict[FunctionText, MachineBody]:
        return {each: MachineBody(each.text, self.target) for each in self.outline.functions}

    def bodies(self) -> list[MachineBody]:
        return [self._bodies[each] for each in self.outline.functions]

    @property
    def entities(self) -> list[Entity]:
        return self.outline.ir or []

    @entities.setter
    def entities(self, entities: list[Entity]) -> None:
        self.outline.ir = entities

    def text(self) -> str:
        edited = zip(self.outline.functions, self.bodies(), strict=True)
        self.outline.keep([FunctionText(b.text()) if b.is_edited else f for f, b in edited])
        return self.outline.text()

    def remove_functions(self, functions: Sequence[FunctionText]) -> None:
        gone = set(functions)
        self.outline.functions = [each for each in self.outline.functions if each not in gone]

    def remove_ir_bodies(self, functions: Sequence[FunctionText]) -> None:
        """llc wants a definition for each machine function, but an empty one will do."""
        names = {f"@{function.name}" for function in functions}
        self.entities = [_emptied(each) if each.name in names else each for each in self.entities]
        for function in functions:
            _detach_from_ir(self._bodies[function])

    def remove_preamble(self, parts: Sequence[str]) -> None:
        self.outline.preamble = ""


def _emptied(function: Entity) -> Entity:
    header = function.text[: function.parameters.stop]
    groups = re.findall(r" #\d+", function.text[function.parameters.stop :].partition("\n")[0])
    return replace(function, text=f"{header}){''.join(groups)} {{\n  unreachable\n}}")


def _detach_from_ir(body: MachineBody) -> None:
    for block in body.blocks:
        assert isinstance(block, MachineBlock)
        block.title = _IR_BLOCK.sub("", block.title).replace("()", "").rstrip()
    for instruction in instructions_of(body):
        instruction.text = _SLOT_NAME.sub(r"\1", _FROM_IR.sub("", instruction.text))
        instruction.is_removed = instruction.text.startswith("DBG_")
    for key in {"stack", "fixedStack", "frameInfo"} & {*body.keys}:
        body.keys[key] = _SLOT_NAME.sub(r"\1", _SLOT_FROM_IR.sub(r"\1: ''", body.keys[key]))
    body.finish()


def _unused_entries(body: MachineBody, key: str) -> list[str]:
    elsewhere = body.text().replace(body.keys[key].rstrip(), "")
    used = set(re.findall(rf"{re.escape(_LISTS[key])}(\d+)", elsewhere))
    numbered = ((re.search(r"\bid: *(\d+)", item), item) for item in _ITEM.split(body.keys[key]))
    return [item for number, item in numbered if number and number[1] not in used]


def _lists_with_unused_entries(body: MachineBody) -> list[str]:
    return [key for key in _LISTS if key in body.keys and _unused_entries(body, key)]


def _remove_unused_entries(body: MachineBody, keys: Sequence[str]) -> None:
    for key in keys:
        unused = set(_unused_entries(body, key))
        body.keys[key] = "".join(each for each in _ITEM.split(body.keys[key]) if each not in unused)


def _optional_keys(body: MachineBody) -> list[str]:
    code = " ".join(each.text for each in instructions_of(body))
    referred_to = [key for key, start in _NAMED_BY_OPERANDS.items() if start in code]
    return [key for key in body.keys if key not in (*_ALWAYS_KEPT, *referred_to)]


def _remove_keys(body: MachineBody, keys: Sequence[str]) -> None:
    for key in keys:
        del body.keys[key]


class _LiveIn(NamedTuple):
    block: MachineBlock
    register: str


def _live_ins(body: MachineBody) -> list[_LiveIn]:
    """Those that their block does not name."""
    unnamed: list[_LiveIn] = []
    for block in (block for block in body.blocks if isinstance(block, MachineBlock)):
        named = re.findall(r"\$\w+", " ".join(each.text for each in block.instructions))
        unnamed += (_LiveIn(block, each) for each in block.live_ins if each not in named)
    return unnamed


def _remove_live_ins(body: MachineBody, live_ins: Sequence[_LiveIn]) -> None:
    for block, register in live_ins:
        block.live_ins.remove(register)


def _without_arguments(text: str) -> str:
    """A call or a return reads its arguments as implicit registers."""
    if not re.search(r"CALL|RET|TAIL|^BL|ENDPGM", text):
        return text
    return re.sub(r",? implicit (?:killed |undef |renamable )*\$(?!(?:x2|r?s?sp)\b)\w+", "", text)


_REDUCTIONS = (
    Reduction("embedded IR", lambda p: p.outline.functions, MIRProgram.remove_ir_bodies),
    *CODE,
    rewording("arguments", _without_arguments),
    rewording("memory operands", partial(re.sub, r" :: \(.*\)", "")),
    in_each_body("live-ins", _live_ins, _remove_live_ins),
    in_each_body("unused entries", _lists_with_unused_entries, _remove_unused_entries),
    in_each_body("properties", _optional_keys, _remove_keys),
    *module_reductions(),
    Reduction("comments", lambda p: [p.outline.preamble], MIRProgram.remove_preamble),
)


def _verify_with_llc(command: Sequence[str], text: str) -> None:
    data = text.encode(errors="surrogateescape")
    if subprocess.run(command, input=data, capture_output=True).returncode:
        raise Error("llc does not accept this")


def mir_format(text: str, test_command: str, reader: Checker) -> Format:
    """A `RUN` line or the user's command may say what the file does not, such as the CPU."""
    first_run = re.search(r"^#.*\bRUN:.*", text, re.M)
    flags = dict(_TARGET_FLAG.findall(f"{first_run[0] if first_run else ''} {test_command}"))
    stated = _TRIPLE.search(text)
    triple = flags.get("mtriple") or flags.get("march") or (stated and stated[1])
    if not triple:
        triple = flags["mtriple"] = likely_target(text)
    checkers = [reader]
    with suppress(Error):
        llc = [find_tool(("llc-22", "llc"), "llvm-22"), "-x=mir", "-run-pass=none"]
        llc += ["-verify-machineinstrs", "-disable-symbolication", "-o=/dev/null"]
        llc += [f"-{name}={value}" for name, value in flags.items()]
        checkers.insert(0, Checker(partial(_verify_with_llc, llc)))
    functions = Reduction("functions", lambda p: p.outline.functions, MIRProgram.remove_functions)
    return Format(partial(MIRProgram, triple.partition("-")[0]), checkers, functions, _REDUCTIONS)
