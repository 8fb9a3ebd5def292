"""Virtual registers for SSA values, and the flags that they can still truthfully carry."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import count

from xdsl.ir import Block, Operation, SSAValue

from ...diagnostics.ir import error_at
from ...dialects.mach import BRANCH, GENERIC, FuncOp, Instr, RegClass, Value, register_table

_NUMBERED = re.compile(r"v(\d{1,9})")
_NAMED = re.compile(r"[A-Za-z_][\w$-]*", re.ASCII)
_RESERVED_NAMES = ("bb", "stack", "const", "ir", "subreg")


class VirtualRegisters:
    """A value named `v7` is `%7`, one named `sum` is `%sum`, and any other takes a free number."""

    def __init__(self, function: FuncOp, declared: Iterable[int]) -> None:
        self.classes: dict[int, str] = {}
        self.names: dict[SSAValue, str] = {}
        self._narrowed: dict[SSAValue, str] = {}
        for op in function.instructions():
            if isinstance(op, (GENERIC, BRANCH)) and (op.results or op.operands):
                self._narrow(op)
            for register in op.form.registers:
                if isinstance(register.name, int):
                    self.classes[register.name] = register.reg_class or "_"

        named: set[str] = set(_RESERVED_NAMES)
        unnamed: list[SSAValue] = []
        for value in _values(function):
            if not isinstance(value.type, RegClass):
                raise error_at(function, f"a value of type {value.type} is no register")
            hint = value.name_hint or ""
            number = _NUMBERED.fullmatch(hint)
            if number and int(number[1]) not in self.classes:
                self._number(value, int(number[1]))
            elif not number and _NAMED.fullmatch(hint) and hint not in named:
                named.add(hint)
                self.names[value] = f"%{hint}"
            else:
                unnamed.append(value)
        fresh = count(max([-1, *declared, *self.classes]) + 1)
        for value in unnamed:
            self._number(value, next(fresh))

    def _number(self, value: SSAValue, number: int) -> None:
        self.classes[number] = self.class_of(value)
        self.names[value] = f"%{number}"

    def class_of(self, value: SSAValue) -> str:
        """Its type, or as much of that as its instructions take. So a pass need not see to that."""
        assert isinstance(value.type, RegClass)
        return self._narrowed.get(value) or value.type.data

    def _narrow(self, op: Instr) -> None:
        if (row := op.description) is None:
            return
        operands = list(row.operands)
        if type(op) is BRANCH and row.target_position is not None:
            del operands[row.target_position]
        for operand, place, value in zip(operands, op.form.data, op.fields, strict=False):
            if type(place) is not Value or place.sub or not operand.classes:
                continue
            if isinstance(value, SSAValue) and isinstance(value.type, RegClass):
                name = _narrowed(op.architecture, self.class_of(value), operand.classes)
                self._narrowed[value] = name


@lru_cache(maxsize=4096)
def _narrowed(target: str | None, name: str, allowed: tuple[str, ...]) -> str:
    """With no register in common it stays as it is, for llc's verifier to judge."""
    if name in allowed:
        return name
    registers = register_table(target)
    return (registers and registers.narrowed(name, allowed)) or name


def _values(function: FuncOp) -> Iterator[SSAValue]:
    for block in function.body.blocks:
        yield from block.args
        for op in block.ops:
            yield from op.results


def is_debug(op: Operation) -> bool:
    return isinstance(op, Instr) and (op.mir_name or "").startswith("DBG_")


class Kills:
    """Checks `killed` flags, so that a pass which gives a value a new use need not clear them."""

    def __init__(self, function: FuncOp) -> None:
        self._function = function
        self._last_uses: dict[SSAValue, set[Operation]] = {}

    @cached_property
    def _order(self) -> dict[Operation, int]:
        return {op: n for n, op in enumerate(self._function.instructions())}

    def ends_at(self, value: SSAValue, op: Operation) -> bool:
        if value.has_one_use() and _block_of(value) is op.parent:
            return True
        if value not in self._last_uses:
            self._last_uses[value] = self._find_last_uses(value)
        return op in self._last_uses[value]

    def _find_last_uses(self, value: SSAValue) -> set[Operation]:
        last: dict[Block | None, Operation] = {}
        live_out: set[Block | None] = set()
        for use in value.uses:
            user = use.operation
            if isinstance(user, Instr) and not is_debug(user):
                if use.index >= len(user.form.operand_positions):
                    live_out.add(user.parent)
                if self._order[user] >= self._order[last.get(user.parent, user)]:
                    last[user.parent] = user
        live_in = {*last} - {_block_of(value)}
        pending = [*live_in]
        while pending:
            block = pending.pop()
            for use in block.uses if block else ():
                predecessor = use.operation.parent
                live_out.add(predecessor)
                if predecessor is not _block_of(value) and predecessor not in live_in:
                    live_in.add(predecessor)
                    pending.append(predecessor)
        return {op for block, op in last.items() if block not in live_out}


def _block_of(value: SSAValue) -> Block | None:
    owner = value.owner
    return owner if isinstance(owner, Block) else owner.parent
