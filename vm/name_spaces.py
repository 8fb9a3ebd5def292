"""Classes that a program defines while it runs, and the names that they use.

The compilers know a class by its name alone. So a defined class gets a number, as in `a/B#17`, and
the constants of its file are renamed, when they are read, to the classes that its loader gives.
Code that mentions no numbered class means the same in every run.

A loader is Java, which may wait for locks and compile more methods. It runs only on a Java thread
that is inside `asking` and holds no lock of ours. Anywhere else, a name must be known already.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from ..diagnostics import Error
from ..frontends.java.bytecode import decode
from ..frontends.java.classes import ClassFile, Code, Field, MemberRef, Method, renamed
from ..frontends.java.classfile import read_class
from ..frontends.java.descriptors import NUMBER_MARK, without_numbers
from ..frontends.java.errors import LinkageError, dotted
from ..frontends.java.hierarchy import Hierarchy
from ..frontends.java.inheritance import overrides
from ..frontends.java.linking import check_instruction, check_loaders_agree
from ..frontends.java.proxies import proxy_builder
from ..frontends.java.verifier import InterfaceChecks, verify_class
from .loading import RunningHierarchy, format_error

Resolver = Callable[[str], str]


class _AsWritten:
    """The hierarchy by the names in one class's file, which is how the verifier reads that."""

    def __init__(self, hierarchy: Hierarchy, cls: ClassFile, written: ClassFile) -> None:
        self._hierarchy, self._cls, self._written = hierarchy, cls, written
        self.class_path = hierarchy.class_path

    def load(self, name: str) -> ClassFile:
        return self._hierarchy.load(self._cls.resolve(name))

    def find(self, name: str) -> ClassFile | None:
        return self._hierarchy.find(self._cls.resolve(name))

    def superclasses(self, cls: ClassFile) -> tuple[ClassFile, ...]:
        return self._hierarchy.superclasses(self._cls if cls is self._written else cls)

    def is_subtype(self, name: str, target: str) -> bool:
        return self._hierarchy.is_subtype(self._cls.resolve(name), self._cls.resolve(target))

    def resolve_field(self, ref: MemberRef, static: bool) -> Field:
        return self._hierarchy.resolve_field(self._resolved(ref), static)

    def resolve_method(self, ref: MemberRef, static: bool) -> Method:
        return self._hierarchy.resolve_method(self._resolved(ref), static)

    def _resolved(self, ref: MemberRef) -> MemberRef:
        return replace(ref, owner=self._cls.resolve(ref.owner))


def _verify(
    hierarchy: Hierarchy, cls: ClassFile, written: ClassFile
) -> dict[Method, InterfaceChecks]:
    for above in (*hierarchy.superclasses(cls), *hierarchy.interfaces(cls)):
        for key in above.methods.keys() & cls.methods.keys() if above.loader != cls.loader else ():
            if key[0] != "<init>" and overrides(cls.methods[key], above.methods[key]):
                check_loaders_agree(hierarchy, cls, above.methods[key])
    found = verify_class(_AsWritten(hierarchy, cls, written), written)
    return {
        cls.methods[method.name, method.descriptor]: {
            offset: [replace(check, name=cls.resolve(check.name)) for check in checks]
            for offset, checks in by_offset.items()
        }
        for method, by_offset in found.items()
    }


def _with_handlers_resolved(read_code: Callable[[], Code], resolve: Resolver) -> Code:
    code = read_code()
    handlers = (replace(h, catches=h.catches and resolve(h.catches)) for h in code.handlers)
    return replace(code, handlers=tuple(handlers))


def _renamed_class(written: ClassFile, name: str, resolve: Resolver) -> ClassFile:
    cls = replace(
        written,
        name=name,
        super_name=written.super_name and resolve(written.super_name),
        interfaces=tuple(map(resolve, written.interfaces)),
        constant=lambda index: renamed(written.constant(index), resolve),
        resolver=resolve,
    )
    cls.fields = {key: replace(field, owner=cls) for key, field in written.fields.items()}
    cls.methods = {key: replace(method, owner=cls) for key, method in written.methods.items()}
    for method in cls.methods.values():
        if method.read_code:
            method.read_code = partial(_with_handlers_resolved, method.read_code, resolve)
    return cls


