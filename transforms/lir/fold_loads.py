"""A load becomes the memory operand of the one instruction that uses it.

A load only moves down within its block, and never past anything that may write memory.
"""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.folding import signed
from ...dialects.lir import GPR, OPS, TARGET, TRAP_IF, TRAP_IF_MEMORY, WIDTHS, WORDS, X86Instr
from ...dialects.mach import VOLATILE, Field, FuncOp, Instr, Machine
from ...ir import blocks_of, ops_of
from ...ir.walking import is_fed_by
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from .flags import LiveFlags
from .memory_forms import memory_forms

_LOAD = re.compile(r"v?mov(\d+|[sz]x\w+|ss|sd|upsy?)rm")
_LOADS = {OPS[name] for name in filter(_LOAD.fullmatch, OPS)}
_STORES = tuple(OPS[f"mov{bits}mr"] for bits in WIDTHS)
_COMMUTATIVE = ("add", "and", "or", "xor")
_FROM_MEMORY = {OPS[f"{name}{bits}rm"] for name in _COMMUTATIVE for bits in WORDS}
_IN_REGISTERS = {
    OPS[f"{name}{bits}{shape}"]
    for name in (*_COMMUTATIVE, "sub")
    for bits in WORDS
    for shape in ("rr", "ri")
}
_UPDATING = {*_FROM_MEMORY, *_IN_REGISTERS, OPS["lea64"]}


def may_write(op: Operation) -> bool:
    if not isinstance(op, Instr):
        return True
    return op.opcode.writes_memory or op.opcode.is_call or VOLATILE in op.flags


class _Role(NamedTuple):
    has_memory: bool = False
    has_memory_form: bool = False
    writes: bool = True


@cache
def _role_of(op_class: type[Operation]) -> _Role:
    if not issubclass(op_class, Instr):
        return _Role()
    has_memory = issubclass(op_class, X86Instr) and op_class.opcode.memory is not None
    opcode = op_class.opcode
    return _Role(has_memory, bool(memory_forms(op_class)), opcode.writes_memory or opcode.is_call)


def _may_fold(op: Operation) -> bool:
    """Whether an operand is loaded, or is arithmetic for a store to take over."""
    return is_fed_by(op, _UPDATING if type(op) in _STORES else _LOADS)


class MovableLoads:
    """Memory has a new version after each write, and in each block. A read may move within one."""

    def __init__(self, function: FuncOp, machine: Machine) -> None:
        self._constant_registers = machine.convention_of(function).reserved
        self.versions: dict[Operation, int] = {}
        """Of each access, and of each instruction after it that could become one."""
        version, last_accessed = 0, None
        for block in blocks_of(function.body):
            version += 1
            for op in ops_of(block):
                has_memory, has_memory_form, writes = _role_of(type(op))
                if has_memory:
                    self.versions[op] = last_accessed = version
                elif has_memory_form and last_accessed == version:
                    self.versions[op] = version
                if writes or ("flags" in op.properties and may_write(op)):
                    version += 1

    def can_move(self, reader: X86Instr, user: X86Instr) -> bool:
        version = self.versions.get(reader)
        if version is None or version != self.versions.get(user):
            return False
        return all(register.name in self._constant_registers for register in reader.form.registers)

    def behind(self, value: Field, user: X86Instr, bits: int, uses: int = 1) -> X86Instr | None:
        """The load of at least `bits` that gives `value`, if it can move to `user`."""
        if type(value) is not OpResult or type(load := value.op) not in _LOADS:
            return None
        assert isinstance(load, X86Instr) and load.opcode.memory is not None
        if load.opcode.memory.bits < bits or not self.can_move(load, user):
            return None
        return load if len([*islice(value.uses, uses + 1)]) == uses else None


@dataclass(eq=False, repr=False)
class _FoldsLoad(Pattern):
    loads: MovableLoads

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class in self.roots


