"""The two ways through a method: checking the frames that it states, and inferring them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from heapq import heappop, heappush

from ..bytecode import (
    Instruction,
    UnsupportedSubroutine,
    branch_targets,
    falls_through,
    instructions_of,
)
from ..classes import ClassFile, Code, Handler, Malformed, Method
from ..descriptors import THROWABLE, class_name, descriptor_of
from ..errors import LinkageError, dotted
from ..opcodes import Family
from .effects import Machine
from .frames import Frame, InterfaceCheck, InterfaceChecks, Rejected, entry_frame, stated_frames
from .loader import Loader
from .types import ANY_OBJECT, TOP, Slots, Types, spelled

_STACK_MAPS_SINCE = 6
"""In this release a class whose maps are wrong still gets its types inferred."""
_BRANCHES = (Family.IF, Family.GOTO, Family.SWITCH)


def _caught(handler: Handler) -> str:
    return descriptor_of(handler.catches or THROWABLE)


class _Walk(ABC):
    """Over one method. A subclass says what it means for control to arrive somewhere."""

    def __init__(self, hierarchy: Loader, method: Method, code: Code) -> None:
        self.method, self.code = method, code
        self.types = Types(hierarchy)
        self.offset = 0
        """Of the instruction at hand."""
        self.instructions: dict[int, Instruction] = {}
        self.following: dict[int, int] = {}
        self.news: dict[int, str] = {}
        self._last_caught: dict[Handler, tuple[Slots, bool]] = {}

    @abstractmethod
    def arrive(self, offset: int, frame: Frame) -> None: ...

    @abstractmethod
    def walk(self, machine: Machine) -> None: ...

    def _decode(self) -> None:
        try:
            for instruction, end in instructions_of(self.code.bytecode, self.method.owner):
                self.instructions[self.offset], self.following[self.offset] = instruction, end
                if instruction.opcode.family is Family.NEW:
                    self.news[self.offset] = instruction.operand
                self.offset = end
        except UnsupportedSubroutine:
            raise
        except Malformed as fault:
            raise Rejected(str(fault)) from None
        self.offset = 0

    def _check_handlers(self) -> None:
        ends = {*self.following.values()}
        for handler in self.code.handlers:
            is_aligned = {handler.start, handler.target} <= self.instructions.keys()
            if not (is_aligned and handler.end in ends and handler.start < handler.end):
                raise Malformed("a handler's range or target is not on an instruction")
            if not self.types.is_assignable(_caught(handler), descriptor_of(THROWABLE)):
                raise Rejected(
                    f"a handler catches {dotted(handler.catches)}, which is no Throwable"
                )

    def _reach_handlers(self, locals: Slots, is_constructing: bool) -> None:
        for handler in self.code.handlers:
            if handler.start <= self.offset < handler.end:
                if self._last_caught.get(handler) != (state := (locals, is_constructing)):
                    self._last_caught[handler] = state
                    self.arrive(handler.target, Frame(locals, (_caught(handler),), is_constructing))

    def step(self, machine: Machine) -> bool:
        """Run the instruction at `offset`, and give whether the next one follows it."""
        instruction = self.instructions[self.offset]
        family, was_constructing = instruction.opcode.family, machine.is_constructing
        self._reach_handlers(machine.locals, was_constructing)
        machine.run(instruction)
        if family is Family.INVOKE and instruction.operand.name == "<init>":
            # If it throws, the object is fit neither for use nor for another constructor.
            self._reach_handlers(machine.locals, was_constructing)
        elif family in _BRANCHES:
            for target in branch_targets(instruction):
                self.arrive(target, machine.frame())
        if not falls_through(instruction):
            return False
        if self.following[self.offset] not in self.instructions:
            raise Rejected("control falls off the end of the code")
        return True

    def _complaint(self, expected: str) -> str:
        impostor = self.types.impostors.get(expected, ANY_OBJECT)
        subject = "The object" if impostor == ANY_OBJECT else f"Class {spelled(impostor)}"
        if self.types.hierarchy.load(class_name(expected)).is_interface:
            return f"{subject} does not implement the requested interface {spelled(expected)}"
        return f"{subject} does not extend {spelled(expected)} in lowerdeck's class library"

    def _interface_checks(self, machine: Machine) -> InterfaceChecks:
        checks: InterfaceChecks = {}
        for offset, depth, type_ in sorted(machine.typed_operands) if self.types.impostors else ():
            if self.types.is_in_doubt(type_):
                check = InterfaceCheck(depth, class_name(type_), self._complaint(type_.lstrip("[")))
                checks.setdefault(offset, []).append(check)
        return checks

    def verify(self) -> InterfaceChecks:
        try:
            self._decode()
            machine = Machine(self.method, self.code, self.types, self.news)
            machine.enter(entry_frame(self.method, self.code))
            self._check_handlers()
            self.walk(machine)
        except UnsupportedSubroutine as fault:
            if self.method.owner.java_version <= _STACK_MAPS_SINCE:
                return {}  # The compilers refuse the method, and the rest of its class can run.
            raise self._error(fault) from None
        except Rejected as fault:
            raise self._error(fault) from None
        return self._interface_checks(machine)

    def _error(self, fault: Exception) -> LinkageError:
        instruction = self.instructions.get(self.offset)
        mnemonic = f" ({instruction.opcode.mnemonic})" if instruction else ""
        return LinkageError(
            "VerifyError", f"{self.method}, offset {self.offset}{mnemonic}: {fault}"
        )


class _Checking(_Walk):
    """JVMS 4.10.1: one pass, in which each jump must fit the frame that its target states."""

    def arrive(self, offset: int, frame: Frame) -> None:
        stated = self._stated.get(offset)
        if stated is None:
            raise Rejected(f"the stack map has no frame for offset {offset}")
        if len(frame.stack) != len(stated.stack) or frame.is_constructing > stated.is_constructing:
            raise Rejected(f"the frame does not fit the one stated for offset {offset}")
        for found, expected in zip(
            frame.locals + frame.stack, stated.locals + stated.stack, strict=True
        ):
            if found != expected and not self.types.is_assignable(found, expected):
                raise Rejected(
                    f"offset {offset} expects {spelled(expected)}, but gets {spelled(found)}"
                )

    def walk(self, machine: Machine) -> None:
        self._stated: dict[int, Frame] = {}
        for offset, frame in stated_frames(self.method, self.code, self.news):
            if offset not in self.instructions:
                raise Rejected(f"the stack map has a frame at {offset}, where no instruction is")
            self._stated[offset] = frame
        is_reached = True
        for offset in self.instructions:
            self.offset = offset
            if self.offset in self._stated:
                if is_reached:
                    self.arrive(self.offset, machine.frame())
                machine.enter(self._stated[self.offset])
            elif not is_reached:
                raise Rejected("the stack map has no frame for it")
            is_reached = self.step(machine)


class _Inferring(_Walk):
    """JVMS 4.10.2: frames are merged where paths meet, until none changes."""

    def _merged(self, known: Frame, frame: Frame) -> Frame:
        merge = self.types.merge
        stack = tuple(map(merge, known.stack, frame.stack))
        if len(known.stack) != len(frame.stack) or TOP in stack:
            raise Rejected("paths with different stacks meet")
        locals = tuple(map(merge, known.locals, frame.locals))
        return Frame(locals, stack, known.is_constructing or frame.is_constructing)

    def arrive(self, offset: int, frame: Frame) -> None:
        known = self._frames.get(offset)
        merged = self._merged(known, frame) if known else frame
        if len(merged.stack) > self.code.max_stack:
            raise Rejected(f"the stack outgrows its {self.code.max_stack} slots")
        if merged != known:
            self._frames[offset] = merged
            if offset not in self._waiting:
                self._waiting.add(offset)
                heappush(self._queue, offset)

    def _joins(self) -> set[int]:
        joins = {handler.target for handler in self.code.handlers}
        for instruction in self.instructions.values():
            self.offset = instruction.offset
            for target in branch_targets(instruction):
                if target not in self.instructions:
                    raise Rejected(f"there is no instruction at {target} to go to")
                joins.add(target)
        return joins

    def walk(self, machine: Machine) -> None:
        joins = self._joins()
        self._frames, self._waiting, self._queue = {0: machine.frame()}, {0}, [0]
        while self._queue:
            self.offset = heappop(self._queue)
            self._waiting.remove(self.offset)
            machine.enter(self._frames[self.offset])
            while self.step(machine):
                self.offset = self.following[self.offset]
                if self.offset in joins:
                    self.arrive(self.offset, machine.frame())
                    break


def _verify_with(
    walk: type[_Walk], hierarchy: Loader, cls: ClassFile
) -> dict[Method, InterfaceChecks]:
    found: dict[Method, InterfaceChecks] = {}
    for method in cls.methods.values():
        try:
            if method.read_code and (
                checks := walk(hierarchy, method, method.read_code()).verify()
            ):
                found[method] = checks
        except Malformed as fault:
            raise LinkageError("ClassFormatError", f"{method}: {fault}") from None
    return found


def verify_class(hierarchy: Loader, cls: ClassFile) -> dict[Method, InterfaceChecks]:
    """Raises `LinkageError` unless every method is safe, given the checks that it gives."""
    if cls.java_version >= _STACK_MAPS_SINCE:
        try:
            return _verify_with(_Checking, hierarchy, cls)
        except LinkageError as error:
            if cls.java_version > _STACK_MAPS_SINCE or error.kind != "VerifyError":
                raise
    return _verify_with(_Inferring, hierarchy, cls)
