"""The contract between generated code and Java's runtime, for executables, JET and OPT alike.

`native/abi.h` states the same numbers for C, and a test holds the two together.

**Addresses.** Every symbol (code, class, static field, string literal) lies below 2 GiB and never
moves, so it fits a 32-bit immediate or displacement. A reference is a 64-bit pointer; null is 0.
A class's descriptor is its `java.lang.Class` object, and a literal's symbol is the `String`.

**Calls.** Arguments and results travel as in the System V ABI, the receiver first. A boolean,
byte, char or short is extended to 32 bits, and the upper half of an int's register is undefined.
`r15` always holds the thread. No other register survives a call, `rbp` included. A frame has one
size throughout a method, and `rsp` is 16-aligned at a call of a method, native ones included.

    prologue    cmp rsp, [r15+THREAD_STACK_LIMIT]; jb ld_stack_overflow      before rsp moves
                (a frame above SMALL_FRAME compares rsp - size; a small one without calls of
                methods needs no check; rax and r11 are free here)
    yield       cmp dword [r15+THREAD_POLL], 0; jne slow                     slow: call ld_yield
                (in each loop, and once in a method with several calls)
    virtual     mov r11d, [rdi]; call [r11+offset]
    interface   mov r11d, [rdi]; mov rax, selector; call [r11+interface_offset(selector)]
    initialise  cmp dword [class+CLASS_STATE], INITIALIZED; jne slow         slow: ld_initialize
    subtype     cmp dword [sub+check_offset], super; je yes
                A miss is a no, unless check_offset is CLASS_CACHE: then ask ld_is_subtype.
                An array store reads CLASS_ELEMENT of the array's class, and its CLASS_CHECK_OFFSET.
    allocate    object = [r15+THREAD_TOP]; end = object + size (a multiple of 8)
                cmp end, [r15+THREAD_END]; ja slow                           slow: ld_new...
                [r15+THREAD_TOP] = end; dword [object] = class; an array: its length
                The memory is zero already. Treat a length as unsigned, and a negative one takes
                the slow path, which throws.
    barrier     after a reference is stored in the heap: mov byte [address >> CARD_SHIFT], 1
                `address` is the element's, or for a field either the field's or the object's.
                None is needed for a static, for null, or if no safepoint has passed since the
                object was allocated.
    volatile    a store is followed by a full fence
    handler     the exception is in [r15+THREAD_EXCEPTION]; read it before the next safepoint

Each call but that of a leaf is a safepoint, and has a `tables.Site`. A synchronized method locks
and unlocks in its own code. Every library method has a body or is native, so intrinsics are
optional. `invokedynamic` never reaches a compiler: it is a static call of a synthesised class.
"""

import re
from dataclasses import dataclass
from enum import Enum, IntEnum
from hashlib import blake2b

OBJECT_CLASS = 0
"""32 bits: the address of the descriptor."""
OBJECT_LOCK = 4
OBJECT_FIELDS = 8
OBJECT_ALIGNMENT = 8
ARRAY_LENGTH = 8
ARRAY_DATA = 16
CARD_SHIFT = 9

THREAD_TOP = 0
THREAD_END = 8
THREAD_STACK_LIMIT = 16
THREAD_EXCEPTION = 24
THREAD_POLL = 32
SMALL_FRAME = 4096

CLASS_STATE = 8
CLASS_CHECK_OFFSET = 12
CLASS_DISPLAY = 16
"""32 bits for each of the first DISPLAY_DEPTH classes on the way down from Object."""
CLASS_CACHE = 48
CLASS_ELEMENT = 52
"""32 bits: the class of an array's elements."""
CLASS_INTERFACE_TABLE = 192
CLASS_VTABLE = 704
DISPLAY_DEPTH = 8
INTERFACE_SLOTS = 64
INITIALIZED = 0

THREAD_REGISTER = "r15"
SELECTOR_REGISTER = "rax"
REGISTERS = (
    *("rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"),
    *(f"r{number}" for number in range(8, 16)),
)

_SIZES = {"Z": 1, "B": 1, "C": 2, "S": 2, "I": 4, "F": 4, "J": 8, "D": 8, "L": 8, "[": 8}


def size_of(descriptor: str) -> int:
    """The bytes that a field or an element of this type takes."""
    return _SIZES[descriptor[0]]