class FoldSource(_FoldsLoad):
    """`add a, (load p)` is `add a, [p]`."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return bool(memory_forms(op_class))

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        for form in () if self._updates_first_source(op) else memory_forms(type(op)):
            if load := self.loads.behind(op.field(form.position), op, form.bits):
                op.become(form.op_class, *form.fields(op.flagged_fields, load.memory))
                rewriter.notify_op_modified(op)
                rewriter.erase(load)
                return

    def _updates_first_source(self, op: X86Instr) -> bool:
        """Then it is better to fold that load, and the store too."""
        if type(op) not in _IN_REGISTERS or not op.results:
            return False
        use = op.result.get_unique_use()
        if use is None or not isinstance(store := use.operation, _STORES):
            return False
        load = self.loads.behind(op.rs1, store, store.opcode.bits)
        return load is not None and load.memory == store.memory


class FoldCommutedSource(_FoldsLoad):
    """`add (load p), a` is `add a, [p]`."""

    def accepts(self, op_class: type[Operation]) -> bool:
        is_commutative = issubclass(op_class, X86Instr) and op_class.opcode.commutes
        return is_commutative and bool(memory_forms(op_class))

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        (form,) = memory_forms(type(op))
        if load := self.loads.behind(op.rs1, op, form.bits):
            result, _, other = op.flagged_fields
            op.become(form.op_class, result, other, *load.memory)
            rewriter.notify_op_modified(op)
            rewriter.erase(load)


class CompareMemoryWithZero(_FoldsLoad):
    """With `a = load p`, `test a, a` is `cmp [p], 0`."""

    roots = tuple(OPS[f"test{bits}rr"] for bits in WIDTHS)

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        bits = op.opcode.bits
        if op.rs1 is op.rs2 and (load := self.loads.behind(op.rs1, op, bits, uses=2)):
            op.become(OPS[f"cmp{bits}mi"], *load.memory, 0)
            rewriter.notify_op_modified(op)
            rewriter.erase(load)


class FoldCheckedLength(_FoldsLoad):
    """A bounds check compares with the length in memory, and loads it only to report a failure."""

    roots = (OPS["cmp32rr"], OPS["cmp32ri"])

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if not isinstance(trap := op.next_op, TRAP_IF):
            return
        *check, length = trap.fields
        if (load := self.loads.behind(length, op, 32, uses=2)) is None:
            return
        for form in memory_forms(type(op)):
            if op.field(form.position) is length:
                op.become(form.op_class, *form.fields(op.flagged_fields, load.memory))
                trap.become(TRAP_IF_MEMORY, *check, *load.memory)
                rewriter.notify_op_modified(op)
                rewriter.notify_op_modified(trap)
                rewriter.erase(load)
                return


@dataclass(eq=False, repr=False)
class _Update(_FoldsLoad):
    """A load, arithmetic and a store to the same address are one instruction."""

    roots = _STORES

    flags: LiveFlags

    def arithmetic_for(self, store: X86Instr, kinds: Container[type]) -> X86Instr | None:
        """The instruction whose result only `store` uses, if its work can move there."""
        value = store.rs2
        if type(value) is not OpResult or type(op := value.op) not in kinds:
            return None
        assert isinstance(op, X86Instr)
        if not value.has_one_use() or VOLATILE in store.flags:
            return None
        if op.form.registers or op.opcode.bits < store.opcode.bits:
            return None
        return op if self.flags.are_dead_after(op) and self.flags.are_dead_after(store) else None

    def merge(self, op: X86Instr, amount: Field, store: X86Instr, rewriter: Rewriter) -> None:
        bits, shape = store.opcode.bits, "mr" if isinstance(amount, SSAValue) else "mi"
        amount = signed(amount, bits) if type(amount) is int else amount
        store.become(OPS[f"{op.opcode.mnemonic}{bits}{shape}"], *store.memory, amount)
        rewriter.notify_op_modified(store)
        rewriter.erase(op)


class UpdateLoadedValue(_Update):
    """`store p, (sub (load p), a)` is `sub [p], a`."""

    def rewrite(self, store: X86Instr, rewriter: Rewriter) -> None:
        if (op := self.arithmetic_for(store, _IN_REGISTERS)) is None:
            return
        _, first, amount = op.fields
        load = self.loads.behind(first, store, store.opcode.bits)
        if load is not None and load.memory == store.memory:
            self.merge(op, amount, store, rewriter)
            rewriter.erase(load)


class UpdateLoadedPointer(_Update):
    """`store p, (lea [(load p) + 16])` is `add [p], 16`."""

    roots = (OPS["mov64mr"],)

    def rewrite(self, store: X86Instr, rewriter: Rewriter) -> None:
        op = self.arithmetic_for(store, (OPS["lea64"],))
        if op is None or op.index is not None or type(op.offset) is not int:
            return
        load = self.loads.behind(op.base, store, 64)
        if load is not None and load.memory == store.memory and op.result.type == GPR:
            store.become(OPS["add64mi"], *store.memory, op.offset)
            rewriter.notify_op_modified(store)
            rewriter.erase(op)
            rewriter.erase(load)


class UpdateMemoryOperand(_Update):
    """`store p, (add a, [p])` is `add [p], a`."""

    def rewrite(self, store: X86Instr, rewriter: Rewriter) -> None:
        op = self.arithmetic_for(store, _FROM_MEMORY)
        if op is not None and self.loads.can_move(op, store) and op.memory == store.memory:
            self.merge(op, op.rs1, store, rewriter)


_FOLDS = CompareMemoryWithZero, FoldCheckedLength, FoldSource, FoldCommutedSource
_UPDATES = UpdateLoadedValue, UpdateLoadedPointer, UpdateMemoryOperand


class FoldLoads(MachinePass):
    """Use memory operands in place of loads that have one user, and update memory in place."""

    name = "lir-fold-loads"
    target = TARGET
    patterns = (*_FOLDS, *_UPDATES)

    def run(self, function: FuncOp, machine: Machine) -> None:
        loads, flags = MovableLoads(function, machine), LiveFlags(function)
        folds = [pattern(loads) for pattern in _FOLDS]
        updates = [pattern(loads, flags) for pattern in _UPDATES]
        apply_once([*folds, *updates], filter(_may_fold, loads.versions))
