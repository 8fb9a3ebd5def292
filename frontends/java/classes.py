"""Classes, their members and their constants, as a class file describes them.

Classes and members compare by identity. A Java string is a `str` with one character for each
UTF-16 code unit, so a surrogate pair is two characters. A name is ordinary Unicode.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

from ...diagnostics import Error, Place
from .descriptors import NUMBER_MARK, Signature, is_field_descriptor, kind_of, signature


class Access:
    """The access flags (JVMS 4.1, 4.5, 4.6), as plain integers because they are tested often."""

    PUBLIC = 0x1
    PRIVATE = 0x2
    PROTECTED = 0x4
    STATIC = 0x8
    FINAL = 0x10
    SYNCHRONIZED = 0x20
    VOLATILE = 0x40
    NATIVE = 0x100
    INTERFACE = 0x200
    ABSTRACT = 0x400
    SYNTHETIC = 0x1000
    ANNOTATION = 0x2000
    ENUM = 0x4000
    MODULE = 0x8000


@dataclass(frozen=True)
class Number:
    kind: str
    bits: int
    """An integer's signed value, or a float's unsigned IEEE 754 encoding."""


@dataclass(frozen=True)
class ClassRef:
    name: str


@dataclass(frozen=True)
class MemberRef:
    """A field or a method as code names it, before resolution."""

    owner: str
    name: str
    descriptor: str
    in_interface: bool | None = field(default=None, compare=False)
    """Whether a class file's constant takes the owner of a method for an interface."""

    def __str__(self) -> str:
        separator = "" if self.descriptor[0] == "(" else ":"
        return f"{self.owner}.{self.name}{separator}{self.descriptor}"

    @staticmethod
    def parse(text: str) -> MemberRef:
        """The reverse of `str`: `a/B.f:I` or `a/B.m(I)V`."""
        owner, _, rest = text.partition(".")
        name, colon, descriptor = rest.rpartition(":")
        if colon and is_field_descriptor(descriptor):
            return MemberRef(owner, name, descriptor)
        name, parenthesis, descriptor = rest.rpartition("(")
        return MemberRef(owner, name, parenthesis + descriptor)


class HandleKind(IntEnum):
    GET_FIELD = 1
    GET_STATIC = 2
    PUT_FIELD = 3
    PUT_STATIC = 4
    INVOKE_VIRTUAL = 5
    INVOKE_STATIC = 6
    INVOKE_SPECIAL = 7
    NEW_INVOKE_SPECIAL = 8
    INVOKE_INTERFACE = 9


@dataclass(frozen=True)
class MethodHandle:
    kind: HandleKind
    member: MemberRef


@dataclass(frozen=True)
class MethodType:
    descriptor: str


@dataclass(frozen=True)
class Dynamic:
    """A call site or a constant that a bootstrap method makes."""

    index: int
    """Its place in the constant pool."""
    bootstrap: MemberRef
    arguments: tuple[Constant, ...]
    name: str
    descriptor: str

    @property
    def bootstrap_name(self) -> str:
        return f"{self.bootstrap.owner}.{self.bootstrap.name}"


Constant = str | Number | ClassRef | MemberRef | MethodHandle | MethodType | Dynamic


def renamed(constant: Constant, resolve: Callable[[str], str]) -> Constant:
    """A constant with the classes that it names resolved. Descriptors stay as they are."""

    def member(ref: MemberRef) -> MemberRef:
        return replace(ref, owner=resolve(ref.owner))

    match constant:
        case ClassRef(name):
            return ClassRef(resolve(name))
        case MemberRef():
            return member(constant)
        case MethodHandle(kind, ref):
            return MethodHandle(kind, member(ref))
        case Dynamic():
            arguments = tuple(renamed(each, resolve) for each in constant.arguments)
            return replace(constant, bootstrap=member(constant.bootstrap), arguments=arguments)
        case _:
            return constant


class Malformed(Exception):
    """A fault in a class file. Whoever knows the class, method and offset makes it an `Error`."""


@dataclass(frozen=True)
class Handler:
    """A row of the exception table. It covers the offsets from `start` up to `end`."""

    start: int
    end: int
    target: int
    catches: str | None
    """The class that it catches, or `None` for all."""


@dataclass(frozen=True)
class Code:
    max_stack: int
    max_locals: int
    bytecode: bytes
    handlers: tuple[Handler, ...] = ()
    lines: tuple[tuple[int, int], ...] = ()
    """Pairs of an offset and the source line that starts there, sorted."""
    stack_map: bytes | None = None
    """The `StackMapTable`, which only the verifier reads."""

    def line_at(self, offset: int) -> int:
        """The source line of an instruction, or -1 if the class file does not say."""
        index = bisect_right(self.lines, (offset, 1 << 16))
        return self.lines[index - 1][1] if index else -1


