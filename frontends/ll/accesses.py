"""Loads and stores that are not atomic.

The types of the middle level are never packed. So an aggregate that LLVM lays out differently
goes to and from memory a member at a time.
"""

from dataclasses import dataclass

from xdsl.ir import SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.llvm_syntax.types import Type
from .body import Body

_LARGEST_PACKED = 1 << 15


@dataclass(frozen=True)
class Access:
    body: Body
    type: Type
    address: SSAValue
    alignment: int
    is_volatile: bool

    def load(self) -> SSAValue:
        emit, type_ = self.body.emit, self.body.types.stored_value(self.type)
        if self.body.types.is_packed(self.type):
            value = emit(build.undef(type_))
            for index, member in enumerate(self._members()):
                value = emit(build.insert(value, member.load(), [index]))
            return value
        if self.is_volatile:
            return emit(ext.VolatileLoadOp(self.address, type_))
        return emit(build.load(self.address, type_, self._low_alignment()))

    def store(self, value: SSAValue) -> None:
        emit = self.body.emit
        if self.body.types.is_packed(self.type):
            for index, member in enumerate(self._members()):
                member.store(emit(build.extract(value, [index])))
        elif self.is_volatile:
            emit.insert(ext.VolatileStoreOp(value, self.address))
        else:
            emit.insert(build.store(value, self.address, self._low_alignment()))

    def _low_alignment(self) -> int | None:
        natural = layout.alignment_of(self.body.types.value(self.type))
        return self.alignment if self.alignment < natural else None

    def _members(self) -> list["Access"]:
        body, types = self.body, self.body.types
        if types.size(self.type) > _LARGEST_PACKED:
            raise Error(f"a packed value of more than {_LARGEST_PACKED} bytes is not supported")
        count = layout.member_count(types.value(self.type))
        return [
            Access(body, type_, body.emit.offset(self.address, offset), 1, self.is_volatile)
            for type_, offset in (types.member(self.type, index) for index in range(count))
        ]