class NameSpaces:
    def __init__(self, hierarchy: RunningHierarchy, ask_loader: Callable[[int, str], None]) -> None:
        """`ask_loader` has a loader look for a name, and call `record` with the outcome."""
        self._hierarchy, self._ask_loader = hierarchy, ask_loader
        self._numbers = itertools.count(1)
        self._proxy_numbers = itertools.count()
        self._found: dict[tuple[int, str], str] = {}
        self._failed: dict[tuple[int, str], str] = {}
        """The name of a class that fails to load as this did, when last asked for."""
        self._asking: set[int] = set()
        self._defining: set[tuple[int, int, str]] = set()

    @contextmanager
    def asking(self, may_ask: bool = True) -> Generator[None]:
        """Within this, the thread may run loaders, or else may not."""
        thread = threading.get_ident()
        could_ask = thread in self._asking
        (self._asking.add if may_ask else self._asking.discard)(thread)
        try:
            yield
        finally:
            (self._asking.add if could_ask else self._asking.discard)(thread)

    def _numbered(self, name: str) -> str:
        return f"{name}{NUMBER_MARK}{next(self._numbers)}"

    def record(self, loader: int, name: str, outcome: str | LinkageError) -> None:
        if isinstance(outcome, str):
            self._found.setdefault((loader, name), outcome)
        else:
            stand_in = self._failed.get((loader, name)) or self._numbered(name)
            self._hierarchy.give_error(stand_in, outcome)
            self._failed[loader, name] = stand_in

    def _resolve(self, loader: int, own_name: str, name: str) -> str:
        element = name.lstrip("[")
        if element != name:
            if element[0] != "L":
                return name
            return f"{name[: -len(element)]}L{self._resolve(loader, own_name, element[1:-1])};"
        if name == without_numbers(own_name):
            return own_name
        if not loader or name.startswith("java/") or NUMBER_MARK in name:
            return name
        key = loader, name
        if key not in self._found and threading.get_ident() in self._asking:
            with self.asking(False):
                self._ask_loader(loader, name)
            if key not in self._found and key not in self._failed:
                self.record(loader, name, LinkageError("NoClassDefFoundError", name))
        return self._found.get(key) or self._failed[key]

    def define(
        self, loader: int, wanted: str, data: bytes, is_hidden: bool, nest_host: str
    ) -> ClassFile | None:
        """`wanted` is the name that the class must have, or empty. If it ends in a slash it is a
        package, and the result is None for a class of another. Raises `LinkageError`."""
        try:
            written = read_class(data, dotted(wanted) if wanted.strip("/") else "<Unknown>")
        except Error as error:
            raise format_error(error) from None
        if wanted.endswith("/") and written.package != wanted[:-1]:
            return None
        if wanted[-1:] not in ("", "/") and wanted != written.name:
            raise LinkageError("NoClassDefFoundError", f"{written.name} (wrong name: {wanted})")
        written.is_trusted, written.loader = False, loader
        if not loader and not is_hidden:
            return self._hierarchy.add_to_class_path(written)
        attempt = threading.get_ident(), loader, written.name
        if attempt in self._defining:
            raise LinkageError("ClassCircularityError", written.name)
        self._defining.add(attempt)
        try:
            name = self._numbered(written.name)
            cls = _renamed_class(written, name, partial(self._resolve, loader, name))
        finally:
            self._defining.remove(attempt)
        self._hierarchy.verifiers[cls] = partial(_verify, self._hierarchy, cls, written)
        if nest_host:
            self._hierarchy.joined_nests[cls] = self._hierarchy.load(nest_host)
        self._hierarchy.give(cls)
        return cls

    def define_proxy(self, loader: int, interfaces: list[str]) -> ClassFile:
        loaded = [*map(self._hierarchy.load, interfaces)]
        suffix = self._numbered(str(next(self._proxy_numbers)))
        builder = proxy_builder(self._hierarchy, loaded, suffix)
        builder.resolve_as(loader, partial(self._resolve, loader, builder.cls.name))
        self._hierarchy.give(builder.cls)
        return builder.cls

    def prepare(self, method: Method) -> None:
        """Run the loaders for all that compiling a method will need. Raises `LinkageError` if its
        class cannot be verified, and `Error` if its code cannot be read."""
        hierarchy = self._hierarchy
        with self.asking():
            hierarchy.link(method.owner)
            if method.read_code:
                method.read_code()  # `Method.code` is read under a lock, so its handlers go first.
            with self.asking(False):
                assert method.code is not None
            for instruction in decode(method):
                with suppress(LinkageError):  # The instruction throws it.
                    check_instruction(hierarchy, method, instruction)
        hierarchy.prepared.add(method)