@dataclass(eq=False, repr=False)
class Member:
    owner: ClassFile
    flags: int
    name: str
    descriptor: str

    @cached_property
    def ref(self) -> MemberRef:
        return MemberRef(self.owner.name, self.name, self.descriptor)

    def __repr__(self) -> str:
        return str(self.ref)

    @property
    def is_static(self) -> bool:
        return bool(self.flags & Access.STATIC)

    @property
    def is_private(self) -> bool:
        return bool(self.flags & Access.PRIVATE)

    @property
    def is_final(self) -> bool:
        return bool(self.flags & Access.FINAL)


@dataclass(eq=False, repr=False)
class Field(Member):
    constant: Number | str | None = None
    """What a static field holds before its class's initialiser runs, if not zero."""

    @property
    def is_volatile(self) -> bool:
        return bool(self.flags & Access.VOLATILE)


@dataclass(eq=False, repr=False)
class Method(Member):
    read_code: Callable[[], Code] | None = None
    lender: ClassFile | None = None
    """The class whose constants the code refers to, if the code is borrowed from another."""

    @cached_property
    def code(self) -> Code | None:
        """The body, read on first use. Abstract and native methods have none."""
        try:
            return self.read_code() if self.read_code else None
        except Malformed as fault:
            raise self.error(str(fault)) from None

    @property
    def signature(self) -> Signature:
        return signature(self.descriptor)

    @cached_property
    def parameter_kinds(self) -> str:
        """The kinds of the arguments, with the receiver first."""
        return ("" if self.is_static else "L") + "".join(map(kind_of, self.signature.parameters))

    @property
    def is_abstract(self) -> bool:
        return bool(self.flags & Access.ABSTRACT)

    @property
    def is_native(self) -> bool:
        return bool(self.flags & Access.NATIVE)

    @property
    def is_synchronized(self) -> bool:
        return bool(self.flags & Access.SYNCHRONIZED) and self.name != "<clinit>"

    def error(self, cause: str, offset: int | None = None) -> Error:
        where = "" if offset is None else f", offset {offset}"
        return Error(f"{self}{where}: {cause}", Place(self.owner.origin))


@dataclass(frozen=True)
class Nesting:
    """How a class that is not top-level was declared."""

    outer: str | None
    """`None` for a local or anonymous class."""
    simple_name: str
    """Empty for an anonymous class."""
    flags: int


@dataclass(eq=False, repr=False)
class ClassFile:
    name: str
    super_name: str | None
    interfaces: tuple[str, ...]
    flags: int
    origin: str
    """The file that it came from, for diagnostics."""
    constant: Callable[[int], Constant]
    """The constant pool. It raises `Malformed` for a bad index."""
    fields: dict[tuple[str, str], Field] = field(default_factory=dict[tuple[str, str], Field])
    """By name and descriptor, in the file's order; so are `methods`."""
    methods: dict[tuple[str, str], Method] = field(default_factory=dict[tuple[str, str], Method])
    source_file: str | None = None
    nesting: Nesting | None = None
    is_hidden: bool = False
    """Made for an `invokedynamic`. Stack traces leave out its frames."""
    is_trusted: bool = True
    """If not, it is verified and held to the access rules, as a running program's own are."""
    java_version: int = 0
    """The release whose format it has: 8 for Java 8, and 4 for Java 1.4."""
    nest_host: str | None = None
    nest_members: frozenset[str] = frozenset()
    permitted: frozenset[str] | None = None
    """If it is sealed, the classes that may extend or implement it."""
    data: bytes = b""
    """Its file, unless it was made in memory."""
    loader: int = 0
    """The number of the loader that defined it. Those of the JDK and the class path share 0."""
    resolver: Callable[[str], str] | None = None
    """For a class that is defined at run time: see `resolve`. Its constants and supertypes have
    been through it, but no descriptor has, nor the names of its nest and its permitted classes."""

    def __repr__(self) -> str:
        return self.name

    @property
    def is_interface(self) -> bool:
        return bool(self.flags & Access.INTERFACE)

    @property
    def is_abstract(self) -> bool:
        return bool(self.flags & (Access.ABSTRACT | Access.INTERFACE))

    @property
    def is_final(self) -> bool:
        return bool(self.flags & Access.FINAL)

    @property
    def supertypes(self) -> tuple[str, ...]:
        """The direct ones, with the superclass first."""
        return (self.super_name, *self.interfaces) if self.super_name else self.interfaces

    @property
    def package(self) -> str:
        """Each loader has packages of its own."""
        package = self.name.rpartition("/")[0]
        return f"{package}{NUMBER_MARK}{self.loader}" if self.loader else package

    def resolve(self, name: str) -> str:
        """The class that a name in its file stands for."""
        return self.resolver(name) if self.resolver else name

    @property
    def initialiser(self) -> Method | None:
        return self.methods.get(("<clinit>", "()V"))

    @property
    def is_library(self) -> bool:
        return self.name.startswith(("java/", "jdk/", "sun/"))