def selector(name: str, descriptor: str) -> int:
    """The 63-bit number by which an interface call names its method."""
    digest = blake2b((name + descriptor).encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def interface_offset(selector: int) -> int:
    return CLASS_INTERFACE_TABLE + 8 * (selector % INTERFACE_SLOTS)


class Linkage(IntEnum):
    """The errors that `ld_throw_linkage` raises, by their names in `java.lang`."""

    NoClassDefFoundError = 0
    NoSuchFieldError = 1
    NoSuchMethodError = 2
    AbstractMethodError = 3
    IncompatibleClassChangeError = 4
    InstantiationError = 5
    IllegalAccessError = 6
    UnsatisfiedLinkError = 7
    BootstrapMethodError = 8
    ClassFormatError = 9
    VerifyError = 10
    UnsupportedClassVersionError = 11
    ClassCircularityError = 12
    LinkageError = 13


@dataclass(frozen=True)
class Entry:
    """A routine of the runtime. Types are descriptor letters; a class is an `L`."""

    symbol: str
    parameters: str
    result: str = "V"
    safepoint: bool = True
    """It may collect, so its call has a site. Otherwise it is a leaf."""
    throws: bool = True
    returns: bool = True
    preserves: bool = True
    """It keeps every register but the flags and its result's, even on the way to a handler in
    its caller, and accepts any alignment. The site then names the registers that hold references.
    A caller is free to treat it as an ordinary call."""


YIELD = Entry("ld_yield", "", throws=False)
INITIALIZE = Entry("ld_initialize", "L")
NEW = Entry("ld_new", "L", "L")
NEW_ARRAY = Entry("ld_new_array", "LI", "L")
"""The array's own class, and its length."""
NEW_MULTIARRAY = Entry("ld_new_multiarray", "LL", "L")
"""The array's own class, and an `int[]` of lengths."""
IS_SUBTYPE = Entry("ld_is_subtype", "LL", "I", safepoint=False, throws=False)
"""Subclass, superclass. The whole test, so the inline part is optional."""
MONITOR_ENTER = Entry("ld_monitor_enter", "L", throws=False)
MONITOR_EXIT = Entry("ld_monitor_exit", "L")
"""Neither accepts null."""
THROW = Entry("ld_throw", "L", returns=False)
"""Given null, it throws a NullPointerException."""
THROW_NULL = Entry("ld_throw_null", "", returns=False)
THROW_INDEX = Entry("ld_throw_index", "II", returns=False)
"""Index, length."""
THROW_DIVISION = Entry("ld_throw_division", "", returns=False)
THROW_CAST = Entry("ld_throw_cast", "LL", returns=False)
"""The object, and the class that it does not have."""
THROW_STORE = Entry("ld_throw_store", "L", returns=False)
"""The object that does not fit the array."""
THROW_LINKAGE = Entry("ld_throw_linkage", "IL", returns=False)
"""A `Linkage`, and the message as a `String`."""
FREM = Entry("ld_frem", "FF", "F", safepoint=False, throws=False, preserves=False)
DREM = Entry("ld_drem", "DD", "D", safepoint=False, throws=False, preserves=False)
STACK_OVERFLOW = Entry("ld_stack_overflow", "", returns=False, preserves=False)
"""A prologue jumps here, so the error comes from the caller's site."""

ENTRIES = {entry.symbol: entry for entry in list(globals().values()) if isinstance(entry, Entry)}

ROOT_METHODS = (
    ("java/lang/VM", "fault", "(IIILjava/lang/Object;Ljava/lang/Object;)Ljava/lang/Throwable;"),
    ("java/lang/VM", "main", "(JII)I"),
    ("java/lang/VM", "runThread", "(Ljava/lang/Thread;)V"),
)
"""The static methods that the runtime calls. It also calls each `<clinit>` and an enum's
`values()`; a program keeps those of the classes that it can initialise or names as a literal."""
ROOT_CLASSES = ("java/lang/Object", "java/lang/Class", "java/lang/String")
"""The classes, besides arrays, whose instances exist without a `new`."""


class SymbolKind(Enum):
    CLASS = "class"
    METHOD = "method"
    STATIC = "static"
    STRING = "string"


_SHORT = {"/": "."} | {character: f"_{code}" for code, character in enumerate("_;[()<>. ", 1)}
_LONG = {short: character for character, short in _SHORT.items()}
_SPECIAL = re.compile(r"[^A-Za-z0-9$]")
_ESCAPE = re.compile(r"\.|_[1-9]|_0[0-9a-f]{6}")


def _symbol(kind: SymbolKind, text: str) -> str:
    escaped = _SPECIAL.sub(lambda found: _SHORT.get(found[0]) or f"_0{ord(found[0]):06x}", text)
    return f"{kind.value}.{escaped}"


def class_symbol(name: str) -> str:
    """The descriptor of `java/lang/String`, or of an array such as `[I`."""
    return _symbol(SymbolKind.CLASS, name)


def method_symbol(owner: str, name: str, descriptor: str) -> str:
    """The code of a method, native or not. `owner` is the class that declares it."""
    return _symbol(SymbolKind.METHOD, f"{owner}/{name}.{descriptor}")


def static_symbol(owner: str, name: str, descriptor: str) -> str:
    """A static field's own eight bytes, which start with its ConstantValue."""
    return _symbol(SymbolKind.STATIC, f"{owner}/{name}.{descriptor}")


def string_symbol(text: str) -> str:
    return _symbol(SymbolKind.STRING, text)


def parse_symbol(symbol: str) -> tuple[SymbolKind, tuple[str, ...]] | None:
    """The kind and the arguments that made a symbol, or None if it is not one of ours.

    A symbol is a plain assembler name that spells out what it stands for, so the set of symbols
    that code mentions is all that is needed to build its data.
    """
    prefix, dot, escaped = symbol.partition(".")
    kind = next((kind for kind in SymbolKind if kind.value == prefix), None)
    if kind is None or not dot:
        return None
    text = _ESCAPE.sub(lambda found: _LONG.get(found[0]) or chr(int(found[0][2:], 16)), escaped)
    if kind in (SymbolKind.CLASS, SymbolKind.STRING):
        return kind, (text,)
    member, _, descriptor = text.partition(".")
    owner, _, name = member.rpartition("/")
    return kind, (owner, name, descriptor)
