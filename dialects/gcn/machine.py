"""AMDGPU as the shared allocator sees it: VGPRs and AGPRs. SGPRs are allocated before we start."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import cache, cached_property

from ..mach import Convention, FuncOp, Instr, Machine, Reg, RegisterClass, implicit, register_table
from .banks import Bank, bank_of, description_of, in_agprs, takes
from .envelope import is_kernel
from .lanes import writes_exec
from .registers import BANK_SIZES, TARGET, halves_of, subregister, tuple_of, words_of
from .subtarget import AGPR_COUNT, GENERATIONS, VGPR_COUNT, Generation, Subtarget
from .wwm import WWMState

VGPRS = tuple(f"vgpr{n}" for n in range(BANK_SIZES["vgpr"]))
AGPRS = tuple(f"agpr{n}" for n in range(AGPR_COUNT))
CALLEE_SAVED_VGPRS = tuple(VGPRS[n] for n in range(40, VGPR_COUNT) if n % 16 >= 8)
CALLEE_SAVED_AGPRS = AGPRS[32:]
"""Where they share a file with the VGPRs. A call on gfx908 keeps none."""
CALLEE_SAVED_SGPRS = tuple(
    f"sgpr{n}"
    for first, last in ((30, 31), (34, 39), (48, 55), (64, 71), (80, 87), (96, 105))
    for n in range(first, last + 1)
)
"""Without the stack and frame pointers, `sgpr32` and `sgpr33`, which LLVM's prologue keeps."""
RETURN_ADDRESS = ("sgpr30", "sgpr31")
AS_LISTED = "as_listed"
"""The convention of a call that itself lists the vector registers that it changes."""

_WIDTHS = (*range(2, 13), 16, 32)
_CONSTANT_MOVES = frozenset(
    (
        *("V_MOV_B16_t16_e64", "V_MOV_B32_e32", "V_MOV_B64_e32", "V_MOV_B64_PSEUDO"),
        *("AV_MOV_B32_IMM_PSEUDO", "AV_MOV_B64_IMM_PSEUDO", "V_ACCVGPR_WRITE_B32_e64"),
    )
)
_FIRST_WITH_HALVES = 11


class GCNMachine(Machine):
    """From gfx11 on, a unit is a 16-bit half of a register."""

    conventions = {
        "kernel": Convention(),
        "csr_amdgpu": Convention(CALLEE_SAVED_VGPRS),
        "csr_amdgpu_gfx90ainsts": Convention((*CALLEE_SAVED_VGPRS, *CALLEE_SAVED_AGPRS)),
        AS_LISTED: Convention((*VGPRS, *AGPRS)),
    }
    stack_pointer = "sgpr32"
    frame_pointer = "sgpr33"
    stack_alignment = 4
    has_lanes = True

    def __init__(self, generation: Generation) -> None:
        self.generation = generation
        self.has_halves = generation.major >= _FIRST_WITH_HALVES
        self.word_size = 2 if self.has_halves else 4
        self.banks = {
            Bank.VGPR: VGPRS[: generation.vgpr_count],
            Bank.AGPR: AGPRS if generation.has_agprs else (),
        }

    def for_function(self, function: FuncOp) -> Machine:
        subtarget = Subtarget.if_known(function)
        return _machine_for(subtarget.generation) if subtarget else self

    @cached_property
    def classes(self) -> Sequence[RegisterClass]:  # pyright: ignore[reportIncompatibleVariableOverride]
        """An `av` class has both kinds of register, the VGPRs first."""
        classes: list[RegisterClass] = []
        if self.has_halves:
            halves = tuple(half for word in self.banks[Bank.VGPR] for half in halves_of(word))
            classes.append(RegisterClass("vgpr_16", halves, 2))
        is_aligned = self.generation.aligns_tuples
        for width in (1, *_WIDTHS):
            step, either = 2 if is_aligned and width > 1 else 1, tuple[str, ...]()
            for bank, words in self.banks.items():
                starts = range(0, len(words) - width + 1, step)
                if tuples := tuple(tuple_of(words[n : n + width]) for n in starts):
                    classes.append(
                        RegisterClass(bank.class_name(width, is_aligned), tuples, 4 * width)
                    )
                    either += tuples
            name = f"av_{32 * width}{'_align2' if step == 2 else ''}"
            classes.append(RegisterClass(name, either, 4 * width))
        return classes

    def derived_class(self, name: str) -> RegisterClass | None:
        """LLVM has hundreds more, such as those of the registers that short encodings reach."""
        table = register_table(TARGET)
        found = table and table.register_class(name)
        if not found or not found.is_allocatable:
            return None
        size = found.bits // 8
        usable = {r for each in self.classes if each.spill_size == size for r in each.registers}
        registers = tuple(each for each in found.registers if each in usable)
        return RegisterClass(name, registers, size) if registers else None

    def units(self, register: str) -> Sequence[str]:
        return halves_of(register) if self.has_halves else words_of(register)

    def subregister(self, register: str, index: str) -> str:
        return subregister(register, index)

    def closed_registers(self, function: FuncOp) -> Sequence[str]:
        subtarget = Subtarget.of(function)
        return [
            *self.banks[Bank.VGPR][subtarget.vgpr_budget :],
            *self.banks[Bank.AGPR][subtarget.agpr_budget :],
            *WWMState.of(function).closed_words,
        ]

    def convention_of(self, function: FuncOp) -> Convention:
        if is_kernel(function):
            return self.conventions["kernel"]
        is_unified = self.generation.shares_file_with_agprs
        return self.conventions["csr_amdgpu_gfx90ainsts" if is_unified else "csr_amdgpu"]

    def ties(self, op: Instr) -> Mapping[int, int]:
        row = description_of(op.mir_name)
        return row.ties if row else op.opcode.ties

    def operation(self, op: Instr) -> Hashable:
        return in_agprs(op.mir_name) or type(op)

    def misfit(self, op: Instr) -> str | None:
        row = description_of(op.mir_name)
        if row is None or not self.generation.has_agprs:
            return None
        for operand, entry in zip(row.operands, op.form.data, strict=False):
            if operand.classes and type(entry) is Reg and (bank := bank_of(str(entry.name))):
                if not takes(operand, bank, self.generation.shares_file_with_agprs):
                    return f"its `{operand.name}` takes no {bank.name}"
        return None

    def rematerialization_cost(self, op: Instr) -> int | None:
        if op.mir_name not in _CONSTANT_MOVES:
            return None
        _, *sources, last = op.form.data
        return 1 if last == implicit("exec") and all(type(n) is int for n in sources) else None

    def changes_lanes(self, op: Instr) -> bool:
        return writes_exec(op)


_machine_for = cache(GCNMachine)
MACHINE = _machine_for(GENERATIONS["gfx900"])
"""It stands for a function that names no GPU."""
