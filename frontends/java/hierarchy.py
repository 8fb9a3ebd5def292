"""Loading, linking, subtyping, and the resolution and selection of members (JVMS chapter 5).

Classes are read on first use. A class counts as loaded only with all its supertypes, and as linked
once it and they are verified.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .bytecode import CALL_SITE_INFIX, site_index
from .call_site import UnsupportedCallSite
from .classes import Access, ClassFile, Field, MemberRef, Method
from .classpath import ClassPath
from .descriptors import ARRAY_SUPERTYPES, OBJECT, element_class
from .dynamic import call_site_class
from .errors import LinkageError, describe, dotted, illegal_access, incompatible
from .inheritance import check_final_methods, check_supertype, overrides
from .modifiers import check_modifiers
from .verifier import InterfaceChecks, verify_class

_Member = TypeVar("_Member", Field, Method)


class Hierarchy:
    """The classes of one program. Threads may share it."""

    def __init__(self, class_path: ClassPath, given: Iterable[ClassFile] = ()) -> None:
        """Classes that are `given` come before those of the class path."""
        self.class_path = class_path
        self._given = {cls.name: cls for cls in given}
        self._classes: dict[str, ClassFile | LinkageError] = {}
        self._link_errors: dict[ClassFile, LinkageError | None] = {}
        self._interface_checks: dict[Method, InterfaceChecks] = {}
        self.joined_nests: dict[ClassFile, ClassFile] = {}
        """The hosts of the hidden classes that have been made nestmates."""
        self._lock = threading.RLock()
        self._superclasses: dict[ClassFile, tuple[ClassFile, ...]] = {}
        self._interfaces: dict[ClassFile, tuple[ClassFile, ...]] = {}

    def load(self, name: str) -> ClassFile:
        """The class or interface of this name, which is no array's. Raises `LinkageError`."""
        found = self._classes.get(name)
        if found is None:
            with self._lock:
                if name not in self._classes:
                    self._load_with_supertypes(name)
                found = self._classes[name]
        if isinstance(found, LinkageError):
            raise found.with_traceback(None)
        return found

    def give(self, cls: ClassFile) -> None:
        """Load a class that was made in memory."""
        self._given[cls.name] = cls
        self.load(cls.name)

    def find(self, name: str) -> ClassFile | None:
        try:
            return self.load(name)
        except LinkageError:
            return None

    def for_name(self, name: str) -> ClassFile | LinkageError | None:
        """What `Class.forName` gives or throws; nothing if there is no such class file."""
        try:
            return self.load(name)
        except LinkageError as error:
            return None if error.args == ("NoClassDefFoundError", name) else error

    def load_type(self, name: str) -> ClassFile | None:
        """Load a class, or the innermost element class of an array if that is not primitive."""
        element = name.lstrip("[")
        if element == name:
            return self.load(name)
        return self.load(element[1:-1]) if element[0] == "L" else None

    def _load_with_supertypes(self, name: str) -> None:
        pending, read = [name], dict[str, ClassFile]()
        while pending:
            name = pending[-1]
            try:
                cls = read[name] = read.get(name) or self._read(name)
                above = next((each for each in cls.supertypes if each not in self._classes), None)
                if above in read:
                    raise LinkageError("ClassCircularityError", above)
                if above:
                    pending.append(above)
                    continue
                self._classes[name] = self._define(cls)
            except LinkageError as error:
                self._classes[name] = error
            pending.pop()

    def _read(self, name: str) -> ClassFile:
        host = name.rpartition(CALL_SITE_INFIX)[0]
        if host and (index := site_index(name)) is not None:
            try:
                return call_site_class(name, self._given.get(host) or self.load(host), index)
            except UnsupportedCallSite as refusal:
                raise LinkageError("BootstrapMethodError", str(refusal)) from None
        cls = self._given.get(name) or self.class_path.read(name)
        if cls is None:
            raise LinkageError("NoClassDefFoundError", name)
        if cls.name != name:
            raise LinkageError("NoClassDefFoundError", f"{name} (wrong name: {cls.name})")
        return cls

    def _define(self, cls: ClassFile) -> ClassFile:
        superclasses: tuple[ClassFile, ...] = ()
        interfaces: list[ClassFile] = []
        for index, above in enumerate(map(self.load, cls.supertypes)):
            check_supertype(cls, above, is_superclass=index == 0)
            interfaces += self._interfaces[above]
            if above.is_interface:
                interfaces.append(above)
            else:
                superclasses = self._superclasses[above]
        if not cls.is_trusted:
            check_modifiers(cls)
            check_final_methods(cls, superclasses)
        self._superclasses[cls] = (cls, *superclasses)
        self._interfaces[cls] = tuple(dict.fromkeys(interfaces))
        return cls

    def top_down(self, cls: ClassFile, is_done: Callable[[ClassFile], bool]) -> Iterator[ClassFile]:
        """A class and its supertypes, each after its own. The caller makes each one done."""
        pending = [cls]
        while pending:
            above = map(self.load, pending[-1].supertypes)
            if is_done(pending[-1]):
                pending.pop()
            elif waiting := [each for each in above if not is_done(each)]:
                pending += reversed(waiting)
            else:
                yield pending.pop()

    def link_error(self, cls: ClassFile) -> LinkageError | None:
        """What each attempt to initialise the class throws, because it cannot be verified.

        It takes no lock, since verifying may run a loader. At worst two threads agree.
        """
        if cls not in self._link_errors:
            for each in self.top_down(cls, self._link_errors.__contains__):
                inherited = (self._link_errors[self.load(name)] for name in each.supertypes)
                error = next(filter(None, inherited), None)
                self._link_errors[each] = error or self._verify(each)
        return self._link_errors[cls]

    def link(self, cls: ClassFile) -> None:
        if error := self.link_error(cls):
            raise error.with_traceback(None)

    def _verify(self, cls: ClassFile) -> LinkageError | None:
        try:
            if not cls.is_trusted:
                self._interface_checks |= self._verified(cls)
        except LinkageError as error:
            return error
        return None

    def _verified(self, cls: ClassFile) -> dict[Method, InterfaceChecks]:
        return verify_class(self, cls)

    def is_resolved(self, method: Method) -> bool:
        """Whether a method can be compiled without running a loader."""
        return method.owner.resolver is None

    def interface_checks(self, method: Method) -> InterfaceChecks:
        """What the verifier has left for the method's code to test. Nearly always nothing."""
        # A lone class file is translated even without its supertypes, though it could never run.
        if all(map(self.find, method.owner.supertypes)):
            self.link_error(method.owner)
        return self._interface_checks.get(method, {})

    def host_of(self, cls: ClassFile) -> ClassFile:
        """The class whose call site a hidden class serves. Any other is its own host."""
        host = self.find(cls.name.rpartition(CALL_SITE_INFIX)[0]) if cls.is_hidden else None
        return host or cls

    def superclasses(self, cls: ClassFile) -> tuple[ClassFile, ...]:
        """A loaded class and the classes above it, with `Object` last."""
        return self._superclasses[cls]

    def interfaces(self, cls: ClassFile) -> tuple[ClassFile, ...]:
        """All the interfaces above a loaded class, each after those that it extends."""
        return self._interfaces[cls]

    def is_subtype(self, name: str, target: str) -> bool:
        """Whether an object of one class, array or interface is an instance of another."""
        while name != target and name[0] == "[":
            if target[0] != "[":
                return target in ARRAY_SUPERTYPES
            inner, inner_target = element_class(name), element_class(target)
            if inner is None or inner_target is None:
                return False
            name, target = inner, inner_target
        if name == target or target == OBJECT:
            return True
        if (cls := self.find(name)) is None:
            return False
        above = self._classes.get(target)
        return above in self._superclasses[cls] or above in self._interfaces[cls]

    def initialised_first(self, cls: ClassFile) -> list[ClassFile]:
        """What must be initialised before `cls`, in order (JVMS 5.5, step 7)."""
        if cls.is_interface or cls.super_name is None:
            return []
        declared = map(self.load, cls.interfaces)
        above = (
            each for interface in declared for each in (*self.interfaces(interface), interface)
        )
        with_defaults = (
            interface
            for interface in dict.fromkeys(above)
            if any(not (m.is_abstract or m.is_static) for m in interface.methods.values())
        )
        return [self.load(cls.super_name), *with_defaults]

    def resolve_field(self, ref: MemberRef, static: bool) -> Field:
        key = ref.name, ref.descriptor
        pending = [self._holder(ref)]
        seen: set[ClassFile] = set()
        while pending:
            cls = pending.pop()
            if key in cls.fields:
                return self._expect(cls.fields[key], static)
            if cls not in seen:
                seen.add(cls)
                pending += self.superclasses(cls)[1:2]
                pending += map(self.load, reversed(cls.interfaces))
        raise LinkageError("NoSuchFieldError", ref.name)

    def resolve_method(self, ref: MemberRef, static: bool) -> Method:
        key = ref.name, ref.descriptor
        holder = self._holder(ref)
        for cls in (holder,) if ref.name == "<init>" else self.superclasses(holder):
            method = cls.methods.get(key)
            if method and (
                cls is holder or not holder.is_interface or method.flags & Access.PUBLIC
            ):
                return self._expect(method, static)
        if candidates := self._most_specific(holder, key):
            return self._expect(min(candidates, key=lambda method: method.is_abstract), static)
        raise LinkageError("NoSuchMethodError", f"'{describe(ref)}'")

    def resolve_special(self, caller: ClassFile, ref: MemberRef) -> Method:
        """The method that an `invokespecial` in `caller` runs."""
        method = self.resolve_method(ref, static=False)
        if ref.name != "<init>" and not method.is_private:
            holder = self._holder(ref)
            above = self._superclasses.get(caller, ())[1:]
            start = above[0] if holder in above else holder
            method = self.select(start, method)
        return method

    def select(self, receiver: ClassFile, method: Method) -> Method:
        """What a virtual or interface call of `method` runs on an instance of `receiver`.

        An array's methods are `Object`'s. Raises `LinkageError` if there is none or no best one.
        """
        if method.is_private:
            return method
        key = method.name, method.descriptor
        overridden = [method]
        for cls in reversed(self.superclasses(receiver)):
            candidate = cls.methods.get(key)
            if candidate and any(overrides(candidate, other) for other in overridden):
                overridden.append(candidate)
        chosen = overridden[-1:]
        if len(overridden) == 1 and method.owner.is_interface:
            chosen = self._most_specific(receiver, key)
            if receiver is method.owner:
                chosen = [method]
        concrete = [candidate for candidate in chosen if not candidate.is_abstract]
        if len(concrete) > 1:
            names = " ".join(f"{each.owner}.{each.name}" for each in concrete)
            raise incompatible(f"Conflicting default methods: {names}")
        if not concrete:
            raise _no_implementation(receiver, method)
        if method.owner.is_interface and not concrete[0].flags & Access.PUBLIC:
            raise illegal_access(f"'{describe(concrete[0].ref)}'")
        return concrete[0]

    def _holder(self, ref: MemberRef) -> ClassFile:
        self.load_type(ref.owner)
        return self.load(OBJECT if ref.owner[0] == "[" else ref.owner)

    def _most_specific(self, cls: ClassFile, key: tuple[str, str]) -> list[Method]:
        found = [
            method
            for interface in self.interfaces(cls)
            if (method := interface.methods.get(key))
            and not (method.is_private or method.is_static)
        ]
        hidden = {above for method in found for above in self.interfaces(method.owner)}
        return [method for method in found if method.owner not in hidden]

    @staticmethod
    def _expect(member: _Member, static: bool) -> _Member:
        if member.is_static != static:
            raise incompatible(f"Expected {'static' if static else 'non-static'} member {member}")
        return member


def _no_implementation(receiver: ClassFile, method: Method) -> LinkageError:
    owner = method.owner
    sort = "interface" if owner.is_interface else "abstract class" if owner.is_abstract else "class"
    resolved = ("abstract " if method.is_abstract else "") + describe(method.ref, qualified=False)
    message = (
        f"Receiver class {dotted(receiver)} does not define or inherit an implementation of the "
        f"resolved method '{resolved}' of {sort} {dotted(owner)}."
    )
    return LinkageError("AbstractMethodError", message)
