"""Pairs of instructions that AArch64 can do as one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import a64, mach
from ...dialects.a64.immediates import is_pair_offset
from ...dialects.mach import DEF, Effect, Field, Flow, Instr, Reg, Slot
from ...ir import operands_of

_WINDOW = 16
"""How many instructions ahead a partner is looked for."""

_SIGNS = {a64.ADD[64]: 1, a64.SUB[64]: -1}


def _names(op: Instr, role: int) -> set[Field]:
    """The registers, virtual or physical, that `op` defines (`DEF`) or uses (0)."""
    physical = (_use(each) for each in op.form.registers if each.flags & DEF == role)
    return {*physical, *(op.results if role else operands_of(op))}


def _use(field: Field) -> Field:
    return Reg(field.name) if type(field) is Reg else field


@dataclass(frozen=True)
class _Access:
    """A load or a store at a constant offset from a register."""

    forms: a64.Access
    values: tuple[Field, ...]
    base: Field
    offset: int

    @staticmethod
    def of(op: Instr) -> _Access | None:
        forms = a64.ACCESSES.get(type(op))
        if forms is None or type(op) is not forms.plain or op.flags:
            return None
        *values, base, offset = op.fields
        if (
            len(op.opcode.kinds) < len(op.form.data)
            or type(offset) is not int
            or type(base) is Slot
        ):
            return None
        return _Access(forms, tuple(map(_use, values)), _use(base), offset)

    def stepping(self, step: int, is_before: bool) -> Instr | None:
        size = self.forms.size
        fits = -256 <= step < 256 if len(self.values) == 1 else is_pair_offset(step, size)
        if not fits or self.base in self.values:
            return None
        kind = self.forms.pre if is_before else self.forms.post
        first = (*self.values, self.base) if self.forms.is_load else (self.base, *self.values)
        return kind(*first, self.base, step)

    def is_apart(self, other: _Access | None) -> bool:
        if other is None or other.base != self.base:
            return False
        low, high = sorted((self, other), key=lambda access: access.offset)
        return low.offset + low.forms.size * len(low.values) <= high.offset


def _step(op: Instr) -> tuple[Field, int] | None:
    """The register that `op` adds a constant to in place, and that constant."""
    if type(op) in _SIGNS:
        result, source, amount, *_ = op.fields
        if type(amount) is int and _use(result) == _use(source):
            return _use(result), amount * _SIGNS[type(op)]
    return None


def _following(op: Instr) -> Iterator[Instr]:
    for _ in range(_WINDOW):
        op = cast(Instr, op.next_op)
        if op.opcode.flow is not Flow.NEXT or type(op) is a64.BARRIER:
            return
        yield op


def _merge(kept: Instr, erased: Instr, merged: Instr | None) -> bool:
    if merged is not None:
        Rewriter.insert_op(merged, InsertPoint.before(kept))
        Rewriter.erase_op(kept)
        Rewriter.erase_op(erased)
    return merged is not None


def pair_accesses(op: Instr) -> bool:
    """Two loads become one at the first; two stores, one at the second."""
    first = _Access.of(op)
    if first is None or (pair := first.forms.pair) is None:
        return False
    is_load = first.forms.is_load
    passed: list[Instr] = []
    written, read = set[Field](), set[Field]()
    if is_load and first.base in first.values:
        return False
    for other in _following(op):
        second = _Access.of(other)
        if second is not None and second.forms is first.forms and second.base == first.base:
            low, high = sorted((first, second), key=lambda access: access.offset)
            if high.offset - low.offset == pair.size and is_pair_offset(low.offset, pair.size):
                moved = second if is_load else first
                blocking = written | read | {first.values[0]} if is_load else written
                if moved.values[0] in blocking or not _may_pass(moved, passed):
                    return False
                merged = pair.plain(*low.values, *high.values, low.base, low.offset)
                for old, new in zip((*low.values, *high.values), merged.results, strict=False):
                    cast(SSAValue, old).replace_all_uses_with(new)
                return _merge(op, other, merged) if is_load else _merge(other, op, merged)
        written |= _names(other, DEF)
        read |= _names(other, 0)
        passed.append(other)
        if first.base in written:
            break
    return False


def _may_pass(access: _Access, others: list[Instr]) -> bool:
    conflicts = (Effect.WRITE,) if access.forms.is_load else (Effect.READ, Effect.WRITE)
    return not any(
        type(op) in a64.ACCESSES
        and (op.flags or op.opcode.effect in conflicts)
        and not access.is_apart(_Access.of(op))
        for op in others
    )


def step_base(op: Instr) -> bool:
    """An access takes over the step of its base register that is next to it."""
    access, step = _Access.of(op), _step(op)
    if access is not None:
        base = access.base
    elif step is not None:
        base = step[0]
    else:
        return False
    if type(base) is not Reg:
        return False
    for other in _following(op):
        if base not in _names(other, 0) | _names(other, DEF):
            if base == a64.SP and type(other) in a64.ACCESSES:
                return False  # It may reach the frame through another register.
            continue
        if access is not None:
            step = _step(other)
            if step is None or step[0] != base or access.offset not in (0, step[1]):
                return False
            return _merge(op, other, access.stepping(step[1], is_before=access.offset != 0))
        assert step is not None
        access = _Access.of(other)
        if access is None or access.base != base or access.offset not in (0, -step[1]):
            return False
        return _merge(other, op, access.stepping(step[1], is_before=access.offset == 0))
    return False


_RULES: tuple[Callable[[Instr], bool], ...] = (pair_accesses, step_base)


def _apply(rule: Callable[[Instr], bool], block: Block) -> None:
    op = block.first_op
    while op is not None and op is not block.last_op:
        before = op.prev_op
        if not rule(cast(Instr, op)):
            op = op.next_op
        else:
            op = block.first_op if before is None else before.next_op


@dataclass(frozen=True)
class Combine(ModulePass):
    """Merge neighbouring loads or stores into `ldp` or `stp`, and the step of a pointer into the
    access that uses it.

    It works on SSA form, where no reuse of a register is in the way, and on final code, where it
    also finds the frame's accesses and the steps.
    """

    name = "a64-combine"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in mach.functions(op, a64.TARGET):
            for block in function.body.blocks:
                for rule in _RULES:
                    _apply(rule, block)
