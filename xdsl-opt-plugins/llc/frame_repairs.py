"""The repairs that concern a function's frame."""

from __future__ import annotations

import re

from ...diagnostics.ir import error_at
from ...dialects.mach import FuncOp, Reg, mir_yaml
from ...frontends.mir.outline import Outline
from .gap import Gap, StackObject, with_opcode


def _unused_object(objects: list[StackObject], size: int, alignment: int) -> StackObject:
    number = max(int(each["id"]) for each in objects) + 1
    return {"id": number, "size": size, "alignment": alignment}


_WITHIN_REACH = 1024
"""RISC-V reaches all of a smaller frame from the stack pointer, and so needs no base register."""
_FRAME_SIZE = re.compile(r"\n  localFrameSize: +(\d+)")
_OBJECT = re.compile(r"\n  - \{ id: (\d+), name: [^}]*?offset: (-?\d+),\s+size: (\d+)")
_SLOT_ADDRESS = re.compile(r"([%$]\w+)\S* = [a-z -]*ADD(?:I|Xri) %stack\.(\d+)\S*, (-?\d+)")
_ALLOCATED = re.compile(r"\nnoVRegs: +true")
_COPY = re.compile(r"(%\d+)\S* = COPY (?:killed )?(%\d+)$", re.M)
_ACCESS = re.compile(r" ([A-Z]\w*) [^:\n]*?(%\d+), (-?\d+)(?:, [a-z][^:\n]*)?(?: ::|$)", re.M)
_SCALED = re.compile(r"(?:LD|ST)(?:R|N?P)S?([BHWSXDQ])")
_SCALES = {"B": 1, "H": 2, "W": 4, "S": 4, "X": 8, "D": 8, "Q": 16}


def _may_use_base_register(function: str) -> bool:
    """Whether the code may reach one stack object from the address of another."""
    size = _FRAME_SIZE.search(function)
    is_riscv = "varArgsSaveSize:" in function
    if is_riscv and size and int(size[1]) < _WITHIN_REACH:
        return False
    addresses = _SLOT_ADDRESS.findall(function)
    if "scratchRSrcReg:" in function or (addresses and _ALLOCATED.search(function)):
        return True  # On AMDGPU, and through physical registers, this cannot follow an address.
    sizes = {number: int(size) for number, _, size in _OBJECT.findall(function)}
    bases = {name: (sizes.get(slot, 0), int(offset)) for name, slot, offset in addresses}
    bases |= {copy: bases[name] for copy, name in _COPY.findall(function) if name in bases}
    for opcode, base, offset in _ACCESS.findall(function) if bases else ():
        if base in bases and re.match("LD|ST|F?[LS][BHWD]U?$|PR", opcode):
            scaled = _SCALED.match(opcode)
            size, start = bases[base]
            if not 0 <= start + int(offset) * (_SCALES[scaled[1]] if scaled else 1) < size:
                return True
    return False


_PROTECTED = "stackProtector:  '%"


def relies_on_plan(function: str) -> bool:
    has_plan = function.count("local-offset:") > 1
    return has_plan and (_PROTECTED in function or _may_use_base_register(function))


def keep_local_layout(gap: Gap) -> None:
    """Make llc place the local variables as it had planned to.

    The plan puts arrays next to the stack protector, and code may already reach one variable from
    the address of another. A resumed llc forgets it and places the objects in the order of their
    list, which gives the same distances if it starts at the same alignment.
    """
    for function, text in gap.functions.items():
        objects = mir_yaml.records(function, "stack")
        planned = [each for each in objects if "local-offset" in each]
        others = [each for each in objects if "local-offset" not in each]
        planned.sort(key=lambda each: abs(int(each["local-offset"])))
        if planned and _may_use_base_register(text):
            planned = _anchored(function, planned, objects)
        mir_yaml.write(function, "stack", value=planned + others)


