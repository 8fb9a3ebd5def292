"""GCC's command line, sorted into our own flags and those for clang's driver."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...diagnostics import Error, Place
from ...runtime.toolchain import Toolchain, march_named, toolchain

VARIABLE = "LOWERDECK_CC_FLAGS"
"""Its words follow those of each command line."""

_OWN_SWITCHES = ("--stats", "--remarks", "--check", "--via-llc", "--no-cache")
_OWN_WITH_VALUE = """
    --load --insert-after --insert-before --disable-pattern --max-rewrites --llc --pipeline -j
""".split()  # noqa: SIM905
_TARGET = ("--target", "-target")
_WITH_VALUE = """
    -o -x -I -D -U -L -l -B -A -T -u -e -z -MF -MT -MQ -MJ -include -include-pch -imacros -isystem
    -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -rpath -specs
    -Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm -dumpdir --param --sysroot --output
    --include --serialize-diagnostics
""".split()  # noqa: SIM905
"""These take the next word, which may look like a flag or a file."""

_LEVELS = {"": "1", "g": "1", "s": "s", "z": "z", "fast": "3"}
_WORD = re.compile(r"""(?:\\.|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s'"\\])+""", re.S)
_QUOTING = re.compile(r"""\\(.)|'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)\"""", re.S)
_DEEPEST_RESPONSE_FILE = 20


@dataclass
class CommandLine:
    own: list[str] = field(default_factory=list[str])
    """Our flags, each as one word."""
    arguments: list[list[str]] = field(default_factory=list[list[str]])
    """The other flags and the files, in order. A flag's value stays with it."""
    level: str = "0"
    """What follows `-O`, as clang spells it."""
    is_fast: bool = False
    """Whether the last level is `-Ofast`."""
    target: str | None = None
    march: str | None = None

    @staticmethod
    def parse(words: Sequence[str]) -> CommandLine:
        line = CommandLine()
        for argument in arguments_in(words):
            if len(argument) == 1:
                line._add(argument[0])
            else:
                line.arguments.append(argument)
        if line.is_fast:  # First, since GCC lets any flag for floats override it.
            line.arguments.insert(0, ["-ffast-math"])
        return line

    def _add(self, word: str) -> None:
        name, _, value = word.partition("=")
        if is_own(word):
            self.own.append(word)
        elif name in _TARGET:
            self.target = value
        elif name == "-march":
            self.march = value
        elif word.startswith("-O"):
            self.level, self.is_fast = _level(word), word == "-Ofast"
        else:
            self.arguments.append([word])

    @property
    def tools(self) -> Toolchain:
        """`-march` implies a target, as it does for `build`."""
        if self.target is None and self.march is not None and not self.via_llc:
            return toolchain(march_named(self.march).cpu)
        return toolchain(self.target)

    @property
    def via_llc(self) -> bool:
        return "--via-llc" in self.own

    @property
    def jobs(self) -> int:
        """What `-j` says, if it is a number."""
        stated = [word.removeprefix("-j=") for word in self.own if word.startswith("-j=")]
        return int(stated[-1][:4]) if stated and stated[-1].isdecimal() else 1

    @property
    def flags(self) -> list[str]:
        """Without the values that are words of their own."""
        return [first for first, *_ in self.arguments if first.startswith("-") and first != "-"]

    @property
    def files(self) -> list[str]:
        return [first for first, *_ in self.arguments if not first.startswith("-")]

    @property
    def output(self) -> str | None:
        stated = [each for each in self.arguments if each[0].startswith("-o")]
        return "".join(stated[-1]).removeprefix("-o") if stated else None

    @property
    def loaded(self) -> list[Path]:
        return [Path(word.partition("=")[2]) for word in self.own if word.startswith("--load=")]


def arguments_in(words: Sequence[str]) -> Iterator[list[str]]:
    """Each file, and each flag with its value. Our own become one word."""
    remaining = iter(words)
    for word in remaining:
        if word.startswith("-j") and word[2:].isdecimal():
            yield [f"-j={word[2:]}"]
        elif word not in (*_OWN_WITH_VALUE, *_TARGET, *_WITH_VALUE):
            yield [word]
        elif (value := next(remaining, None)) is None:
            raise Error(f"{word} needs a value")
        else:
            yield [word, value] if word in _WITH_VALUE else [f"{word}={value}"]


def is_own(word: str) -> bool:
    return word in _OWN_SWITCHES or word.partition("=")[0] in _OWN_WITH_VALUE


def _level(flag: str) -> str:
    name = flag.removeprefix("-O")
    if name.isascii() and name.isdecimal():
        return name if name in ("0", "1", "2") else "3"
    if name not in _LEVELS:
        raise Error(f"{flag} is not a level; use -O0, -O1, -O2, -O3, -Os, -Oz, -Og or -Ofast")
    return _LEVELS[name]


def words_of_variable(text: str) -> list[str]:
    try:
        return list(with_response_files(shlex.split(text)))
    except ValueError as error:
        raise Error(f"{VARIABLE} cannot be split into words: {error}") from None


def with_response_files(words: Sequence[str], within: Sequence[str] = ()) -> Iterator[str]:
    """Each `@FILE` gives way to the words in it. As with GCC, one that is no file stays."""
    for word in words:
        path = word.removeprefix("@")
        if path == word or not Path(path).exists():
            yield word
        elif path in within or len(within) >= _DEEPEST_RESPONSE_FILE:
            raise Error("this response file includes itself, or lies too deep", Place(path))
        else:
            text = Path(path).read_text("utf-8-sig", "surrogateescape")
            if "\0" in text:
                raise Error("a response file must be text", Place(path))
            inner = [_QUOTING.sub(_unquoted, each) for each in _WORD.findall(text)]
            yield from with_response_files(inner, [*within, path])


def _unquoted(found: re.Match[str]) -> str:
    """Unlike a shell's, GCC's backslash escapes any character, also between quotes."""
    return found[1] or re.sub(r"(?s)\\(.)", r"\1", found[2] or found[3] or "")
