"""The YAML around machine functions: the embedded IR, then one document for each function."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import yaml

from ...diagnostics import Error
from ...diagnostics.source import Source

Tree: TypeAlias = "str | list[Tree] | dict[str, Tree] | None"
"""Scalars stay text, since LLVM's schema alone knows their types."""

_MAX_DEPTH = 32
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DOCUMENT_END = re.compile(r"^\.\.\.(?!\S)", re.M)
_HIDE_BYTES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
"""YAML admits no surrogates, so bytes that are no UTF-8 pass through it as private characters."""
_SHOW_BYTES = {private: byte for byte, private in _HIDE_BYTES.items()}


@dataclass
class Document:
    line: int
    """Where it starts, counting from 1."""
    tree: Tree = None
    lines: dict[str, int] = field(default_factory=dict[str, int])
    """Where the value of each top-level key starts."""


_REGISTER_LIST = re.compile(r"\nregisters:\n(?:  [- ] .*\n)+(?=\w)")
_PLAIN_REGISTER = r"  - \{ id: (\d+), class: (\w+)(?:, preferred-register: '', flags: \[  \])? \}\n"
_MARK = "=plain-registers-"


class _PlainRegisters:
    """The entries of `registers:` that only give a class are most of what YAML would have to read.

    Each run of them is read here, and leaves one marked entry and blank lines behind.
    """

    def __init__(self) -> None:
        self._runs: dict[str, list[Tree]] = {}

    def take_out(self, text: str) -> str:
        runs = re.compile(f"^(?:{_PLAIN_REGISTER})+(?!    )", re.M)
        return _REGISTER_LIST.sub(lambda found: runs.sub(self._take_run, found[0]), text)

    def _take_run(self, run: re.Match[str]) -> str:
        pairs = re.findall(_PLAIN_REGISTER, run[0])
        mark = f"{_MARK}{len(self._runs)}"
        self._runs[mark] = [{"id": number, "class": name} for number, name in pairs]
        return f"  - {mark}" + "\n" * len(pairs)

    def put_back(self, document: Document) -> Document:
        tree = document.tree
        if isinstance(tree, dict) and isinstance(entries := tree.get("registers"), list):
            runs = (self._runs.get(each) if isinstance(each, str) else None for each in entries)
            groups = (run or [entry] for run, entry in zip(runs, entries, strict=True))
            tree["registers"] = [entry for group in groups for entry in group]
        return document


def read_documents(source: Source) -> Iterator[Document]:
    # llc takes `...` for a separator, also where no document ends or no `---` follows.
    text = _DOCUMENT_END.sub("---", source.text).translate(_HIDE_BYTES)
    registers = _PlainRegisters()
    try:
        for document in _build(source, yaml.parse(registers.take_out(text), _Loader)):
            yield registers.put_back(document)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = source.place(mark.line + 1, mark.column + 1) if mark else None
        raise Error(f"malformed YAML: {error.problem}", place) from None
    except yaml.YAMLError:
        offset = next(
            (i for i, c in enumerate(source.text) if not (c.isprintable() or c in "\n\t")), 0
        )
        raise source.error(offset, "this character cannot stand in a MIR file") from None


def _build(source: Source, events: Iterator[Any]) -> Iterator[Document]:
    """Fold YAML's events into trees. A map gathers its keys and values as one flat list."""

    def fail(event: Any, cause: str) -> Error:
        return Error(cause, source.place(event.start_mark.line + 1, event.start_mark.column + 1))

    document = Document(1)
    stack: list[list[Any]] = []
    items: list[Any] = []
    for event in events:
        kind = type(event)
        if len(stack) == 1 and len(items) % 2 and isinstance(items[-1], str):
            document.lines[items[-1]] = event.start_mark.line + 1
        if kind is yaml.ScalarEvent:
            value = event.value if event.value.isascii() else event.value.translate(_SHOW_BYTES)
            items.append(value if value or event.style else None)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(stack) == _MAX_DEPTH:
                raise fail(event, f"YAML is nested more than {_MAX_DEPTH} deep")
            stack.append(items)
            items = []
        elif kind is yaml.SequenceEndEvent:
            stack[-1].append(items)
            items = stack.pop()
        elif kind is yaml.MappingEndEvent:
            keys = items[::2]
            if not all(type(key) is str for key in keys) or len(set(keys)) < len(keys):
                raise fail(
                    event, "the map that ends here repeats a key, or has one that is no name"
                )
            stack[-1].append(dict(zip(keys, items[1::2], strict=True)))
            items = stack.pop()
        elif kind is yaml.DocumentStartEvent:
            document = Document(event.start_mark.line + 1)
        elif kind is yaml.DocumentEndEvent:
            document.tree = items.pop()
            yield document
        elif kind is yaml.AliasEvent:
            raise fail(event, "MIR has no YAML aliases")
