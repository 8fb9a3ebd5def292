"""What a method's code may take from a whole program, as questions that a later build asks again.

Of the program's own classes, code depends on the outlines of those that it names, and on the bodies
of the methods that it is or might take in. The library is the same in each build that shares a key.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from ...diagnostics import Error
from ...frontends.java.assumptions import Question
from ...frontends.java.bytecode import CALL_SITE_METHOD, site_index
from ...frontends.java.classes import ClassFile, MemberRef, Method
from ...frontends.java.errors import LinkageError
from ...frontends.java.flow import Flow
from ...frontends.java.hierarchy import Hierarchy
from ...frontends.java.program import Program
from ...frontends.java.watching import Reading, WatchedHierarchy


def is_own(hierarchy: Hierarchy, cls: ClassFile) -> bool:
    """Whether a class is the program's, or has been made for it."""
    host = hierarchy.host_of(cls)
    return not (host.is_trusted and host.data)


def _outline(cls: ClassFile) -> Iterator[object]:
    yield cls.flags, cls.supertypes, cls.source_file, cls.java_version, cls.is_hidden, cls.nesting
    yield cls.nest_host, sorted(cls.nest_members), cls.permitted is None
    yield sorted(cls.permitted or ())
    yield [(key, field.flags, field.constant) for key, field in cls.fields.items()]
    yield [(key, method.flags) for key, method in cls.methods.items()]


def _body(program: Program, method: Method) -> Iterator[object]:
    """With its constants in place of their numbers, which an edit elsewhere in the class shifts."""
    flow = program.flow(method)
    yield flow.code.max_locals, flow.code.handlers, flow.code.lines, len(flow.code.bytecode)
    yield program.hierarchy.interface_checks(method)
    for block in flow.blocks:
        for instruction in block.instructions:
            operand = instruction.operand
            yield instruction.offset, instruction.opcode.mnemonic, operand, instruction.pops
            is_site = isinstance(operand, MemberRef) and operand.name == CALL_SITE_METHOD
            if is_site and not method.owner.is_hidden:
                yield method.owner.constant(site_index(operand.owner) or 0)


def _digest(parts: Iterator[object]) -> bytes:
    return sha256(ascii([*parts]).encode()).digest()[:16]


def _look_up(program: Program, question: Question) -> object:
    load = program.hierarchy.load
    match question:
        case "outline", cls:
            return _digest(_outline(load(cls)))
        case "body", name if (method := program.method(name)) and method.read_code:
            return _digest(_body(program, method))
        case "link_error", cls:
            return program.hierarchy.link_error(load(cls))
        case "lets_itself_out", cls:
            return program.lets_itself_out(load(cls))
        case "few_instances", cls, most:
            return program.few_instances(load(cls), most)
        case "only_target", cls, name if method := program.method(name):
            return program.only_target(load(cls), method)
        case "likely_classes", cls, name, caller, offset if method := program.method(name):
            return program.likely_classes(load(cls), method, caller, offset)
        case _:
            return NotImplemented


def answer(program: Program, question: Question) -> str:
    try:
        return repr(_look_up(program, question))
    except (LinkageError, Error) as error:
        return str(error)


class Recorder(Program):
    """A program that notes what it is asked, in its hierarchy's current reading."""

    def __init__(self, program: Program, hierarchy: WatchedHierarchy) -> None:
        super().__init__(hierarchy, program.layout)
        self.initialized_late = program.initialized_late
        self._program, self._watched = program, hierarchy
        self._answers: dict[Question, object] = {}

    def questions(self, reading: Reading) -> list[Question]:
        """All that the work within `reading` has depended on."""
        hierarchy, questions = self._watched, {*reading.answers}
        for name in hierarchy.with_supertypes(reading.classes):
            cls = hierarchy.find(name)
            if cls is None or is_own(hierarchy, cls):
                questions.add(("outline", name))
        questions.update(("link_error", c.name) for c in reading.verified if is_own(hierarchy, c))
        return sorted(questions)

    def _note_body(self, method: Method) -> None:
        if is_own(self.hierarchy, self.hierarchy.load(method.owner.name)):
            self._watched.note(("body", str(method)), None)

    def flow(self, method: Method) -> Flow:
        self._note_body(method)
        return self._program.flow(method)

    def may_inline(self, method: Method) -> bool:
        self._note_body(method)
        return super().may_inline(method)

    def _ask(self, *question: str | int) -> Any:
        """How the answer is found does not matter, but the classes in it do."""
        if question not in self._answers:
            with self._watched.watching():
                self._answers[question] = found = _look_up(self._program, question)
            self._watched.note(question, None)
            for each in found if isinstance(found, Sequence) else [found]:
                if isinstance(each, ClassFile | Method):
                    self.hierarchy.load(each.owner.name if isinstance(each, Method) else each.name)
        return self._answers[question]

    def lets_itself_out(self, cls: ClassFile) -> bool:
        return self._ask("lets_itself_out", cls.name)

    def few_instances(self, cls: ClassFile, most: int) -> Sequence[ClassFile] | None:
        return self._ask("few_instances", cls.name, most)

    def only_target(self, cls: ClassFile, method: Method) -> Method | None:
        return self._ask("only_target", cls.name, str(method))

    def likely_classes(
        self, cls: ClassFile, method: Method, caller: str, offset: int
    ) -> Sequence[ClassFile]:
        return self._ask("likely_classes", cls.name, str(method), caller, offset)
