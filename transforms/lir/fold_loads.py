"""A load becomes the memory operand of the one instruction that uses it.

A load only moves down within its block, and never past anything that may write memory.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import islice

from xdsl.ir import Block, OpResult

from ...dialects.lir import OPS, TRAP_IF, TRAP_IF_MEMORY, Memory, X86Instr
from ...dialects.mach import VOLATILE, Effect, Field, FuncOp, Instr
from ...dialects.mach.machine import machine_of
from .flags import LiveFlags
from .function_pass import X86Pass

LOADS = {op for name, op in OPS.items() if name.startswith("mov") and name.endswith("rm")}


@dataclass(frozen=True)
class MemoryForm:
    """The op that takes memory in place of the register at `position`."""

    position: int
    op_class: type[X86Instr]

    @property
    def bits(self) -> int:
        assert self.op_class.opcode.memory is not None
        return self.op_class.opcode.memory.bits

    def fields(self, fields: list[Field], memory: Memory) -> list[Field]:
        return [*fields[: self.position], *memory, *fields[self.position + 1 :]]


def _memory_forms(name: str) -> list[MemoryForm]:
    shapes = ["rm"] if name.endswith("rr") else []
    if name.startswith(("cmp", "test")) and name[-2] == "r":
        shapes = [*shapes, f"m{name[-1]}"]
    forms = [OPS[name[:-2] + shape] for shape in shapes if name[:-2] + shape in OPS]
    return [MemoryForm(form.opcode.memory.position, form) for form in forms if form.opcode.memory]


MEMORY_FORMS = {op: forms for name, op in OPS.items() if (forms := _memory_forms(name))}
_UPDATE = re.compile(r"(add|sub|and|or|xor)(?:32|64)r([rim])")
_WRITING = (Effect.WRITE, Effect.UNKNOWN)
_STORES = {OPS[f"mov{bits}mr"]: bits for bits in (8, 16, 32, 64)}


def _bits(op: X86Instr) -> int:
    assert op.opcode.memory is not None
    return op.opcode.memory.bits


def _trap_on(compare: X86Instr, value: Field) -> X86Instr | None:
    """The trap that reads a 32-bit compare and reports `value`, as a bounds check does a length."""
    trap = compare.next_op
    is_check = type(trap) is TRAP_IF and compare.opcode.short_name in ("cmp32rr", "cmp32ri")
    return trap if is_check and isinstance(trap, X86Instr) and trap.fields[-1] is value else None


class _BlockFolder:
    def __init__(self, function: FuncOp) -> None:
        self.flags = LiveFlags(function)
        self.constant_registers = machine_of(function).convention_of(function).reserved
        self.unchanged: set[Instr] = set()
        """The readers of memory since the last write."""

    def run(self, block: Block) -> None:
        self.unchanged.clear()
        for op in block.ops:
            if not isinstance(op, X86Instr):
                if not isinstance(op, Instr) or op.opcode.is_call or op.opcode.effect in _WRITING:
                    self.unchanged.clear()
                continue
            if self.unchanged:
                if type(op) in _STORES:
                    self.update_in_place(op)
                elif type(op) in MEMORY_FORMS:
                    self.fold_source(op)
            if op.opcode.writes_memory or VOLATILE in op.flags:
                self.unchanged.clear()
            elif op.opcode.memory is not None and self.is_movable(op):
                self.unchanged.add(op)

    def is_movable(self, op: Instr) -> bool:
        return all(register.name in self.constant_registers for register in op.form.registers)

    def load_of(self, value: Field, bits: int, uses: int = 1) -> X86Instr | None:
        """The load of at least `bits` behind `value`, if it can move here."""
        if type(value) is not OpResult or (load := value.op) not in self.unchanged:
            return None
        assert isinstance(load, X86Instr)
        movable = type(load) in LOADS and _bits(load) >= bits
        return load if movable and len([*islice(value.uses, uses + 1)]) == uses else None

    def erase(self, op: X86Instr) -> None:
        self.unchanged.discard(op)
        op.detach()
        op.erase()

    def fold_source(self, op: X86Instr) -> None:
        fields, opcode = op.flagged_fields, op.opcode
        if opcode.mnemonic == "test" and fields[0] is fields[1]:
            bits = opcode.operands[0].bits
            if load := self.load_of(fields[0], bits, uses=2):
                op.become(OPS[f"cmp{bits}mi"], *load.memory, 0)
                self.erase(load)
            return
        for form in MEMORY_FORMS[type(op)]:
            source = fields[form.position]
            trap = _trap_on(op, source)
            load = self.load_of(source, form.bits, uses=1 if trap is None else 2)
            if load is None and opcode.commutes and (load := self.load_of(fields[1], form.bits)):
                fields[1] = fields[2]
            if load is not None:
                op.become(form.op_class, *form.fields(fields, load.memory))
                if trap is not None:
                    trap.become(TRAP_IF_MEMORY, *trap.fields[:-1], *load.memory)
                self.erase(load)
                return

    def update_in_place(self, store: X86Instr) -> None:
        """Turn a load, arithmetic and a store to the same address into one instruction."""
        value, bits = store.fields[4], _STORES[type(store)]
        if type(value) is not OpResult or not value.has_one_use() or VOLATILE in store.flags:
            return
        op = value.op
        if not isinstance(op, X86Instr) or not (found := _UPDATE.fullmatch(op.opcode.short_name)):
            return
        if op.form.registers or store in self.flags.after or op in self.flags.after:
            return
        family, shape = found.groups()
        memory: Memory = store.memory
        _, left, right, *_ = op.fields
        dead = [op]
        if shape == "m":
            if not (op.opcode.mnemonic != "sub" and op in self.unchanged and op.memory == memory):
                return
            shape, right = "r", left
        elif (load := self.load_of(left, bits)) and load.memory == memory:
            dead.append(load)
        else:
            return
        if op.opcode.operands[0].bits < bits:
            return
        if type(right) is int:
            right = (right + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
        store.become(OPS[f"{family}{bits}m{shape}"], *memory, right)
        for each in dead:
            self.erase(each)


@dataclass(frozen=True)
class FoldLoads(X86Pass):
    """Use memory operands in place of loads that have one user, and update memory in place."""

    name = "lir-fold-loads"

    def run(self, function: FuncOp) -> None:
        folder = _BlockFolder(function)
        for block in function.body.blocks:
            folder.run(block)
