"""Operands that must share a register with a result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeGuard

from xdsl.ir import BlockArgument, OpResult, SSAValue

from ...dialects import mach
from ...dialects.mach import DEF, Field, Instr, Machine, Reg, Value
from ...ir import block_of, successors_of
from ...rewriting import Pattern, Rewriter

_FEW_USES = 8


def ties_of(op: Instr, machine: Machine) -> Mapping[int, int]:
    """From the position of each tied use to that of its definition."""
    if not op.form.has_ties:
        return machine.ties(op)
    ties = dict(machine.ties(op))
    for position, entry in enumerate(op.form.data):
        if (type(entry) is Reg or type(entry) is Value) and entry.tied is not None:
            ties[position] = entry.tied
    return ties


def is_tie_met(op: Instr, use: int, definition: int) -> bool:
    """Whether a result may overwrite an operand: one register, or a value made just for it."""
    read, written = op.field(use), op.form.data[definition]
    if type(read) is Reg:
        return type(written) is Reg and read.name == written.name
    return (
        type(read) is OpResult
        and type(written) is Value
        and read.has_one_use()
        and read.op.parent is op.parent
    )


class Merit(NamedTuple):
    """How well a value suits being overwritten. The greater is the better."""

    ends_here: bool
    is_unclaimed: bool
    """It does not have the register of one block argument while the result goes to another."""
    is_carried: bool
    """Around a loop: it is a block argument, or has taken the register of one."""


class Merits:
    """Knows the merit of an operand, given the ties that `walk` has passed."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.carried: dict[SSAValue, BlockArgument] = {}

    def of(self, value: SSAValue, user: Instr) -> Merit:
        argument = self._argument_of(value)
        is_near = argument is not None or block_of(value) is user.parent
        taker = None if argument is None else _argument_given(user)
        is_claimed = taker not in (None, argument) and taker.block is argument.block  # pyright: ignore[reportOptionalMemberAccess]
        return Merit(is_near and _is_last_use(value, user), not is_claimed, argument is not None)

    def _argument_of(self, value: SSAValue) -> BlockArgument | None:
        return value if type(value) is BlockArgument else self.carried.get(value)

    def walk(self, tied: Iterable[Instr]) -> Iterator[Instr]:
        for op in tied:
            yield op
            for use, definition in ties_of(op, self.machine).items():
                if _is_value(read := op.field(use)) and (found := self._argument_of(read)):
                    if _is_value(written := op.field(definition)) and _is_last_use(read, op):
                        self.carried[written] = found


@dataclass(eq=False, repr=False)
class CommuteTiedOperands(Pattern):
    """Ties the operand that ends here; of two such, the one that a loop carries."""

    roots = (Instr,)

    machine: Machine
    merits: Merits

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        ties = ties_of(op, self.machine)
        if not ties or (pair := self.machine.commutable(op)) is None:
            return
        bound, free = pair if pair[0] in ties else reversed(pair)
        tied, other = op.field(bound), op.field(free)
        if bound not in ties or free in ties or not (_is_value(tied) and _is_value(other)):
            return
        if self.merits.of(other, op) > self.merits.of(tied, op):
            fields = op.flagged_fields
            fields[bound], fields[free] = fields[free], fields[bound]
            op.set_fields(fields)
            rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class CopyTiedOperand(Pattern):
    """An instruction that would overwrite what is needed again overwrites a copy."""

    roots = (Instr,)
    is_required = True

    machine: Machine

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        for use, definition in ties_of(op, self.machine).items():
            if is_tie_met(op, use, definition):
                continue
            read, written, entry = op.field(use), op.field(definition), op.form.data[use]
            if isinstance(written, Reg):
                copy = mach.COPY(Reg(written.name, DEF, written.reg_class), read)
                tied = entry.tied if isinstance(entry, Reg | Value) else None
                copied = Reg(written.name, 0, written.reg_class, None, tied)
            else:
                assert _is_value(written) and isinstance(entry, Reg | Value)
                copy = mach.COPY(read.type if _is_value(read) else written.type, read)
                copied = mach.Flagged(copy.result, Value(entry.flags, None, entry.tied))
            rewriter.insert_before(copy, op)
            op.set_field(use, copied)
            rewriter.notify_op_modified(op)


def _is_value(field: Field) -> TypeGuard[SSAValue]:
    """As `isinstance(field, SSAValue)`, which is slow for an abstract class."""
    return type(field) is OpResult or type(field) is BlockArgument


def _argument_given(op: Instr) -> BlockArgument | None:
    """The block argument that an op's result ends up in, after a few ops that alone use it."""
    for _ in range(_FEW_USES):
        if not op.results or (use := op.result.first_use) is None:
            break
        value, user = op.result, use.operation
        if not isinstance(user, Instr):
            break
        if "edges" in user.properties:
            for target, values in zip(successors_of(user), user.arguments, strict=True):
                if value in values:
                    return target.args[values.index(value)]
        op = user
    return None


def _is_last_use(value: SSAValue, op: Instr) -> bool:
    """A guess from the uses close by."""
    if value.has_one_use():
        return True
    users = [use.operation for use, _ in zip(value.uses, range(_FEW_USES + 1), strict=False)]
    others = {user for user in users if user is not op}
    earlier = op.prev_op
    for _ in range(4 * _FEW_USES):
        if earlier is None or not others:
            break
        others.discard(earlier)
        earlier = earlier.prev_op
    return not others and len(users) <= _FEW_USES
