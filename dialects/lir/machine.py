"""x86-64 as the `mach-*` passes see it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...diagnostics import Error
from ...ir import operands_of
from ..mach import VOLATILE, Field, Instr, Reg, Slot, Symbol, form_of
from ..mach.frame_steps import FrameStep, Store, Sum
from ..mach.machine import Convention, FrameLayout, Machine, RegisterClass
from .address import Memory, fits_32
from .conditions import NEGATED
from .instructions import CALL_IF, JCC, MOVABS, POP, PUSH, TLS_BASE, XCHG, ZERO_XMM
from .opcode import X86Instr
from .registers import GENERAL, GPR, INTERIOR, REFERENCE, SSE, VECTOR, WIDE, WIDE_SSE, XMM
from .rows import OPS, VEX_FORMS
from .sites import NULL_CHECK, POSITION

_CALLER_SAVED = ("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11")
_CALLEE_SAVED = ("rbx", "rbp", "r12", "r13", "r14", "r15")
_ALLOCATABLE = (*_CALLER_SAVED, *_CALLEE_SAVED)

_COPIES = {
    (False, False): OPS["mov64rr"],
    (False, True): OPS["movqrx"],
    (True, False): OPS["movqxr"],
    (True, True): OPS["movapsrr"],
}
"""By whether the destination and the source are SSE registers."""

_CONSTANTS = {
    *(OPS[name] for name in ("mov32ri", "mov64ri", "lea64", "mov64rm")),
    *(MOVABS, ZERO_XMM, VEX_FORMS[ZERO_XMM], TLS_BASE),
}
_STACK = Reg("rsp")
_DWARF_ORDER = ("rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", *GENERAL[8:], "rip", *SSE)
_SIGNS: dict[type[Instr], int] = {OPS["add64ri"]: 1, OPS["sub64ri"]: -1}
_FRAME_OPS = {PUSH, POP, OPS["mov64rr"], OPS["lea64"], *_SIGNS}


def _move(register: str, size: int) -> str:
    return "mov64" if register in GENERAL else {16: "movups", 32: "vmovupsy"}.get(size, "movsd")


def _is_in_got(entry: Field) -> bool:
    return type(entry) is Symbol and entry.modifier == "gotpcrel"


class X86Machine(Machine):
    classes = (
        *(RegisterClass(kind.data, _ALLOCATABLE) for kind in (GPR, REFERENCE, INTERIOR)),
        RegisterClass(XMM.data, SSE),
        RegisterClass(VECTOR.data, SSE, spill_size=16),
        RegisterClass(WIDE.data, tuple(WIDE_SSE), spill_size=32),
    )
    conventions = {
        "c": Convention(_CALLEE_SAVED),
        "java": Convention(reserved=("r15",)),
        "preserving": Convention((*_ALLOCATABLE, *SSE)),
    }
    stack_pointer = "rsp"
    frame_pointer = "rbp"
    pushed_by_call = 8
    head_alignment = 8
    saving_size = 0.7
    frame_scratch = ("r11",)
    exception_registers = ("rax", "rdx")

    def dwarf_number(self, register: str) -> int:
        return _DWARF_ORDER.index(register)

    def frame_steps(self, op: Instr) -> Sequence[FrameStep]:
        if (kind := type(op)) not in _FRAME_OPS:
            return ()
        names = [str(each.name) for each in op.form.registers]
        if kind is PUSH:
            return [Sum("rsp", "rsp", -8), Store(names[0], "rsp", 0)]
        if kind is POP:
            return [Sum("rsp", "rsp", 8)]
        if kind is OPS["mov64rr"]:
            return [Sum(names[0], names[1], 0)]
        if kind in _SIGNS and type(amount := op.immediate) is int:
            return [Sum(names[0], names[1], _SIGNS[kind] * amount)]
        if kind is OPS["lea64"] and op.base and not op.index and type(amount := op.offset) is int:
            return [Sum(names[0], names[1], amount)]
        return ()

    def units(self, register: str) -> Sequence[str]:
        return (WIDE_SSE.get(register, register),)

    def rematerialization_cost(self, op: Instr) -> int | None:
        is_constant = type(op) in _CONSTANTS or op.opcode.kinds[-1:] == ("bits",)
        if not is_constant or operands_of(op) or VOLATILE in op.flags:
            return None
        if type(op) is OPS["mov64rm"] and not _is_in_got(op.offset):
            return None
        return None if Reg in map(type, op.form.data[1:]) else 1

    def commutable(self, op: Instr) -> tuple[int, int] | None:
        return (1, 2) if isinstance(op, X86Instr) and op.opcode.commutes else None

    def needs_frame(self, op: Instr) -> bool:
        attributes = op.attributes
        return POSITION in attributes or NULL_CHECK in attributes or type(op) is CALL_IF

    def copy(self, destination: str, source: str) -> Sequence[Instr]:
        if destination in WIDE_SSE and source in WIDE_SSE:
            return [OPS["vmovapsyrr"](Reg(destination), Reg(source))]
        (destination,), (source,) = self.units(destination), self.units(source)
        move = _COPIES[destination in SSE, source in SSE]
        return [] if destination == source else [move(Reg(destination), Reg(source))]

    def spill(self, register: str, slot: Slot, size: int) -> Sequence[Instr]:
        return [OPS[_move(register, size) + "mr"](*Memory(slot), Reg(register))]

    def reload(self, register: str, slot: Slot, size: int) -> Sequence[Instr]:
        return [OPS[_move(register, size) + "rm"](Reg(register), *Memory(slot))]

    def swap(self, first: str, second: str) -> Sequence[Instr]:
        a, b = Reg(first), Reg(second)
        if first in GENERAL:
            return [XCHG(a, b, a, b)]
        xor = OPS["vxorpsyrr" if first in WIDE_SSE else "xorpsrr"]
        return [xor(x, x, y) for x, y in ((a, b), (b, a), (a, b))]

    def may_read_flags(self, op: Instr) -> bool:
        return isinstance(op, X86Instr) and op.opcode.status.reads

    def inverted(self, branch: Instr) -> Instr | None:
        return branch.derive(JCC, NEGATED[branch.condition]) if type(branch) is JCC else None

    def address_slot(self, op: Instr, position: int, base: str, offset: int) -> Sequence[Instr]:
        assert isinstance(op, X86Instr)
        entries: tuple[Any, ...] = op.form.data
        end = position + len(Memory._fields)  # A slot is the base, which comes first.
        moved: Any = Memory(Reg(base), *entries[position + 1 : end]).moved(offset)
        assert moved is not None, "`adjust_stack` refuses a frame of this size"
        op.properties["form"] = form_of((*entries[:position], *moved, *entries[end:]))
        return ()

    def adjust_stack(self, amount: int) -> Sequence[Instr]:
        if not fits_32(2 * amount):
            raise Error("a stack frame on x86-64 must be smaller than 1 GiB")
        return [OPS["lea64"](_STACK, *Memory(_STACK, displacement=amount))]

    def probe(self) -> Instr:
        return OPS["mov64mi"](*Memory(_STACK), 0, flags=[VOLATILE])

    def frame_record(self, others: Sequence[str]) -> tuple[Sequence[str], int]:
        return ("rbp", *others), self.word_size * len(others)

    def displace(self, destination: str, source: str, amount: int) -> Sequence[Instr]:
        if not amount:
            return self.copy(destination, source)
        return [OPS["lea64"](Reg(destination), *Memory(Reg(source), displacement=amount))]

    def prologue(self, frame: FrameLayout) -> Sequence[Instr]:
        code: list[Instr] = [PUSH(Reg(register)) for register in frame.saved]
        if frame.has_frame_pointer:
            pushed = len(code) - frame.record // self.word_size
            code[pushed:pushed] = self.copy(self.frame_pointer, self.stack_pointer)
        return [*code, *self._lower(frame, frame.body)]

    def epilogue(self, frame: FrameLayout) -> Sequence[Instr]:
        if frame.has_frame_pointer:
            code = self.displace(self.stack_pointer, self.frame_pointer, -frame.record)
        else:
            code = self._adjust(frame.body)
        return [*code, *(POP(Reg(register)) for register in reversed(frame.saved))]


MACHINE = X86Machine()
