"""Inline assembly: straight lines of instructions whose operands are `$N`, numbers or `vcc`."""

from __future__ import annotations

import re
from dataclasses import replace

from ....dialects.mach import Description, Entry, Opaque, Reg
from ..instruction import Instruction, Step, decode, decodes, description_of, unknown_opcode
from ..semantics.formats import FLOATS
from ..values import Fault, lacking
from ..wave import Wave

_RENAMED = (
    (r"_(e32|e64)$", ""),
    (r"^v_(add|sub|subrev)_nc_u32", r"v_\1_u32"),
    (r"_num_f", "_f"),
    (r"^ds_load", "ds_read"),
    (r"^ds_store", "ds_write"),
    (r"^((?:global|flat)_(?:load|store))_b32", r"\1_dword"),
    (r"^((?:global|flat)_(?:load|store))_b64", r"\1_dwordx2"),
    (r"^((?:global|flat)_(?:load|store))_b128", r"\1_dwordx4"),
    (r"^(v_mfma_\w+x\d+)_(f16|f32|f64)$", r"\1\2"),
)
"""From the mnemonics of later GPUs to those on which LLVM bases its opcodes."""
_WRITTEN = re.compile(r"[vs]dst|src[012]|imm|simm16|addr|data[01]|v(addr|data)")
"""The operands that a line lists. The others are 0, unless it names them as in `offset:8`."""
_WITHOUT_EFFECT = re.compile(r"s_(nop|wait\w+|delay_alu|setprio|clause)\b.*|")
_REGISTER = re.compile(r"([vsa])(?:(\d{1,4})|\[(\d{1,4}):(\d{1,4})\])")
_PACKED_DEFAULT = 8


def _number_of(entry: Entry) -> int:
    """LLVM prints a comment after each of the numbers that describe operands."""
    text = entry.text if isinstance(entry, Opaque) else str(entry)
    if (found := re.match(r"-?\d+", text)) is None:
        raise Fault("has operands that the interpreter cannot read")
    return int(found[0])


def _arguments(instruction: Instruction) -> list[Entry]:
    """What `$0`, `$1` and so on stand for. Each has a flag word that counts its fields."""
    entries, arguments, at = instruction.op.form.data, [], 2
    while at + 1 < len(entries) and not isinstance(entries[at], Reg):
        if isinstance(entry := entries[at], Opaque) and entry.text.startswith("!"):
            break
        arguments.append(entries[at + 1])
        at += 1 + (_number_of(entry) >> 3 & 0x1FFF)
    return arguments


def _entry(word: str, mnemonic: str, arguments: list[Entry]) -> Entry:
    if (found := re.fullmatch(r"\$\{?(\d{1,4})\}?", word)) and int(found[1]) < len(arguments):
        return arguments[int(found[1])]
    if re.fullmatch(r"(vcc|exec)(_lo|_hi)?|m0", word):
        return Reg(word)
    if found := _REGISTER.fullmatch(word):
        first, last = int(found[2] or found[3]), int(found[2] or found[4])
        return Reg("_".join(f"{found[1]}gpr{n}" for n in range(first, max(first, last) + 1)))
    if re.fullmatch(r"-?(0|[1-9]\d{0,19}|0x[\da-f]{1,16})", word):
        return int(word, 0)
    if re.fullmatch(r"-?\d+\.\d+", word):
        return FLOATS.get(mnemonic.rpartition("_")[2], FLOATS["f32"]).encode([float(word)])[0]
    raise lacking(f"the operand `{word}`")


def _description(mnemonic: str, has_scalar_base: bool) -> Description:
    for old, new in _RENAMED:
        mnemonic = re.sub(old, new, mnemonic)
    name = mnemonic.upper() + ("_SADDR" if has_scalar_base else "")
    for suffix in ("_e64", "", "_e32"):
        if described := description_of(name + suffix):
            return described
    raise unknown_opcode()


def _assembled(instruction: Instruction, line: str, arguments: list[Entry]) -> Instruction:
    mnemonic, *words = re.split(r"[\s,]+", line)
    options = dict(word.split(":") for word in words if re.fullmatch(r"[a-z]+\d?:[^:]+", word))
    listed = [word for word in words if word != "off" and word.partition(":")[0] not in options]
    has_scalar_base = mnemonic.startswith("global_") and "off" not in words
    described = _description(mnemonic, has_scalar_base)
    operands = {name: described.operands[at] for name, at in described.positions.items()}
    names = [name for name in operands if _WRITTEN.fullmatch(name)]
    if has_scalar_base:
        names.append("saddr")
    is_packed = "op_sel_hi" in operands and "mix" not in mnemonic
    fields: dict[str, Entry] = {
        name: _PACKED_DEFAULT if is_packed and name.endswith("_modifiers") else 0
        for name in operands
    }
    if len(listed) < len(names):  # A tied operand is not written again.
        names = [name for name in names if operands[name].tied_to is None]
    if len(listed) != len(names) or not all(each.startswith("offset") for each in options):
        raise lacking("a form of operands")
    for name, word in (*zip(names, listed, strict=True), *options.items()):
        fields[name] = _entry(word, mnemonic, arguments)
    for name, operand in operands.items():
        if operand.tied_to is not None and name not in names:
            fields[name] = list(fields.values())[operand.tied_to]
    return replace(instruction, opcode=described.name, explicit=[*fields.values()], fields=fields)


def _text(entry: Entry) -> str:
    """Of a field such as `&"s_nop 0\\0A"`."""
    quoted = entry.text if isinstance(entry, Opaque) else ""
    text = quoted.removeprefix("&").removeprefix('"').removesuffix('"')
    return re.sub(r"\\([\dA-Fa-f]{2})", lambda code: chr(int(code[1], 16)), text)


@decodes("INLINEASM")
def _inline_assembly(instruction: Instruction) -> Step:
    arguments, steps = _arguments(instruction), []
    for line in _text(instruction.entry(0)).lower().splitlines():
        line = re.split(";|//", line)[0].strip()
        if not _WITHOUT_EFFECT.fullmatch(line):
            try:
                steps.append(decode(_assembled(instruction, line, arguments)))
            except Fault as fault:
                raise Fault(f"cannot run `{line}`: it {fault.cause}") from None

    def step(wave: Wave) -> None:
        for each in steps:
            each(wave)

    return step
