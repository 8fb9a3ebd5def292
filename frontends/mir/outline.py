"""A MIR file as pieces of text: the embedded IR's entities, and a document for each function."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from textwrap import dedent, indent

from ...diagnostics.source import Source
from ...dialects.llvm_syntax.outline import (
    Entity,
    joined,
    mentions,
    needed,
    outline,
    with_bodies_of,
)
from .envelope import read_documents

_MARKER = re.compile(r"^(?:---|\.\.\.)(?!\S)(.*)\n?", re.M)
_NAME = re.compile(r"^ *name *:.*", re.M)
_YAML_COMMENT = re.compile(r"^#.*\n?", re.M)


@dataclass(frozen=True)
class FunctionText:
    text: str
    """Between the markers."""
    line: int = 0
    """How many lines precede it."""

    @cached_property
    def name(self) -> str | None:
        found = _NAME.search(self.text)
        trees = [each.tree for each in read_documents(Source("<name>", found[0]))] if found else []
        return str(trees[0]["name"]) if trees and isinstance(trees[0], dict) else None


@dataclass
class Outline:
    preamble: str
    """The comments before the first document."""
    ir: list[Entity] | None
    functions: list[FunctionText]

    @staticmethod
    def of(text: str) -> Outline:
        preamble, *pieces = _MARKER.split(text)
        found = Outline(preamble, None, [])
        if _YAML_COMMENT.sub("", preamble).strip():  # The first `---` may be left out.
            found = Outline("", None, [FunctionText(preamble)])
        line = preamble.count("\n")
        for heading, body in zip(pieces[::2], pieces[1::2], strict=True):
            if heading.strip().startswith("|") and not found.functions:
                found.ir = outline(dedent(_YAML_COMMENT.sub("", body)))
            elif _YAML_COMMENT.sub("", body).strip():
                found.functions.append(FunctionText(body, line + 1))
            line += 1 + body.count("\n")
        return found

    def keep(self, functions: list[FunctionText]) -> None:
        """Leave only these, and what they need of the IR."""
        self.functions = functions
        if self.ir is not None:
            names = {f"@{function.name}" for function in functions}
            roots = names.union(*(mentions(function.text) for function in functions))
            self.ir = needed(with_bodies_of(self.ir, names), roots)

    def text(self, keep_lines: bool = False) -> str:
        """With `keep_lines`, each function stays on its line, for the sake of diagnostics."""
        pieces = [self.preamble]
        if self.ir is not None:
            code = joined(entity for entity in self.ir if not entity.is_comment)
            pieces.append(f"--- |\n{indent(code, '  ')}...\n")
        lines = sum(piece.count("\n") for piece in pieces)
        for function in self.functions:
            padding = "\n" * (function.line - 1 - lines) if keep_lines else ""
            pieces.append(f"{padding}---\n{function.text.rstrip()}\n...\n")
            lines += pieces[-1].count("\n")
        return "".join(pieces)
