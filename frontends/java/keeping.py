"""What an executable holds for reflection, which can name any class at run time.

Each of these sets of classes lies within the one before.

    known       They can be found by name, and asked about their supertypes, nesting and signature.
    described   Their members can be listed and their fields used. The program's own can be
                initialised, and made by a constructor without parameters.
    kept        All their methods can be called. The user names these.

Nothing is held unless the program reaches the part of the library that would read it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

from ...diagnostics import Error
from .classes import Access, ClassFile, ClassRef, MemberRef, Method
from .classpath import class_names, is_jdk_entry
from .descriptors import OBJECT, is_class_name
from .errors import LinkageError, dotted
from .flow import BasicBlock
from .hierarchy import Hierarchy
from .opcodes import Family
from .outline import Outline, is_overridable
from .proxies import proxy_builder
from .resources import Resources
from .uses import Use

_ASKS = "java/lang/Classes.ask([B)J"
_READS_OUTLINES = "java/lang/Classes.outline(Ljava/lang/Class;)J"
_READS_RESOURCES = "java/lang/Classes.read(Ljava/lang/String;)[B"
_ALLOCATES = "java/lang/Members.newObject(Ljava/lang/Class;)Ljava/lang/Object;"
_MAKES_PROXIES = (
    "java/lang/Classes.proxy(Ljava/lang/ClassLoader;[Ljava/lang/Class;)Ljava/lang/Class;"
)
_FINDERS = ("forName", "loadClass", "findClass")
_FOR_NAME = MemberRef.parse("java/lang/Class.forName(Ljava/lang/String;)Ljava/lang/Class;")
_JDK_PREFIXES = ("java.", "javax.", "jdk.", "sun.")
_MANIFEST, _SERVICES = "META-INF/MANIFEST.MF", "META-INF/services/"


@dataclass(frozen=True)
class Keep:
    """The patterns of `--reflect` and `--resource`. `*` matches within one part of a name, and `**`
    across parts. `a.A+b.B` asks for a proxy with those interfaces."""

    classes: Sequence[str] = ()
    resources: Sequence[str] = ()


def _matcher(pattern: str) -> Callable[[str], object]:
    """For names with slashes."""
    wildcards = {"**": ".*", "*": "[^/]*"}
    parts = re.split(r"(\*\*?)", pattern)
    return re.compile("".join(wildcards.get(part) or re.escape(part) for part in parts)).fullmatch


class Reflection:
    """It grows with the methods that a program reaches: `note` each block, and then `extend`."""

    def __init__(self, hierarchy: Hierarchy, main_class: ClassFile, keep: Keep) -> None:
        self._hierarchy, self._main_class, self._keep = hierarchy, main_class, keep
        self.known: dict[str, ClassFile | LinkageError] = {}
        self.described: dict[ClassFile, None] = {}
        self._kept: dict[ClassFile, None] = {}
        self.callable: set[Method] = set()
        self.instantiable: set[ClassFile] = set()
        self.proxies: dict[tuple[ClassFile, ...], ClassFile] = {}
        self.has_outlines = self.has_resources = False
        self.uses: dict[tuple[Use, str], None] = {}
        """What the rest of the program must provide."""
        self._callers: dict[ClassFile, None] = {}
        self._texts: dict[tuple[str, str], None] = {}
        """The program's string literals, each with the package of its class."""
        self._named: dict[str, None] = {}
        """The names that its class literals and its calls of `forName` hold."""
        self._finds_classes = False
        self._mentions = cache(self._mentioned_by)
        self._flagged = [each for pattern in keep.classes for each in self._matches(pattern)]
        self._flagged_resources = [n for each in keep.resources for n in self._resources_like(each)]

    @cached_property
    def resources(self) -> Resources:
        return Resources(self._hierarchy.class_path)

    @cached_property
    def resource_names(self) -> set[str]:
        """All that the program's own entries have."""
        return {name for entry in self.resources.entries for name in entry.resources()}

    def _resources_like(self, pattern: str) -> list[str]:
        if found := sorted(filter(_matcher(pattern.removeprefix("/")), self.resource_names)):
            return found
        raise Error(f"--resource {pattern} matches no file on the class path")

    def _matches(self, pattern: str) -> list[tuple[ClassFile, ...]]:
        """Each class alone, or else the interfaces of one proxy."""
        path, hierarchy = pattern.replace(".", "/"), self._hierarchy
        if "*" in path:
            jdk = filter(is_jdk_entry, hierarchy.class_path.entries)
            entries = [*self.resources.entries, *(jdk if pattern.startswith(_JDK_PREFIXES) else ())]
            names = filter(_matcher(path), class_names(entries))
            if found := [(cls,) for cls in map(hierarchy.find, dict.fromkeys(names)) if cls]:
                return found
            raise Error(f"--reflect {pattern} matches no class")
        classes: list[ClassFile] = []
        for name in path.split("+"):
            cls = hierarchy.for_name(name) if is_class_name(name) else None
            if not isinstance(cls, ClassFile):
                raise Error(f"--reflect {pattern}: {cls or f'there is no class {dotted(name)}'}")
            if "+" in path and not cls.is_interface:
                raise Error(f"--reflect {pattern}: {dotted(cls)} is no interface")
            classes.append(cls)
        return [tuple(classes)]

    def note(self, method: Method, block: BasicBlock) -> None:
        host = self._hierarchy.host_of(method.owner)
        if host.is_trusted:
            return
        self._callers[host] = None
        for instruction in block.instructions:
            family, operand = instruction.opcode.family, instruction.operand
            if family is Family.INVOKE and operand.name in _FINDERS:
                self._finds_classes = True
            elif family is Family.CONSTANT and isinstance(operand, str):
                self._texts[operand, host.package] = None
            elif family is Family.CONSTANT and isinstance(operand, ClassRef):
                self._named[operand.name] = None
        for argument, call in pairwise(block.instructions):
            if call.operand == _FOR_NAME and isinstance(text := argument.operand, str):
                self._named[text.replace(".", "/")] = None

    def extend(self, reaches: Callable[[str], bool], literals: Iterable[str]) -> None:
        """`reaches` tells of a method, and `literals` are the classes that any code names."""
        if not reaches(_ASKS):
            return
        self.has_outlines, self.has_resources = reaches(_READS_OUTLINES), reaches(_READS_RESOURCES)
        wanted = [*self._named, *self._providers()]
        if self._finds_classes:
            wanted += self._neighbours
        for cls in filter(None, map(self._know, wanted)):
            self._describe(cls)
        for name in (*map(str, self._callers), *(literals if self.has_outlines else ())):
            self._know(name)
        for cls in (cls for group in self._flagged for cls in group):
            self._keep_class(cls)
        if reaches(_MAKES_PROXIES):
            self._add_proxies()
        if reaches(_ALLOCATES):
            self._add_constructors()
        for cls in [*self.described] if self.has_outlines else ():
            for name in self._mentions(cls, True):
                self._know(name)

    @cached_property
    def _neighbours(self) -> list[str]:
        return [self._main_class.name, *self._hierarchy.class_path.neighbours(self._main_class)]

    def _providers(self) -> Iterator[str]:
        """Of the services that the program names."""
        for name in self._service_files() if self.has_resources else ():
            for url in self.resources.locate(name):
                text = (self.resources.read(url) or b"").decode(errors="replace")
                yield from re.sub("#.*", "", text).replace(".", "/").split()

    def _service_files(self) -> list[str]:
        names = (_SERVICES + dotted(name) for name in self._named)
        return [name for name in names if name in self.resource_names]

    def embedded_resources(self) -> list[str]:
        """Those of the flag, the lists of providers, and those that a string literal names."""
        if not self.has_resources:
            return []
        names = [_MANIFEST, *self._flagged_resources, *self._service_files()]
        for text, package in self._texts:
            names += (text.removeprefix("/"), f"{package}/{text}")
        return [name for name in dict.fromkeys(names) if name in self.resource_names]

    def _mentioned_by(self, cls: ClassFile, with_members: bool) -> list[str]:
        return sorted(Outline(cls, with_members).mentioned_classes())

    def _know(self, name: str) -> ClassFile | None:
        if name not in self.known and is_class_name(name) and name[0] != "[":
            if found := self._hierarchy.for_name(name):
                self.known[name] = found
            for above in self._with_supertypes(found) if isinstance(found, ClassFile) else ():
                self.known[above.name] = above
                if above.nest_host and not above.is_trusted:
                    self._know(above.nest_host)
        found = self.known.get(name)
        return found if isinstance(found, ClassFile) else None

    def _with_supertypes(self, cls: ClassFile) -> tuple[ClassFile, ...]:
        return *self._hierarchy.superclasses(cls), *self._hierarchy.interfaces(cls)

    def _describe(self, cls: ClassFile) -> None:
        self._know(cls.name)
        self.described |= dict.fromkeys(self._with_supertypes(cls))
        if not cls.is_trusted or self._finds_classes:
            self.uses[Use.INITIALIZATION, cls.name] = None

    def _keep_class(self, cls: ClassFile) -> None:
        """With what it inherits from the program's classes, from interfaces and from `Object`."""
        self._describe(cls)
        for each in self._with_supertypes(cls) if self.has_outlines else ():
            is_wanted = each is cls or not each.is_trusted or each.name == OBJECT
            if each in self._kept or self._hierarchy.link_error(each):
                continue
            if is_wanted:
                self._kept[each] = None
                self.uses[Use.INITIALIZATION, each.name] = None
            for method in each.methods.values():
                if is_wanted or (each.is_interface and method.is_abstract):
                    self._call(method)
        if not cls.is_abstract:
            self._instantiate(cls)

    def _call(self, method: Method) -> None:
        if method.name == "<clinit>":
            return
        self.callable.add(method)
        if not method.is_abstract:
            self.uses[Use.CALL, str(method)] = None
        if is_overridable(method):
            self.uses[Use.VIRTUAL_CALL, str(method)] = None
        if method.name == "<init>" and not method.owner.is_abstract:
            self._instantiate(method.owner)

    def _instantiate(self, cls: ClassFile) -> None:
        self.instantiable.add(cls)
        self.uses |= {(Use.INITIALIZATION, cls.name): None, (Use.INSTANCE, cls.name): None}

    def _add_constructors(self) -> None:
        for cls in self.described:
            constructor = cls.methods.get(("<init>", "()V"))
            if constructor and not (cls.is_trusted or self._hierarchy.link_error(cls)):
                self._call(constructor)

    def _annotation_types(self) -> Iterator[ClassFile]:
        """Those that described classes use. The enums in their values come along."""
        pending = [*self.described]
        seen = set(pending)
        for cls in pending:
            if cls.flags & Access.ANNOTATION:
                yield cls
            elif b"RuntimeVisible" not in cls.data or cls.is_trusted:
                continue
            for each in filter(None, map(self._know, self._mentions(cls, True))):
                if each.flags & Access.ENUM:
                    self.uses[Use.LITERAL, each.name] = None
                elif each.flags & Access.ANNOTATION and each not in seen:
                    seen.add(each)
                    pending.append(each)

    def _add_proxies(self) -> None:
        groups = [*self._flagged, *((cls,) for cls in self._annotation_types())]
        for group in groups:
            if group[0].is_interface and group[0].permitted is None and group not in self.proxies:
                for interface in group:
                    self._keep_class(interface)
                proxy = proxy_builder(self._hierarchy, group, str(len(self.proxies))).cls
                self._hierarchy.give(proxy)
                self.proxies[group] = proxy
                self._keep_class(proxy)
