"""Class descriptors and the other records of `runtime.h`, as lists of 32-bit words.

An executable's image and the JIT both build them here, and differ only in how they turn a class,
a method or a routine of the runtime into an address.
"""

import struct
from collections import Counter
from collections.abc import Callable, Sequence

from ...runtime.java import abi
from .classes import Access, ClassFile, Field, MemberRef, Method, Number
from .descriptors import ARRAY_SUPERTYPES, CLASS, OBJECT, STRING, is_reference
from .errors import LinkageError, describe
from .hierarchy import Hierarchy
from .layout import Layout, Target

Word = int | str | ClassFile | Method | LinkageError
"""A number, or the address of a symbol, a descriptor, a method's code, or code that throws."""

_INSTANCE, _INTERFACE = 0, 3
_LINKED, _UNLINKABLE = abi.INITIALIZED + 1, abi.INITIALIZED + 4
_SUPER_FLAG = 0x20
INITIALIZER_WORD, _LETTER_WORD, _NAME_WORD = 19, 22, 23
_OWN, _MEMBER, _LOCAL, _CALL_SITE = 1, 2, 4, 8
"""The traits of the library's `Class`."""
_NO_METHOD = "ld_no_method"
_SEARCH = "ld_interface_search"
_STRONG, _SOFT, _WEAK = range(3)
_STRENGTHS = {
    "java/lang/ref/SoftReference": _SOFT,
    "java/lang/ref/WeakReference": _WEAK,
    "java/lang/ref/PhantomReference": _WEAK,
}


def _pack(data: bytes) -> list[Word]:
    data += bytes(-len(data) % 4)
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def _counted(items: Sequence[Word]) -> list[Word]:
    return [len(items), *items]


def c_string(text: str) -> list[Word]:
    return _pack(text.encode(errors="surrogatepass") + b"\0")


def counted_bytes(data: bytes) -> list[Word]:
    return [len(data), *_pack(data)]


def _string_hash(text: str) -> int:
    result = 0
    for character in text:
        result = (31 * result + ord(character)) % 2**32
    return result


def _selector_table(targets: dict[int, Target]) -> list[Word]:
    """An open hash table, at most half full, as `ld_interface_search` reads it."""
    capacity = 1 << (2 * len(targets)).bit_length()
    words: list[Word] = [0] * (4 * capacity)
    for selector, target in targets.items():
        index = (selector >> 8) % capacity
        while words[4 * index + 2]:
            index = (index + 1) % capacity
        words[4 * index : 4 * index + 3] = selector % 2**32, selector >> 32, target
    return words


def _dispatch_tables(targets: dict[int, Target], vtable: Sequence[Word]) -> list[Word]:
    slots: list[Word] = [_SEARCH] * abi.INTERFACE_SLOTS
    users = Counter(selector % abi.INTERFACE_SLOTS for selector in targets)
    for selector, target in targets.items():
        if users[selector % abi.INTERFACE_SLOTS] == 1:
            slots[selector % abi.INTERFACE_SLOTS] = target
    words: list[Word] = [0] * (2 * (len(slots) + len(vtable)))
    words[::2] = [*slots, *vtable]
    return words


def _traits(hierarchy: Hierarchy, cls: ClassFile) -> int:
    traits = 0 if hierarchy.host_of(cls).is_trusted else _OWN
    if cls.nesting:
        traits |= _MEMBER if cls.nesting.outer else _LOCAL
    return traits | _CALL_SITE if cls.is_hidden else traits


