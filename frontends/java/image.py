"""The data that makes compiled methods into a program, as assembly.

The data of a program (descriptors, static fields, literals) is whatever its code's symbols name,
and whatever that in turn refers to. Dispatch tables hold only the methods that were compiled.
"""

import re
import zlib
from collections.abc import Collection, Iterable, Mapping
from functools import cache

from ...runtime.java import abi
from ...runtime.java.abi import SymbolKind
from ...runtime.java.build import runtime_path
from . import metadata
from .classes import ClassFile, Method
from .classpath import class_names
from .descriptors import element_class, is_reference
from .errors import LinkageError
from .layout import Layout
from .metadata import Word

Findable = Mapping[str, ClassFile | LinkageError]

_ROOTS = ("ld_static_roots", "ld_static_roots_end")


@cache
def _routines() -> frozenset[str]:
    """From the object's string tables, since macros spell some names in the sources."""
    names = re.findall(rb"\0(Java_\w+)(?=\0)", (runtime_path() / "runtime.o").read_bytes())
    return frozenset(name.decode() for name in names)


def _symbol_of(method: Method) -> str:
    return abi.method_symbol(method.owner.name, method.name, method.descriptor)


class _Image:
    def __init__(self, layout: Layout, compiled: Collection[str]) -> None:
        self._layout = layout
        self._compiled = compiled
        self._mentioned = set(compiled)
        self._undefined: list[str] = []
        self._data: list[str] = []
        self._roots: list[str] = []
        self._code: list[str] = []
        self._arrays: list[str] = []
        self._literals: list[str] = []

    def mention(self, word: Word) -> str:
        if isinstance(word, int):
            return str(word)
        if isinstance(word, LinkageError):
            return self._thrower(word)
        if isinstance(word, ClassFile):
            word = abi.class_symbol(word.name)
        elif isinstance(word, Method):
            word = _symbol_of(word)
        if word not in self._mentioned:
            self._mentioned.add(word)
            self._undefined.append(word)
        return word

    def _record(self, symbol: str, words: Iterable[Word]) -> str:
        label = f".globl {symbol}\n.p2align 3\n{symbol}:\n" if symbol else ""
        return f"{label}.long {','.join(map(self.mention, words))}"

    def _has_code(self, method: Method) -> bool:
        return method.is_native or _symbol_of(method) in self._compiled

    def _define_class(self, symbol: str, name: str) -> None:
        if name[0] != "[":
            cls = self._layout.hierarchy.load(name)
            words = metadata.class_descriptor(self._layout, cls, self._has_code)
        elif element := element_class(name):
            words = metadata.array_descriptor(self._layout, abi.class_symbol(element))
        else:
            words = metadata.array_descriptor(self._layout, 0, ord(name[1]))
        if name[0] == "[":
            self._arrays.append(name)
        self._data.append(self._record(symbol, words))

    def _define_method(self, symbol: str, method: Method) -> None:
        routine = metadata.native_routine(method)
        if not (method.is_native and routine in _routines()):
            routine = self._thrower(metadata.missing_code(method))
        self._code.append(f".globl {symbol}\n{symbol}:\njmp {routine}")

    def _thrower(self, error: LinkageError) -> str:
        """The label of code that throws the error."""
        label = f".Lthrow{len(self._code)}"
        message = self.mention(abi.string_symbol(error.message))
        loads = f"mov ${abi.Linkage[error.kind].value}, %edi\nmov ${message}, %esi"
        self._code.append(f"{label}:\n{loads}\njmp {abi.THROW_LINKAGE.symbol}")
        return label

    def _define(self, symbol: str) -> None:
        load = self._layout.hierarchy.load
        match abi.parse_symbol(symbol):
            case SymbolKind.CLASS, (name,):
                self._define_class(symbol, name)
            case SymbolKind.METHOD, (owner, name, descriptor):
                self._define_method(symbol, load(owner).methods[name, descriptor])
            case SymbolKind.STATIC, (owner, name, descriptor):
                value = metadata.static_value(load(owner).fields[name, descriptor])
                section = self._roots if is_reference(descriptor) else self._data
                section.append(self._record(symbol, value))
            case SymbolKind.STRING, (text,):
                self._literals.append(symbol)
                label = f".Lcharacters{len(self._literals)}"
                string, characters = metadata.string_object(text, label)
                self._data += [
                    self._record(symbol, string),
                    f"{label}:",
                    self._record("", characters),
                ]
            case _:
                pass

    def _define_findable(self, findable: Findable) -> None:
        failures: dict[LinkageError, str] = {}
        pairs: list[Word] = []
        for name, found in findable.items():
            if isinstance(found, LinkageError) and found not in failures:
                failures[found] = self._local(metadata.failure_descriptor(self._layout, found))
            cls = failures[found] if isinstance(found, LinkageError) else found
            pairs += (self._local(metadata.c_string(name)), cls)
        self._data.append(self._record("ld_findable", [len(pairs), *pairs]))

    def _define_left_out(self, findable: Findable) -> None:
        """Checksums of the names that `java` would find. The JDK has too many to spell out."""
        _, *entries = self._layout.hierarchy.class_path.entries
        names = (name for name in class_names(entries) if name not in findable) if findable else ()
        sums = sorted(zlib.crc32(name.encode(errors="surrogateescape")) for name in names)
        self._data.append(self._record("ld_left_out", [len(sums), *sums]))

    def _local(self, words: Iterable[Word]) -> str:
        label = f".Ldata{len(self._data)}"
        self._data.append(f".p2align 3\n{label}:\n{self._record('', words)}")
        return label

    def assembly(self, main_class: ClassFile, main: Method, findable: Findable) -> str:
        self._define_findable(findable)
        self._define_left_out(findable)
        program = metadata.program_record(self._layout, _ROOTS, "ld_literals")
        self._data.append(self._record("ld_program", program))
        launch = [self.mention(main_class), self.mention(main)]
        while self._undefined:
            self._define(self._undefined.pop())
        self._arrays.sort(key=lambda name: name.count("["))
        arrays = [abi.class_symbol(name) for name in self._arrays]
        lines = [
            ".text",
            *self._code,
            ".data",
            *self._data,
            self._record("ld_image", [*launch, len(arrays), *arrays]),
            self._record("ld_literals", [len(self._literals), *self._literals]),
            f".p2align 3\n{_ROOTS[0]}:",
            *self._roots,
            f"{_ROOTS[1]}:",
            '.section .note.GNU-stack,"",@progbits\n',
        ]
        return "\n".join(lines)


def data_assembly(
    layout: Layout,
    main_class: ClassFile,
    main: Method,
    compiled: Collection[str],
    mentioned: Iterable[str],
    findable: Findable,
) -> str:
    """Assembly that defines every symbol `mentioned` that is not among the `compiled` methods'.

    `Class.forName` knows the `findable` names.
    """
    image = _Image(layout, compiled)
    for symbol in sorted(mentioned):
        image.mention(symbol)
    return image.assembly(main_class, main, findable)
