"""What each instruction needs of the types in a frame, and what it leaves (JVMS 4.10.1.9)."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress

from ..bytecode import Instruction
from ..classes import Access, ClassRef, Code, Dynamic, MemberRef, Method, MethodHandle, MethodType
from ..descriptors import (
    CLASS,
    OBJECT,
    STRING,
    THROWABLE,
    descriptor_of,
    is_reference,
    signature,
)
from ..errors import LinkageError
from ..opcodes import Family
from .frames import Frame, Rejected
from .types import (
    ANY_OBJECT,
    NULL,
    TOP,
    UNINITIALIZED_THIS,
    UPPER_HALF,
    Slots,
    Types,
    is_uninitialized,
    slots_of,
    spelled,
    type_of,
    uninitialized,
)

_CONSTANT_CLASSES = {
    str: STRING,
    ClassRef: CLASS,
    MethodType: "java/lang/invoke/MethodType",
    MethodHandle: "java/lang/invoke/MethodHandle",
}
_WIDE = ("J", "D")
_MOST_DIMENSIONS = 255
_CLASS_CONSTANTS_SINCE, _INTERFACE_BODIES_SINCE = 5, 8


def _mismatch(expected: str, found: str) -> Rejected:
    return Rejected(f"expected {expected}, but found {spelled(found)}")


def _check_reference(type_: str) -> str:
    if not (is_reference(type_) or type_ == NULL or is_uninitialized(type_)):
        raise _mismatch("a reference", type_)
    return type_


class Machine:
    """Runs a method's instructions on types. Each raises `Rejected` if it does not apply."""

    def __init__(self, method: Method, code: Code, types: Types, news: Mapping[int, str]) -> None:
        """`news` has the class of each `new`, by its offset."""
        self._method, self._cls, self._max_stack = method, method.owner, code.max_stack
        self._this = descriptor_of(method.owner.name)
        self._types, self._hierarchy = types, types.hierarchy
        self._made = {uninitialized(offset): name for offset, name in news.items()}
        self.locals: Slots = ()
        self.stack: list[str] = []
        self.is_constructing = False
        self._offset = self._height = 0
        self.typed_operands: set[tuple[int, int, str]] = set()
        """The offset, the depth and the declared type of each reference that has been taken."""

    def enter(self, frame: Frame) -> None:
        self.locals, self.stack = frame.locals, [*frame.stack]
        self.is_constructing = frame.is_constructing

    def frame(self) -> Frame:
        return Frame(self.locals, tuple(self.stack), self.is_constructing)

    def run(self, instruction: Instruction) -> None:
        self._offset, self._height = instruction.offset, len(self.stack)
        _EFFECTS.get(instruction.opcode.family, Machine._by_kinds)(self, instruction)
        if len(self.stack) > self._max_stack:
            raise Rejected(f"the stack outgrows its {self._max_stack} slots")

    # The stack

    def _push(self, type_: str) -> None:
        if type_:
            self.stack += (type_, UPPER_HALF) if type_ in _WIDE else (type_,)

    def _pop_slot(self) -> str:
        if not self.stack:
            raise Rejected("the stack is empty")
        return self.stack.pop()

    def _pop(self, expected: str) -> str:
        found = self._pop_slot()
        if expected in _WIDE and found == UPPER_HALF:
            found = self._pop_slot()
        elif found in _WIDE:
            found = TOP
        if found != expected and not self._types.is_assignable(found, expected):
            raise _mismatch(spelled(expected), found)
        if expected[-1] == ";":
            self.typed_operands.add((self._offset, self._height - len(self.stack), expected))
        return found

    def _pop_kind(self, kind: str) -> str:
        return _check_reference(self._pop_slot()) if kind == "L" else self._pop(kind)

    def _by_kinds(self, instruction: Instruction) -> None:
        for kind in reversed(instruction.pops):
            self._pop_kind(kind)
        self._push(instruction.pushes)

    def _constant(self, instruction: Instruction) -> None:
        constant = instruction.operand
        if isinstance(constant, ClassRef) and self._cls.java_version < _CLASS_CONSTANTS_SINCE:
            raise Rejected("a class is no constant in a class file as old as this")
        if instruction.pushes != "L":
            self._push(instruction.pushes)
        elif isinstance(constant, Dynamic):
            self._push(constant.descriptor)
        else:
            self._push(NULL if constant is None else f"L{_CONSTANT_CLASSES[type(constant)]};")

    def _shuffle(self, instruction: Instruction) -> None:
        count, order = instruction.operand
        taken = self.stack[-count:]
        if len(taken) < count:
            raise Rejected("the stack is empty")
        if TOP in taken or UPPER_HALF in (taken[0], taken[order[0] if order else 0]):
            raise Rejected("the slots that it moves do not hold whole values")
        self.stack[-count:] = [taken[slot] for slot in order]

    # Locals

    def _local(self, index: int, kind: str) -> str:
        if index >= len(self.locals):
            raise Rejected(f"there is no local {index}")
        found = self.locals[index]
        if kind == "L":
            return _check_reference(found)
        if found != kind:
            raise _mismatch(f"{spelled(kind)} in local {index}", found)
        return found

    def _load(self, instruction: Instruction) -> None:
        self._push(self._local(instruction.operand, instruction.pushes))

    def _increment(self, instruction: Instruction) -> None:
        self._local(instruction.operand[0], "I")

    def _store(self, instruction: Instruction) -> None:
        value = slots_of([self._pop_kind(instruction.pops)])
        start, end = instruction.operand, instruction.operand + len(value)
        if end > len(self.locals):
            raise Rejected(f"there is no local {end - 1}")
        before, after = self.locals[:start], self.locals[end:]
        if before and before[-1] in _WIDE:
            before = (*before[:-1], TOP)
        if after and after[0] == UPPER_HALF:
            after = (TOP, *after[1:])
        self.locals = before + value + after

    # Arrays

    def _pop_array(self, element: str = "") -> str:
        """`element` is the variant of an access; any array will do without one."""
        array = self._pop_slot()
        found = {"Z": "B", "[": "L"}.get(array[1:2], array[1:2])
        if array != NULL and (array[0] != "[" or element not in ("", found)):
            wanted = {"": "", "L": " of references"}.get(element)
            raise _mismatch(
                f"an array{f' of {spelled(element)}' if wanted is None else wanted}", array
            )
        return array

    def _array_load(self, instruction: Instruction) -> None:
        self._pop("I")
        array = self._pop_array(instruction.opcode.variant)
        if instruction.pushes == "L":
            self._push(NULL if array == NULL else array[1:])
        else:
            self._push(instruction.pushes)

    def _array_store(self, instruction: Instruction) -> None:
        kind = instruction.pops[-1]
        self._pop(ANY_OBJECT if kind == "L" else kind)
        self._pop("I")
        self._pop_array(instruction.opcode.variant)

    def _array_length(self, instruction: Instruction) -> None:
        self._pop_array()
        self._push("I")

    def _new_array(self, instruction: Instruction) -> None:
        if instruction.operand.startswith("[" * (_MOST_DIMENSIONS + 1)):
            raise Rejected("the array has too many dimensions")
        for kind in instruction.pops:
            self._pop(kind)
        self._push(instruction.operand)

    # Objects

    def _replace(self, old: str, new: str) -> None:
        self.stack = [new if type_ == old else type_ for type_ in self.stack]
        if old in self.locals:
            self.locals = tuple(new if type_ == old else type_ for type_ in self.locals)

    def _new(self, instruction: Instruction) -> None:
        # An object from an earlier turn of a loop must not count as initialised with this one.
        self._replace(made := uninitialized(instruction.offset), TOP)
        self._push(made)

    def _check_cast(self, instruction: Instruction) -> None:
        self._pop(ANY_OBJECT)
        self._push(descriptor_of(instruction.operand))

    def _instance_of(self, instruction: Instruction) -> None:
        self._pop(ANY_OBJECT)
        self._push("I")

    def _throw(self, instruction: Instruction) -> None:
        self._pop(descriptor_of(THROWABLE))

    def _return(self, instruction: Instruction) -> None:
        result = self._method.signature.result
        if instruction.pops != ("L" if is_reference(result) else type_of(result)):
            raise Rejected(f"the method's result is {spelled(result)}")
        if instruction.pops:
            self._pop(type_of(result))
        if self.is_constructing:
            raise Rejected("the constructor has called neither super() nor this()")

    # Members

    def _check_protected(self, ref: MemberRef, holder: str) -> None:
        """Another package's protected member serves only this class's instances (4.10.1.8)."""
        hierarchy = self._hierarchy
        is_array_clone = holder[0] == "[" and (ref.owner, ref.name) == (OBJECT, "clone")
        if holder in (self._this, NULL) or is_array_clone:
            return
        if all(above.name != ref.owner for above in hierarchy.superclasses(self._cls)[1:]):
            return
        with suppress(LinkageError):  # The instruction throws it.
            is_method = ref.descriptor[0] == "("
            resolve = hierarchy.resolve_method if is_method else hierarchy.resolve_field
            member = resolve(ref, static=False)
            is_foreign = (
                member.flags & Access.PROTECTED and member.owner.package != self._cls.package
            )
            if is_foreign and not self._types.is_assignable(holder, self._this):
                raise Rejected(f"the protected {ref} is used on {spelled(holder)}")

    def _pop_holder(self, ref: MemberRef) -> None:
        self._check_protected(ref, self._pop(descriptor_of(ref.owner)))

    def _field(self, instruction: Instruction) -> None:
        ref, family = instruction.operand, instruction.opcode.family
        if ref.owner[0] == "[":
            raise Rejected("an array has no fields")
        if not instruction.pushes:
            self._pop(type_of(ref.descriptor))
        if family is Family.PUT_FIELD and self.stack[-1:] == [UNINITIALIZED_THIS]:
            # A constructor may set its own class's fields before it calls another.
            if ref.owner == self._cls.name and (ref.name, ref.descriptor) in self._cls.fields:
                self.stack[-1] = self._this
        if family in (Family.GET_FIELD, Family.PUT_FIELD):
            self._pop_holder(ref)
        if instruction.pushes:
            self._push(type_of(ref.descriptor))

    def _construct(self, ref: MemberRef) -> None:
        receiver = self._pop_slot()
        if receiver == UNINITIALIZED_THIS:
            if ref.owner not in (self._cls.name, self._cls.super_name):
                raise Rejected(f"{ref} is a constructor of neither this class nor its superclass")
            self._replace(receiver, self._this)
            self.is_constructing = False
        elif self._made.get(receiver) == ref.owner:
            self._check_protected(ref, descriptor_of(ref.owner))
            self._replace(receiver, descriptor_of(ref.owner))
        else:
            raise _mismatch(f"a new {spelled(descriptor_of(ref.owner))}", receiver)

    def _pop_special_receiver(self, ref: MemberRef) -> None:
        cls = self._cls
        if ref.owner not in (cls.name, cls.super_name, *cls.interfaces):
            if ref.in_interface or not self._types.is_assignable(self._this, f"L{ref.owner};"):
                raise Rejected(f"{ref} is in no superclass or direct superinterface")
        self._pop(self._this)

    def _check_sort_of_constant(self, ref: MemberRef, variant: str) -> None:
        is_either = variant in ("static", "special")
        if is_either and self._cls.java_version >= _INTERFACE_BODIES_SINCE:
            return
        if bool(ref.in_interface) != (variant == "interface"):
            raise Rejected(f"{ref} is named by the wrong sort of constant")

    def _invoke(self, instruction: Instruction) -> None:
        ref, variant = instruction.operand, instruction.opcode.variant
        self._check_sort_of_constant(ref, variant)
        callee = signature(ref.descriptor)
        for parameter in reversed(callee.parameters):
            self._pop(type_of(parameter))
        if ref.name == "<init>":
            self._construct(ref)
        elif variant == "special":
            self._pop_special_receiver(ref)
        elif variant == "virtual":
            self._pop_holder(ref)
        elif variant == "interface":
            self._pop(descriptor_of(ref.owner))
        self._push(type_of(callee.result))


_EFFECTS: dict[Family, Callable[[Machine, Instruction], None]] = {
    Family.CONSTANT: Machine._constant,
    Family.LOAD: Machine._load,
    Family.STORE: Machine._store,
    Family.INCREMENT: Machine._increment,
    Family.ARRAY_LOAD: Machine._array_load,
    Family.ARRAY_STORE: Machine._array_store,
    Family.ARRAY_LENGTH: Machine._array_length,
    Family.SHUFFLE: Machine._shuffle,
    Family.RETURN: Machine._return,
    Family.GET_STATIC: Machine._field,
    Family.PUT_STATIC: Machine._field,
    Family.GET_FIELD: Machine._field,
    Family.PUT_FIELD: Machine._field,
    Family.INVOKE: Machine._invoke,
    Family.NEW: Machine._new,
    Family.NEW_ARRAY: Machine._new_array,
    Family.THROW: Machine._throw,
    Family.CHECK_CAST: Machine._check_cast,
    Family.INSTANCE_OF: Machine._instance_of,
}
"""The other families need only the kinds that their opcodes state."""