def class_descriptor(
    layout: Layout, cls: ClassFile, has_code: Callable[[Method], bool]
) -> list[Word]:
    """A `Class`. It refers only to the methods for which `has_code` holds."""
    hierarchy = layout.hierarchy
    superclasses = hierarchy.superclasses(cls)
    fields = layout.instance_fields(cls)
    tail: list[Word] = []
    targets: dict[int, Target] = {}
    # Verifying a class that is defined at run time runs its loader, and so waits for its first use.
    link_error = None if cls.resolver else hierarchy.link_error(cls)

    def is_listed(target: Target) -> bool:
        # What our library leaves out shares one routine, which saves a message for each.
        return has_code(target) if isinstance(target, Method) else not cls.is_library

    if not cls.is_abstract:
        targets = {key: to for key, to in layout.interface_targets(cls).items() if is_listed(to)}
        vtable = [to if is_listed(to) else _NO_METHOD for to in layout.vtable(cls)]
        tail = _dispatch_tables(targets, vtable)

    def append(words: Sequence[Word]) -> int:
        tail.extend(words)
        return abi.CLASS_INTERFACE_TABLE + 4 * (len(tail) - len(words))

    def code_of(method: Method | None) -> Word:
        return method if method and has_code(method) else 0

    is_enum = cls.flags & Access.ENUM and cls.super_name == "java/lang/Enum"
    named = [(_string_hash(field.name), at) for field, at in fields.items() if field.owner is cls]
    state = _LINKED if layout.needs_initialization(cls) or cls.resolver else abi.INITIALIZED
    selectors = _selector_table(targets)
    words: list[Word] = [
        hierarchy.load(CLASS),
        0,
        _UNLINKABLE if link_error else state,
        layout.check_offset(cls.name),
        *[*reversed(superclasses), *[0] * abi.DISPLAY_DEPTH][: abi.DISPLAY_DEPTH],
        0,
        0,
        layout.instance_size(cls),
        _INTERFACE if cls.is_interface else _INSTANCE,
        4 * len(selectors) - 16,
        append(selectors),
        superclasses[1] if cls.super_name else 0,
        link_error or code_of(cls.initialiser),
        code_of(cls.methods.get(("values", f"()[L{cls.name};")) if is_enum else None),
        cls.nesting.flags if cls.nesting else cls.flags & ~_SUPER_FLAG,
        ord("[") if cls.name in ARRAY_SUPERTYPES else 0,
        append(c_string(cls.name)),
        append(c_string(cls.nesting.simple_name if cls.nesting else cls.name.rpartition("/")[2])),
        append(_counted([at for field, at in fields.items() if is_reference(field.descriptor)])),
        append(_counted(hierarchy.interfaces(cls))),
        append(_counted([*filter(layout.needs_initialization, hierarchy.initialised_first(cls))])),
        append(_counted([word for pair in named for word in pair])),
        _traits(hierarchy, cls),
        max(_STRENGTHS.get(above.name, _STRONG) for above in superclasses),
    ]
    return [*words, *[0] * (abi.CLASS_INTERFACE_TABLE // 4 - len(words)), *tail]


def failure_descriptor(layout: Layout, error: LinkageError) -> list[Word]:
    """What stands for a class that cannot be loaded. It has no name, and initialising it throws."""
    words: list[Word] = [0] * (abi.CLASS_INTERFACE_TABLE // 4)
    words[abi.OBJECT_CLASS // 4] = layout.hierarchy.load(CLASS)
    words[abi.CLASS_STATE // 4] = _UNLINKABLE
    words[INITIALIZER_WORD] = error
    words[_NAME_WORD] = 4 * (len(words) - 1)
    return words


def array_descriptor(layout: Layout, element: Word, letter: int = 0) -> list[Word]:
    """Room for an array's `Class`, which `ld_register_class` completes from its element's class
    or a primitive's letter."""
    slots = len(layout.vtable(layout.hierarchy.load(OBJECT)))
    words: list[Word] = [0] * (abi.CLASS_VTABLE // 4 + 2 * slots)
    words[abi.CLASS_ELEMENT // 4] = element
    words[_LETTER_WORD] = letter
    return words


def utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def string_object(text: str, characters: Word) -> tuple[list[Word], list[Word]]:
    """A `String`, and the array of its characters, which lies at `characters`."""
    units = utf16(text)
    string = [abi.class_symbol(STRING), 0, characters, 0, _string_hash(text), 0]
    return string, [abi.class_symbol("[C"), 0, len(units) // 2, 0, *_pack(units)]


def static_value(field: Field) -> list[Word]:
    if isinstance(field.constant, str):
        return [abi.string_symbol(field.constant), 0]
    bits = field.constant.bits if isinstance(field.constant, Number) else 0
    if field.descriptor == "Z":
        bits &= 1
    return [bits % 2**32, (bits >> 32) % 2**32]


def program_record(layout: Layout, static_roots: tuple[Word, Word], literals: Word) -> list[Word]:
    """A `Program`. `static_roots` are the bounds of the static fields that hold references."""
    hierarchy = layout.hierarchy
    return [
        *map(hierarchy.load, abi.ROOT_CLASSES),
        len(layout.vtable(hierarchy.load(OBJECT))),
        *(hierarchy.resolve_method(MemberRef(*root), static=True) for root in abi.ROOT_METHODS),
        *static_roots,
        literals,
    ]


def missing_code(method: Method) -> LinkageError:
    """What a call of a method without code throws."""
    kind = "UnsatisfiedLinkError" if method.is_native else "AbstractMethodError"
    return LinkageError(kind, f"'{describe(method.ref)}'")


def native_routine(method: Method) -> str | None:
    """The name that the runtime would have for a native method; only the library's have one."""
    if method.owner.package != "java/lang":
        return None
    owner = method.owner.name.rpartition("/")[2]
    return f"Java_{owner}_{method.name}"
