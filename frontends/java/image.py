"""The data that makes compiled methods into a program, as assembly.

The data of a program (descriptors, static fields, literals) is whatever its code's symbols name,
and whatever that in turn refers to. Dispatch tables hold only the methods that were compiled.
"""

import re
import zlib
from collections.abc import Collection, Iterable
from functools import cache

from ...runtime.java import abi
from ...runtime.java.abi import SymbolKind
from ...runtime.java.build import runtime_path
from . import metadata
from .classes import ClassFile, Method
from .classpath import class_names
from .descriptors import element_class, is_reference
from .errors import LinkageError, dotted
from .metadata import Word
from .outline import Limits, Outline
from .reachability import WholeProgram
from .topics import Topic

_ROOTS = ("ld_static_roots", "ld_static_roots_end")


@cache
def _routines() -> frozenset[str]:
    """From the object's string tables, since macros spell some names in the sources."""
    names = re.findall(rb"\0(Java_\w+)(?=\0)", (runtime_path() / "runtime.o").read_bytes())
    return frozenset(name.decode() for name in names)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _symbol_of(method: Method) -> str:
    return abi.method_symbol(method.owner.name, method.name, method.descriptor)


def _miss(cls: ClassFile) -> LinkageError:
    """Worded as the library's `Classes.miss`."""
    cause = f"The initialiser of {dotted(cls)} was not built into this executable"
    return LinkageError("UnsatisfiedLinkError", f"{cause}; build it with --reflect '{dotted(cls)}'")


class _Image:
    def __init__(self, program: WholeProgram, compiled: Collection[str]) -> None:
        self._program = program
        self._layout = program.layout
        self._reflection = program.reflection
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
            if name in self._reflection.known and cls.initialiser:
                words[metadata.INITIALIZER_WORD] = words[metadata.INITIALIZER_WORD] or _miss(cls)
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

    def _class_answers(self) -> dict[str, Word]:
        layout, reflection = self._layout, self._reflection
        answers: dict[str, Word] = {}
        failure = cache(lambda error: self._local(metadata.failure_descriptor(layout, error)))
        for name, cls in reflection.known.items():
            answers[Topic.CLASS + name] = failure(cls) if isinstance(cls, LinkageError) else cls
            if isinstance(cls, ClassFile) and reflection.has_outlines:
                limits = Limits(cls in reflection.instantiable, reflection.callable.__contains__)
                outline = Outline(cls, cls in reflection.described)
                words = outline.words(layout, reflection.resources.origin_of(cls), limits)
                answers[Topic.OUTLINE + name] = self._local(words)
            if isinstance(cls, ClassFile) and not cls.is_trusted:
                answers[Topic.ANY_IN_PACKAGE + cls.package] = cls
        for interfaces, proxy in reflection.proxies.items():
            answers[Topic.PROXY + ";".join(["0", *map(str, interfaces)])] = proxy
        return answers

    def _resource_answers(self) -> dict[str, Word]:
        resources, contents = self._reflection.resources, dict[str, bytes]()
        for name in self._reflection.embedded_resources():
            urls = resources.locate(name)
            contents[Topic.LOCATE + name] = "".join(f"{url}\n" for url in urls).encode()
            contents |= {Topic.READ + url: resources.read(url) or b"" for url in urls}
        return {key: self._local(metadata.counted_bytes(data)) for key, data in contents.items()}

    def _define_answers(self) -> None:
        answers = self._class_answers() | self._resource_answers()
        pairs: list[Word] = []
        for question in sorted(answers, key=_encoded):
            pairs += (self._local(metadata.c_string(question)), answers[question])
        self._data.append(self._record("ld_answers", [len(pairs), *pairs]))

    def _define_left_out(self) -> None:
        """Checksums of the files that `java` would find. The JDK has too many to spell out."""
        reflection = self._reflection
        _, *entries = self._layout.hierarchy.class_path.entries
        names = {f"{name}.class" for name in class_names(entries if reflection.known else ())}
        names |= reflection.resource_names if reflection.has_resources else set()
        sums = sorted(zlib.crc32(_encoded(name)) for name in names)
        self._data.append(self._record("ld_left_out", [len(sums), *sums]))

    def _local(self, words: Iterable[Word]) -> str:
        label = f".Ldata{len(self._data)}"
        self._data.append(f".p2align 3\n{label}:\n{self._record('', words)}")
        return label

    def assembly(self, has_assertions: bool) -> str:
        self._define_answers()
        self._define_left_out()
        program = metadata.program_record(self._layout, _ROOTS, "ld_literals")
        self._data.append(self._record("ld_program", program))
        launch = [
            self.mention(self._program.main_class),
            self.mention(self._program.main),
            int(has_assertions),
        ]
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
    program: WholeProgram, compiled: Collection[str], mentioned: Iterable[str], has_assertions: bool
) -> str:
    """Assembly that defines every symbol `mentioned` that is not among the `compiled` methods'."""
    image = _Image(program, compiled)
    for symbol in sorted(mentioned):
        image.mention(symbol)
    return image.assembly(has_assertions)
