"""The types of a method's locals and stack at one place, and the stack map that lists them."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass

from ..classes import ClassRef, Code, Malformed, Method
from ..classfile import Cursor
from ..descriptors import OBJECT, descriptor_of
from .types import NULL, TOP, UNINITIALIZED_THIS, Slots, slots_of, type_of, uninitialized

_SIMPLE_TYPES = (TOP, "I", "F", "D", "J", NULL, UNINITIALIZED_THIS)
_OBJECT_TAG, _UNINITIALIZED_TAG = 7, 8
_ONE_ITEM, _RESERVED, _ONE_ITEM_FAR, _SAME_FAR, _FULL = 64, 128, 247, 251, 255
"""The first tag of each sort of frame (JVMS 4.7.4)."""


class Rejected(Exception):
    """The code is not type safe. Whoever knows the method and offset makes it a `VerifyError`."""


@dataclass(frozen=True)
class InterfaceCheck:
    """Before its instruction runs, an operand must be null or an instance of a type."""

    depth: int
    """Of its slot, where the top of the stack is 1."""
    name: str
    message: str


InterfaceChecks = dict[int, list[InterfaceCheck]]
"""By the offset of the instruction."""


@dataclass(frozen=True, slots=True)
class Frame:
    locals: Slots
    stack: Slots
    is_constructing: bool
    """Whether a constructor has yet to call another on `this`."""


def _frame(code: Code, local_types: list[str], stack_types: list[str]) -> Frame:
    locals, stack = slots_of(local_types), slots_of(stack_types)
    if len(locals) > code.max_locals or len(stack) > code.max_stack:
        raise Malformed("a frame has more slots than the method")
    unused = (TOP,) * (code.max_locals - len(locals))
    return Frame(locals + unused, stack, UNINITIALIZED_THIS in locals)


def _parameter_types(method: Method) -> list[str]:
    types = [*map(type_of, method.signature.parameters)]
    if method.is_static:
        return types
    is_new = method.name == "<init>" and method.owner.name != OBJECT
    return [UNINITIALIZED_THIS if is_new else descriptor_of(method.owner.name), *types]


def entry_frame(method: Method, code: Code) -> Frame:
    return _frame(code, _parameter_types(method), [])


def stated_frames(method: Method, code: Code, news: Container[int]) -> Iterator[tuple[int, Frame]]:
    """Each frame of the method's stack map, with its offset. `news` are the offsets of `new`s."""
    if code.stack_map is None:
        return
    cursor = Cursor(code.stack_map)

    def read_type() -> str:
        tag = cursor.u1()
        if tag < len(_SIMPLE_TYPES):
            return _SIMPLE_TYPES[tag]
        operand = cursor.u2()
        if tag == _OBJECT_TAG and isinstance(cls := method.owner.constant(operand), ClassRef):
            return descriptor_of(cls.name)
        if tag == _UNINITIALIZED_TAG and operand in news:
            return uninitialized(operand)
        raise Malformed("the stack map holds a bad type")

    def read_types(count: int) -> list[str]:
        return [read_type() for _ in range(count)]

    locals, offset = _parameter_types(method), -1
    for _ in range(cursor.u2()):
        tag = cursor.u1()
        if _RESERVED <= tag < _ONE_ITEM_FAR:
            raise Malformed(f"the stack map holds the reserved tag {tag}")
        offset += 1 + (tag % _ONE_ITEM if tag < _RESERVED else cursor.u2())
        stack: list[str] = []
        if _ONE_ITEM <= tag <= _ONE_ITEM_FAR:
            stack = read_types(1)
        elif tag == _FULL:
            locals = read_types(cursor.u2())
            stack = read_types(cursor.u2())
        elif tag > _SAME_FAR:
            locals += read_types(tag - _SAME_FAR)
        elif _ONE_ITEM_FAR < tag < _SAME_FAR:
            if _SAME_FAR - tag > len(locals):
                raise Malformed("the stack map drops locals that are not there")
            del locals[tag - _SAME_FAR :]
        yield offset, _frame(code, locals, stack)
    if cursor.position != len(cursor.data):
        raise Malformed("there are bytes after the end of the stack map")
