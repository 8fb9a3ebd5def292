"""Atomic accesses that no instruction can make: those of 16 bytes, and those that are not aligned.

libatomic has a function for each aligned size. Its others take the size as an argument, and each
value through a pointer. Every call here is sequentially consistent.
"""

from dataclasses import dataclass

from xdsl.dialects.builtin import i1, i32, i64
from xdsl.ir import Attribute, Block, SSAValue

from ...dialects.ext import build, layout
from ...dialects.ext.atomics import Update
from ...dialects.ext.updates import updated
from .body import Body

_SEQUENTIALLY_CONSISTENT = 5
_FETCHING = (Update.ADD, Update.SUB, Update.AND, Update.OR, Update.XOR, Update.NAND)


@dataclass(frozen=True)
class Cell:
    """The memory of one access."""

    body: Body
    address: SSAValue
    type: Attribute
    is_aligned: bool

    def load(self) -> SSAValue:
        if self.is_aligned:
            return self._call("load", [], self.type)
        self._call("load", [found := self.body.temporary(self.type)], build.VOID)
        return self._read(found)

    def store(self, value: SSAValue) -> None:
        self._call("store", [self._passed(value)], build.VOID)

    def compare_exchange(self, expected: SSAValue, desired: SSAValue) -> tuple[SSAValue, SSAValue]:
        """What was found, and whether it was what was expected."""
        found = self._in_memory(expected)
        succeeded = self._call("compare_exchange", [found, self._passed(desired)], i1)
        return self._read(found), succeeded

    def update(self, update: Update, value: SSAValue) -> SSAValue:
        """Gives the old value."""
        if self.is_aligned and update is Update.XCHG:
            return self._call("exchange", [value], self.type)
        if self.is_aligned and update in _FETCHING:
            return self._call(f"fetch_{update.value}", [value], self.type)
        emit, again, done = self.body.emit, Block(arg_types=[self.type]), Block()
        self.body.function.body.add_block([again, done])
        emit.insert(build.br(again, [self.load()]))
        emit.block, (old,) = again, again.args
        found, succeeded = self.compare_exchange(old, updated(emit, update, old, value))
        emit.insert(build.cond_br(succeeded, done, again, (), [found]))
        emit.block = done
        return old

    def _call(self, name: str, values: list[SSAValue], output: Attribute) -> SSAValue:
        body, size = self.body, layout.size_of(self.type)
        order = body.number(_SEQUENTIALLY_CONSISTENT, i32)
        orders = [order, order] if name == "compare_exchange" else [order]
        arguments = [self.address, *values, *orders]
        if self.is_aligned:
            return body.library_call(f"__atomic_{name}_{size}", arguments, output)
        return body.library_call(f"__atomic_{name}", [body.number(size, i64), *arguments], output)

    def _passed(self, value: SSAValue) -> SSAValue:
        return value if self.is_aligned else self._in_memory(value)

    def _in_memory(self, value: SSAValue) -> SSAValue:
        self.body.emit.insert(build.store(value, slot := self.body.temporary(self.type)))
        return slot

    def _read(self, slot: SSAValue) -> SSAValue:
        return self.body.emit(build.load(slot, self.type))