def _anchored(
    function: FuncOp, planned: list[StackObject], objects: list[StackObject]
) -> list[StackObject]:
    """With unused objects ahead, which keep the distances between the planned ones."""
    alignment = max(int(each["alignment"]) for each in planned)
    if int(planned[0]["alignment"]) < alignment:
        if function.target.data == "amdgcn":  # Its stack grows upwards.
            planned[0]["alignment"] = alignment
            return planned
        planned = [_unused_object(objects, 1, alignment), *planned]
        # The protector follows in its turn; llc would put it first.
        mir_yaml.write(function, "frameInfo", "stackProtector", value="")
    fills_gaps = function.target.data.startswith(("aarch64", "arm64"))
    if fills_gaps and not mir_yaml.read(function, "frameInfo", "stackProtector"):
        # The first small object would go into the spare word among the saved registers.
        if any(int(each["size"]) <= 8 for each in planned):
            return [_unused_object([*objects, *planned], 8, 8), *planned]
    return planned


def is_protected_without_plan(function: str) -> bool:
    return _PROTECTED in function and "local-offset:" not in function


def keep_arrays_at_protector(gap: Gap) -> None:
    """MIR does not say which objects are arrays. So order them as llc does without a cut."""
    framed = Outline.of(gap.uncut("-stop-after=prologepilog")).functions
    texts = {each.name: each.text for each in framed}
    for function in gap.functions:
        found = _OBJECT.findall(texts.get(function.sym_name.data, ""))
        depths = {number: -int(offset) for number, offset, _ in found}
        objects = mir_yaml.records(function, "stack")
        objects.sort(key=lambda each: depths.get(str(each["id"]), float("inf")))
        mir_yaml.write(function, "stack", value=objects)
    gap.resume_flags.append("-stack-symbol-ordering=false")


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
        probe = next((op for op in with_opcode(function, "SD") if op.form.data == _PROBE), None)
        if probe is None:
            continue
        openings = [*with_opcode(function, "ADJCALLSTACKDOWN")]
        if any(isinstance(size := op.fields[0], int) and size >= probe_size for op in openings):
            cause = "MIR loses the stack probe for a page of arguments beside a dynamic `alloca`"
            raise error_at(function, cause)
        # No instruction is scheduled across a call frame's ends, so no spill precedes the probe.
        opening, closing = (
            openings[0].clone(),
            next(with_opcode(function, "ADJCALLSTACKUP")).clone(),
        )
        opening.set_field(0, 0)
        closing.set_field(0, 0)
        first = next(function.instructions())
        function.body.blocks[0].insert_ops_before([opening, probe.clone(), closing], first)
        mir_yaml.write(function, "stack", value=[*objects, _unused_object(objects, 8, 8)])
        for key in ("savePoint", "restorePoint"):  # The prologue must precede the probe.
            if mir_yaml.read(function, "frameInfo", key):
                mir_yaml.write(function, "frameInfo", key, value=[])


def renumber_emergency_slot(gap: Gap) -> None:
    """llc writes AMDGPU's `scavengeFI` as an object's number, and reads it as its position."""
    path = ("machineFunctionInfo", "scavengeFI")
    for function in gap.functions:
        names = [f"%stack.{each['id']}" for each in mir_yaml.records(function, "stack")]
        if (slot := mir_yaml.read(function, *path)) in names:
            mir_yaml.write(function, *path, value=f"%stack.{names.index(slot)}")


_UNRECORDED_AREA = re.compile(
    r"callee-saved-register: '\$[dqz]\d|stack-id: scalable|__riscv_save|CM_PUSH"
)


def has_misplaced_variables(function: str) -> bool:
    """MIR lacks the size of some areas of a frame, by which llc places what lies beyond them."""
    return "debug-info-variable: '!" in function and bool(_UNRECORDED_AREA.search(function))


def forget_variables_in_slots(gap: Gap) -> None:
    """A debugger then calls them optimised out, and shows no wrong value."""
    for function in gap.functions:
        for key in ("stack", "fixedStack"):
            objects = [
                {name: value for name, value in each.items() if not name.startswith("debug-info")}
                for each in mir_yaml.records(function, key)
            ]
            mir_yaml.write(function, key, value=objects)
