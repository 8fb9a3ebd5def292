"""Tells the second run of llc, in terms that MIR has, what only the first run knew."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr

from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import FuncOp, Instr, Reg, mir_yaml
from ...dialects.mach.mir import EMBEDDED_IR
from ...targets.mir.body import quoted
from .splits import NO_SEXTW_REMOVAL


@dataclass
class Gap:
    """A module between the two runs of llc, after our passes."""

    module: ModuleOp
    resume_flags: list[str]
    straight_assembly: Callable[[], str]
    """What llc writes by itself. It costs a run, so ask only when the IR gives cause."""

    @property
    def functions(self) -> list[FuncOp]:
        return [each for each in mach.functions(self.module) if each.body.first_block is not None]

    @property
    def is_riscv(self) -> bool:
        return any(each.target.data.startswith("riscv") for each in self.functions)

    @property
    def ir(self) -> str:
        text = self.module.attributes.get(EMBEDDED_IR)
        return text.data if isinstance(text, StringAttr) else ""

    @ir.setter
    def ir(self, text: str) -> None:
        self.module.attributes[EMBEDDED_IR] = StringAttr(text)


def _named(function: FuncOp, opcode: str) -> Iterator[Instr]:
    return (op for op in function.instructions() if op.mir_name == opcode)


def _unused_object(objects: list[dict[str, Any]], size: int, alignment: int) -> dict[str, int]:
    number = max(int(each["id"]) for each in objects) + 1
    return {"id": number, "size": size, "alignment": alignment}


def remove_known_extensions(gap: Gap) -> None:
    """LLVM's removal of `sext.w` no longer knows which arguments and results are extended.

    The reader has worked that out again, so our copy of LLVM's rules goes first.
    """
    if NO_SEXTW_REMOVAL not in gap.resume_flags and gap.is_riscv:
        from ...transforms.sextw.sextw_removal import SextWRemovalPass

        SextWRemovalPass(classic=True).apply(Context(), gap.module)


_WITHIN_REACH = 1024
"""RISC-V reaches all of a smaller frame from the stack pointer, and so needs no base register."""


def keep_local_layout(gap: Gap) -> None:
    """Make llc place the local variables as it had planned to.

    The plan puts arrays next to the stack protector, and code may already reach one variable from
    the address of another. A resumed llc forgets it and places the objects in the order of their
    list, which gives the same distances if it starts at the same alignment.
    """
    for function in gap.functions:
        objects = mir_yaml.records(function, "stack")
        planned = [each for each in objects if "local-offset" in each]
        if len(planned) < 2:
            continue
        others = [each for each in objects if "local-offset" not in each]
        planned.sort(key=lambda each: abs(int(each["local-offset"])))
        alignment = max(int(each["alignment"]) for each in planned)
        if int(planned[0]["alignment"]) < alignment:
            if function.target.data == "amdgcn":  # Its stack grows upwards.
                planned[0]["alignment"] = alignment
            elif int(mir_yaml.read(function, "frameInfo", "localFrameSize")) >= _WITHIN_REACH:
                planned.insert(0, _unused_object(objects, 1, alignment))
                # The protector follows in its turn; llc would put it first.
                mir_yaml.write(function, "frameInfo", "stackProtector", value="")
        mir_yaml.write(function, "stack", value=planned + others)


_PROBE = (Reg("x0"), Reg("x2"), 0)
_PROBE_SIZE = re.compile(r'"stack-probe-size"(?:=|, i32 )"?(\d+)')
_PAGE = 4096


def probe_dynamic_frames(gap: Gap) -> None:
    """Touch the end of the fixed frame, from which the loop of a probed `alloca` counts its pages.

    llc would in the prologue. We do right after it, when only saved registers are live in the
    frame; an unused object keeps those away from its end.
    """
    probe_size = min([_PAGE, *map(int, _PROBE_SIZE.findall(gap.ir))])
    for function in gap.functions:
        objects = mir_yaml.records(function, "stack")
        if not any(each.get("type") == "variable-sized" for each in objects):
            continue
        probe = next((op for op in _named(function, "SD") if op.form.data == _PROBE), None)
        if probe is None:
            continue
        openings = [*_named(function, "ADJCALLSTACKDOWN")]
        if any(isinstance(size := op.fields[0], int) and size >= probe_size for op in openings):
            cause = "MIR loses the stack probe for a page of arguments beside a dynamic `alloca`"
            raise error_at(function, cause)
        # No instruction is scheduled across a call frame's ends, so no spill precedes the probe.
        opening, closing = openings[0].clone(), next(_named(function, "ADJCALLSTACKUP")).clone()
        opening.set_field(0, 0)
        closing.set_field(0, 0)
        first = next(function.instructions())
        function.body.blocks[0].insert_ops_before([opening, probe.clone(), closing], first)
        mir_yaml.write(function, "stack", value=[*objects, _unused_object(objects, 8, 8)])


_TITLE = re.compile(r'(?:\.(?P<name>[\w.$-]+))?\s*\((?P<block>%ir-block\.(?:"[^"]*"|[\w.$-]+))?')


def label_asm_goto_targets(gap: Gap) -> None:
    """Name each target by the address of its IR block, for which llc always writes a label."""
    for function in gap.functions:
        jumps = [*_named(function, "INLINEASM_BR")]
        labels = map(mach.label_of, function.body.blocks if jumps else ())
        by_number = {label.info.number: label for label in labels if label}
        name = function.sym_name.data
        for op in jumps:
            for position, entry in enumerate(op.form.data):
                if isinstance(entry, mach.BlockRef):
                    block = _take_address(by_number[entry.number])
                    op.set_field(position, mach.Opaque(f"blockaddress(@{quoted(name)}, {block})"))


def _take_address(label: mach.LabelOp) -> str:
    """Mark a block as having its address taken, and give its name in the IR."""
    title = label.info.title
    match = _TITLE.match(title)
    if match is None or not (match["name"] or match["block"]):
        raise error_at(label, "MIR loses the label of this target of `asm goto`")
    block = match["block"] or f"%ir-block.{quoted(match['name'])}"
    if "ir-block-address-taken" not in title:
        label.update(title=f"{title.removesuffix(')')}, ir-block-address-taken {block})")
    return block


def keep_calls_apart(gap: Gap) -> None:
    """llc cannot read `nomerge`, with which sanitizers keep each report's place. So merge none."""
    marked = [op for each in gap.functions for op in each.instructions() if "nomerge" in op.flags]
    for op in marked:
        op.set_words("flags", [flag for flag in op.flags if flag != "nomerge"])
    if marked:
        gap.resume_flags.append("-enable-tail-merge=false")


