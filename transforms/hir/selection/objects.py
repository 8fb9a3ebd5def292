"""The inline sequences of the runtime's ABI: allocation, type tests and heap accesses."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i8, i32, i64
from xdsl.ir import Block, SSAValue

from ....dialects import hir
from ....dialects.ext import build
from ....frontends.java.classes import MemberRef
from ....frontends.java.descriptors import OBJECT, array_of
from ....runtime.java import abi
from .code import Code, RecentWrites
from .skeleton import Interior

OBJECT_ARRAY = array_of(OBJECT)
_MOST_COMPARED = 3
"""How many classes a test of an interface compares one by one."""


def class_word(code: Code, reference: SSAValue) -> SSAValue:
    return code.load(i32, reference, abi.OBJECT_CLASS)


def address_of(code: Code, interior: Interior, subject: str) -> SSAValue:
    """The pointer to a field or an element, which must be used at once."""
    holder, index = interior.holder, interior.index
    if subject[0] == "[":
        assert holder is not None
        size = abi.size_of(subject[1])
        if isinstance(index, int):
            offset = abi.ARRAY_DATA + size * index
            return code.offset(
                holder, offset if build.fits_gep(offset) else code.constant(offset, i64)
            )
        scaled = code(build.gep(holder, build.integer_type(8 * size), [index]))
        return code.offset(scaled, abi.ARRAY_DATA)
    ref = MemberRef.parse(subject)
    field = code.program.hierarchy.load(ref.owner).fields[ref.name, ref.descriptor]
    if field.is_static or holder is None:
        return code.symbol(abi.static_symbol(ref.owner, ref.name, ref.descriptor))
    return code.offset(holder, code.program.layout.field_offset(field))


def mark_card(code: Code, address: SSAValue) -> None:
    card = code.binary(llvm.LShrOp, code.convert(llvm.PtrToIntOp, address, i64), abi.CARD_SHIFT)
    code.store(code.constant(1, i8), code.convert(llvm.IntToPtrOp, card, build.PTR))


def _bump(
    code: Code, name: str, size: SSAValue | int, length: SSAValue | None, is_cold: bool
) -> SSAValue:
    entry, extra = (abi.NEW, ()) if length is None else (abi.NEW_ARRAY, (length,))
    arguments = (code.class_symbol(name, hir.MANAGED), *extra)
    if is_cold:
        (result,) = code.runtime(entry, *arguments).results
        code.recent = RecentWrites(result)
        return result
    thread, done = code.thread(), Block(arg_types=[hir.MANAGED])
    start = code.load(hir.MANAGED, thread, abi.THREAD_TOP)
    end = code.offset(start, size)
    fits = code.compare("ule", end, code.load(i64, thread, abi.THREAD_END))
    fast = code.slow_path_unless(fits)
    code.jump(done, *code.runtime(entry, *arguments).results)
    code.enter(fast)
    code.store(end, thread, abi.THREAD_TOP)
    code.store(code.class_symbol(name), start, abi.OBJECT_CLASS)
    if length is not None:
        code.store(length, start, abi.ARRAY_LENGTH)
    code.jump(done, start)
    code.enter(done)
    code.recent = RecentWrites(done.args[0])
    return done.args[0]


def allocate(code: Code, name: str, is_cold: bool) -> SSAValue:
    size = code.program.layout.instance_size(code.program.hierarchy.load(name))
    return _bump(code, name, size, None, is_cold)


def allocate_array(code: Code, name: str, length: SSAValue, is_cold: bool) -> SSAValue:
    element, padding = abi.size_of(name[1]), abi.OBJECT_ALIGNMENT - 1
    if (count := build.integer_value(length)) is not None:
        size = abi.ARRAY_DATA + element * count + padding & ~padding
        return _bump(code, name, size, length, is_cold or count < 0 or not build.fits_gep(size))
    if is_cold:
        return _bump(code, name, 0, length, is_cold)
    # As an unsigned number, a negative length is too long for the fast path.
    data = code.binary(llvm.MulOp, code.convert(llvm.ZExtOp, length, i64), element)
    size = code.binary(
        llvm.AndOp, code.binary(llvm.AddOp, data, abi.ARRAY_DATA + padding), ~padding
    )
    return _bump(code, name, size, length, is_cold)


def _few_classes(code: Code, name: str) -> list[str] | None:
    """The classes of all instances of a class, if comparing them is the quickest test."""
    element = name.lstrip("[")
    if element != name and len(element) == 1:
        return [name]
    cls = code.program.hierarchy.load(element if element == name else element[1:-1])
    if element != name:
        return [name] if cls.is_final else None
    classes = code.program.few_instances(cls, _MOST_COMPARED if cls.is_interface else 1)
    return None if classes is None else [each.name for each in classes]


def _ask_runtime(code: Code, word: SSAValue, target: SSAValue, yes: Block, no: Block) -> None:
    answer = code.runtime(abi.IS_SUBTYPE, code.pointer(word), target).results[0]
    code.branch(code.compare("ne", answer, 0), yes, no)


def test_instance(code: Code, reference: SSAValue, name: str, yes: Block, no: Block) -> None:
    """Branch on whether an object, which is not null, is an instance of a class."""
    word, target = class_word(code, reference), code.class_symbol(name)
    if (classes := _few_classes(code, name)) is not None:
        for each in classes[:-1]:
            code.leave_if(code.compare("eq", word, code.class_symbol(each)), yes)
        last = code.class_symbol(classes[-1]) if classes else target
        code.branch(code.compare("eq", word, last), yes, no)
        return
    if name[0] == "[":
        code.leave_if(code.compare("eq", word, target), yes)
    offset = code.program.layout.check_offset(name)
    found = code.compare("eq", code.load(i32, code.pointer(word), offset), target)
    if offset == abi.CLASS_CACHE:
        code.leave_if(found, yes)
        _ask_runtime(code, word, code.class_symbol(name, build.PTR), yes, no)
    else:
        code.branch(found, yes, no)


def test_store(
    code: Code, array: SSAValue, value: SSAValue, declared: str, yes: Block, no: Block
) -> None:
    """Branch on whether an array of the `declared` class can hold an object that is not null."""
    array_class = class_word(code, array)
    if declared == OBJECT_ARRAY:
        code.leave_if(code.compare("eq", array_class, code.class_symbol(declared)), yes)
    element = code.load(i32, code.pointer(array_class), abi.CLASS_ELEMENT)
    word = class_word(code, value)
    code.leave_if(code.compare("eq", word, element), yes)
    offset = code.load(i32, code.pointer(element), abi.CLASS_CHECK_OFFSET)
    found = code.load(i32, code.pointer(word), code.convert(llvm.ZExtOp, offset, i64))
    slow = Block()
    code.expect(code.compare("eq", found, element), yes, slow)
    code.enter(slow, out_of_line=True)
    _ask_runtime(code, word, code.pointer(element), yes, no)
