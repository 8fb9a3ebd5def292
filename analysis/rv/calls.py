"""Values that flow between machine functions, where the module holds every caller."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xdsl.ir import SSAValue

from ...dialects import mach, rv
from ...dialects.mach import FuncOp, Instr, Opaque, Reg, Symbol, Value
from ...ir import ops_of
from .code import Input, is_integer

_CALLS = (mach.CALL, mach.TAIL_CALL)


def _defines(op: Instr, register: str) -> bool:
    return op.form.clobbers is not None or any(
        each.flags & mach.DEF and register in str(each.name).split("_")
        for each in op.form.registers
    )


def _last_writer(op: Instr, register: str) -> Instr | None:
    """The instruction before `op` in its block that sets a register."""
    previous = op.prev_op
    while isinstance(previous, Instr):
        if _defines(previous, register) or previous.opcode.is_call:
            return previous
        previous = previous.prev_op
    return None


def _passed(op: Instr, register: str) -> Input:
    """What a call or a return finds in a register."""
    writer = _last_writer(op, register)
    if isinstance(writer, mach.COPY):
        match writer.form.data[:2], writer.rs1:
            case (Reg(name), Value(flags, sub=None)), SSAValue() as source if name == register:
                if is_integer(source) and not flags & mach.UNDEF:
                    return Input(source, op.parent)
            case (Reg(name), source), _ if name == register and rv.is_zero(source):
                return Input(0)
            case _:
                pass
    return Input(None)


def _callee(op: Instr | None) -> str | None:
    if op and type(op) in _CALLS and isinstance(symbol := op.callee, Symbol):
        return None if symbol.offset else symbol.name
    return None


class Suppliers(NamedTuple):
    """All the calls of a function, or all the ways out of one, and the register that they fill."""

    ops: Sequence[Instr]
    register: str
    is_result: bool


class CallGraph:
    """To these analyses an argument is a phi of what callers pass, and a result of the returns."""

    def __init__(self, functions: Iterable[FuncOp]) -> None:
        functions = list(functions)
        self.closed = {f.sym_name.data: f for f in functions if rv.CLOSED in f.attributes}
        self._calls: dict[str, list[Instr]] = {}
        for function in functions if self.closed else ():
            for block in function.body.blocks:
                for op in ops_of(block):
                    if isinstance(op, Instr) and (op.form.symbols or type(op) in _CALLS):
                        self._note(op)

    def _note(self, op: Instr) -> None:
        if (callee := _callee(op)) is not None:
            self._calls.setdefault(callee, []).append(op)
        elif type(op) in _CALLS and isinstance(external := op.callee, Opaque):
            # LLVM's own calls, as of `&memset`, reach an internal function of that name.
            self.closed.pop(external.text.rpartition("&")[2], None)
        else:
            for symbol in op.form.symbols:
                self.closed.pop(symbol.name, None)

    def inputs(self, value: SSAValue) -> Sequence[Input] | None:
        """For a copy of an argument or of a call's result, all that it can be."""
        if (found := self.suppliers(value)) is None:
            return None
        return [
            Input(None)
            if found.is_result and type(op) is not mach.RETURN
            else _passed(op, found.register)
            for op in found.ops
        ]

    def suppliers(self, value: SSAValue) -> Suppliers | None:
        copy = value.owner
        if not isinstance(copy, mach.COPY) or not self.closed or not is_integer(value):
            return None
        source, block = copy.rs1, copy.parent
        if not isinstance(source, Reg) or source.name not in _ARGUMENT_REGISTERS or block is None:
            return None
        register = str(source.name)
        if (writer := _last_writer(copy, register)) is not None:
            exits = self._exits(_callee(writer))
            return Suppliers(exits, register, is_result=True) if exits else None
        function = copy.parent_op()
        if not isinstance(function, FuncOp) or block.prev_block or block.uses:
            return None
        if (name := function.sym_name.data) not in self.closed or name not in self._calls:
            return None
        return Suppliers(self._calls[name], register, is_result=False)

    def _exits(self, callee: str | None) -> Sequence[Instr]:
        if callee not in self.closed:
            return ()
        exits = (block.last_op for block in self.closed[callee].body.blocks)
        return [
            op
            for op in exits
            if isinstance(op, Instr) and type(op) is not mach.UNREACHABLE
            if not op.successors or type(op) is mach.LEAVE
        ]


_ARGUMENT_REGISTERS = frozenset(f"x{n}" for n in (*range(10, 18), *range(28, 32)))
