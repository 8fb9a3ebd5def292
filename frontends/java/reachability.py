"""Which methods of a whole program can run, by rapid type analysis.

A virtual call reaches a method only through a class that reachable code instantiates. The same
closure is taken twice in a build: over bytecode, which gives the compiler a closed world, and
over what the compiled code still needs, which leaves out what was inlined or proved dead.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ...runtime.java import abi
from .classes import Access, ClassFile, MemberRef, Method
from .descriptors import ARRAY_SUPERTYPES, OBJECT
from .errors import LinkageError
from .hierarchy import Hierarchy
from .keeping import Keep, Reflection
from .program import MOST_GUESSES, Program
from .uses import Use, uses_of

_QUIET_CLASSES = frozenset(
    f"java/lang/{name}"
    for name in (
        "Math",
        "StrictMath",
        "Integer",
        "Long",
        "Short",
        "Byte",
        "Character",
        "Double",
        "Float",
    )
)


@dataclass(frozen=True)
class Reason:
    """The instruction that first made a method reachable."""

    caller: Method
    offset: int


class Closure:
    """A growing set of methods. Whoever takes one from `pending` reports its uses with `add`."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._hierarchy = program.hierarchy
        self.reasons: dict[Method, Reason | None] = {}
        """The runtime's own calls have none."""
        self.pending: deque[Method] = deque()
        self.instances: defaultdict[ClassFile, list[ClassFile]] = defaultdict(list)
        """For each class or interface, the instantiated classes at or under it."""
        self._calls: defaultdict[ClassFile, dict[Method, Reason | None]] = defaultdict(dict)
        self._seen: dict[tuple[Use, str], None] = {}

    def add_roots(self, main_class: ClassFile, main: Method) -> Closure:
        self.reach(main)
        self.add(Use.INITIALIZATION, main_class.name)
        for name in abi.ROOT_CLASSES:
            self.add(Use.INSTANCE, name)
        for root in abi.ROOT_METHODS:
            self.add(Use.INITIALIZATION, root[0])
            self.add(Use.CALL, str(MemberRef(*root)))
        return self

    def names(self, use: Use) -> list[str]:
        return [name for each, name in self._seen if each is use]

    def reach(self, method: Method | None, reason: Reason | None = None) -> None:
        if method is None or self._hierarchy.link_error(method.owner):
            return
        if method not in self.reasons:
            self.reasons[method] = reason
            if method.read_code is not None:
                self.pending.append(method)

    def _selected(self, receivers: Iterable[ClassFile], method: Method) -> Iterator[Method]:
        for receiver in receivers:
            with suppress(LinkageError):
                yield self._hierarchy.select(receiver, method)

    def add(self, use: Use, name: str, reason: Reason | None = None) -> None:
        if (use, name) in self._seen:
            return
        self._seen[use, name] = None
        hierarchy = self._hierarchy
        if use is Use.CALL:
            self.reach(self._program.method(name), reason)
        elif use is Use.VIRTUAL_CALL:
            declared, method = self._resolve(name)
            self._calls[declared].setdefault(method, reason)
            for target in self._selected(self.instances[declared], method):
                self.reach(target, reason)
        elif name[0] != "[":
            self._add_class(use, hierarchy.load(name), reason)

    def _resolve(self, name: str) -> tuple[ClassFile, Method]:
        """The class of a virtual call's receiver, and the method."""
        ref = MemberRef.parse(name)
        # Arrays have Object's methods, and are instances of two interfaces besides.
        is_of_arrays = ref.owner[0] == "[" or ref.owner in ARRAY_SUPERTYPES
        method = self._hierarchy.resolve_method(ref, static=False)
        return self._hierarchy.load(OBJECT if is_of_arrays else ref.owner), method

    def targets(self, use: Use, name: str) -> set[Method]:
        """What a call can run."""
        if use is Use.CALL:
            return {*filter(None, [self._program.method(name)])}
        declared, method = self._resolve(name)
        return {*self._selected(self.instances[declared], method)}

    def _add_class(self, use: Use, cls: ClassFile, reason: Reason | None) -> None:
        hierarchy = self._hierarchy
        if use is Use.INSTANCE:
            for above in (*hierarchy.superclasses(cls), *hierarchy.interfaces(cls)):
                self.instances[above].append(cls)
                for method, call in self._calls[above].items():
                    self.reach(next(self._selected([cls], method), None), call)
        elif use is Use.INITIALIZATION:
            self._initialise(cls, reason)
        elif cls.flags & Access.ENUM:
            self.reach(cls.methods.get(("values", f"()[L{cls.name};")), reason)
            self.add(Use.INITIALIZATION, cls.name, reason)

    def _initialise(self, cls: ClassFile, reason: Reason | None) -> None:
        classes = [cls]
        for each in classes:
            self.reach(each.initialiser, reason)
            self.add(Use.LITERAL, each.name, reason)
            for first in self._hierarchy.initialised_first(each):
                if (Use.INITIALIZATION, first.name) not in self._seen:
                    self._seen[Use.INITIALIZATION, first.name] = None
                    classes.append(first)

    def chain(self, method: Method) -> Iterator[Reason]:
        """The calls that lead to a method, from the nearest back to a root."""
        while (reason := self.reasons[method]) is not None:
            yield reason
            method = reason.caller


class WholeProgram(Program):
    """A closed world: no class is instantiated but by the code that `main` reaches."""

    def __init__(
        self, hierarchy: Hierarchy, main_class: ClassFile, main: Method, keep: Keep | None = None
    ) -> None:
        super().__init__(hierarchy)
        self.initialized_late = _QUIET_CLASSES
        self.main_class = main_class
        self.main = main
        self.reflection = Reflection(hierarchy, main_class, keep or Keep())
        self.closure = Closure(self).add_roots(main_class, main)
        while self.closure.pending or self._add_reflective_uses():
            method = self.closure.pending.popleft()
            for block in self.flow(method).blocks:
                self.reflection.note(method, block)
                for instruction in block.instructions:
                    with suppress(LinkageError):  # It is thrown if the instruction is reached.
                        for use in uses_of(hierarchy, method, instruction):
                            self.closure.add(*use, Reason(method, instruction.offset))

    def _add_reflective_uses(self) -> bool:
        """Add what reflection can reach, if the program has any. Gives whether that is more."""
        closure = self.closure
        literals = closure.names(Use.LITERAL)
        self.reflection.extend(lambda name: self.method(name) in closure.reasons, literals)
        for use in self.reflection.uses:
            closure.add(*use)
        return bool(closure.pending)

    def instances(self, cls: ClassFile) -> Sequence[ClassFile] | None:
        if cls.is_final or cls.name in ARRAY_SUPERTYPES:
            return super().instances(cls)
        return self.closure.instances.get(cls, ())

    def likely_classes(
        self, cls: ClassFile, method: Method, caller: str, offset: int
    ) -> Sequence[ClassFile]:
        return self.few_instances(cls, MOST_GUESSES) or ()