def drop_relaxations(gap: Gap) -> None:
    """llc cannot read `mmra`. It only weakens a fence or an access, so without it all holds."""
    for function in gap.functions:
        for op in function.instructions():
            if notes := op.words("notes"):
                op.set_words("notes", [note for note in notes if not note.startswith("mmra ")])


_MAY_USE_VECTORS = re.compile(r"^(?:define|%.* = type) .*(?:<\d+ x |<vscale |riscv[_.]v)", re.M)
_VARIANT_CC = re.compile(r"^\t\.variant_cc\t(.*)", re.M)


def mark_vector_conventions(gap: Gap) -> None:
    """Without the mark, lazy binding overwrites a function's vector arguments."""
    if gap.is_riscv and _MAY_USE_VECTORS.search(gap.ir):
        # llc leaves the name bare, even one that an assembler needs in quotes.
        names = _VARIANT_CC.findall(gap.straight_assembly())
        escaped = (re.sub(r'["\\]', r"\\\g<0>", name) for name in names)
        directives = (f'.variant_cc "{name}"' for name in escaped)
        gap.ir += "".join(f"\nmodule asm {quoted(each)}\n" for each in directives)


_EXTERNAL_LDS = re.compile(r"^@.* = external .*addrspace\(3\) ", re.M)
_KERNEL_METADATA = re.compile(r"^  - \.", re.M)


def declare_dynamic_lds(gap: Gap) -> None:
    """llc gives a kernel `hidden_dynamic_lds_size` if it finds a variable named after it."""
    if not _EXTERNAL_LDS.search(gap.ir):
        return
    metadata = gap.straight_assembly().partition("\namdhsa.kernels:")[2]
    kernels = [
        each
        for each in gap.functions
        if mir_yaml.read(each, "machineFunctionInfo", "isEntryFunction") == "true"
    ]
    for kernel, entry in zip(kernels, _KERNEL_METADATA.split(metadata)[1:], strict=False):
        name = f"llvm.amdgcn.{kernel.sym_name.data}.dynlds"
        is_declared = f"@{name} = " in gap.ir or f"@{quoted(name)} = " in gap.ir
        if "hidden_dynamic_lds_size" in entry and not is_declared:
            gap.ir += f"\n@{quoted(name)} = external addrspace(3) global [0 x i8]\n"


_DEFINITION = re.compile(r'^define [^@\n]*@(?:"([^"]*)"|([\w.$-]+))\(.*?^\}\n', re.M | re.S)


def order_definitions(gap: Gap) -> None:
    """Put the definitions in the order of the MIR documents: on AMDGPU, callees first."""
    rank = {each.sym_name.data: n for n, each in enumerate(mach.functions(gap.module))}
    definitions = list(_DEFINITION.finditer(gap.ir))
    ordered = iter(sorted(definitions, key=lambda match: rank.get(match[1] or match[2], -1)))
    gap.ir = _DEFINITION.sub(lambda _: next(ordered)[0], gap.ir)
