"""A module of LLVM IR as pieces of text, and which of them mention which.

Nothing here reads a type or an instruction, so it serves any IR that LLVM does.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

from ...diagnostics.source import Source
from .tokens import NAME, Cursor, name_of

_STRING_OR_COMMENT = re.compile(r'"[^"\n]*"|;.*')
_BRACE = re.compile("[{}]")
_START = re.compile(
    r"\s*(?:(?:define|declare|attributes|target|source_filename|module|uselistorder\w*)\b"
    rf"|[@%!$^]{NAME}\s*=|;)"
)
_FUNCTION = re.compile(rf'\s*(?:define|declare)\b(?:"[^"]*"|[^"@])*(@{NAME})\s*(?=\()')
_NAMED = re.compile(rf"\s*(?:([@%$]{NAME}|!\d+)\s*=|attributes\s+(#\d+))")
_MENTION = re.compile(rf'([@%$]{NAME}|[!#]\d+)|"[^"\n]*"|;.*')
_BLOCK_ADDRESS = re.compile(rf"blockaddress\s*\(\s*(@{NAME})")
_ALIAS = re.compile(rf'[^"]*?\b(?:alias|ifunc)\s.*(@{NAME})')
_LOCAL = re.compile(r"\b(?:internal|private)\s+(?:dso_local\s+)?")
_DISCARDABLE = re.compile(r"\b(?:linkonce(?:_odr)?|available_externally)\s+")
_WEAK = re.compile(r"\bweak(?:_odr)?\s+")
_VALID_ON_DECLARATION = re.compile(r"#\d+|\b(?:local_)?unnamed_addr\b|\baddrspace\(\d+\)")


def code_of(line: str) -> str:
    """Without strings and comments, in which brackets and names mean nothing."""
    return _STRING_OR_COMMENT.sub("", line) if '"' in line or ";" in line else line


def plain_name(token: str) -> str:
    """`@f` for both `@f` and `@"f"`."""
    return token[0] + name_of(token)


def mentions(text: str) -> set[str]:
    """The symbols, types, comdats, attribute groups and metadata, each with its sigil."""
    return {plain_name(token) for token in set(_MENTION.findall(text)) if token}


@dataclass(frozen=True)
class Entity:
    """What stands at the top level: a function, a global, a type, a comment and so on."""

    text: str
    line: int = 0
    """How many lines precede it."""

    @cached_property
    def name(self) -> str | None:
        """With its sigil. None for what nothing can mention, such as the triple."""
        found = _FUNCTION.match(self.text) or _NAMED.match(self.text)
        return found and plain_name(found[found.lastindex or 0])

    @property
    def is_definition(self) -> bool:
        """Whether it is a function with a body."""
        return self.name is not None and self.text.lstrip().startswith("define")

    @property
    def is_comment(self) -> bool:
        return self.text.lstrip()[:1] in (";", "")

    @cached_property
    def mentioned(self) -> set[str]:
        own_comdat = {f"${self.name[1:]}"} if self.name and "comdat" in self.text else set()
        return mentions(self.text) | own_comdat

    @cached_property
    def parameters(self) -> slice:
        """Where a function's stand in the text, between their brackets."""
        header = _FUNCTION.match(self.text)
        assert header is not None
        cursor = Cursor(Source("<function>", self.text), header.end())
        cursor.skip_group()
        return slice(header.end() + 1, self.text.rindex(")", 0, cursor.offset))

    def as_declaration(self, name: str | None = None) -> Entity:
        """A function without its body, perhaps under another name."""
        header = _FUNCTION.match(self.text)
        assert header is not None
        start = _LOCAL.sub("dso_local ", self.text[: header.start(1)])
        start = _WEAK.sub("", _DISCARDABLE.sub("", start)).replace("define", "declare", 1)
        rest = code_of(self.text[self.parameters.stop :].partition("\n")[0]).partition("{")[0]
        signature = f"{start}{name or header[1]}({self.text[self.parameters]})"
        return replace(self, text=" ".join([signature, *_VALID_ON_DECLARATION.findall(rest)]))

    def exported(self) -> Entity:
        """So that no pass takes the uses that it sees for all that there are."""
        if self.is_definition:
            start, at, rest = self.text.partition("@")
            start = _DISCARDABLE.sub("", _LOCAL.sub("dso_local ", start))
            return replace(self, text=start + at + rest)
        variable = re.match(rf'\s*@{NAME}\s*=((?:(?!constant\b)[^"])*?)\bglobal\b', self.text)
        if variable is None:
            return self
        words = _LOCAL.sub("dso_local ", variable[1])
        before, after = self.text[: variable.start(1)], self.text[variable.end(1) :]
        return replace(self, text=before + words + after)


def outline(text: str) -> list[Entity]:
    starts = list(_entity_starts(text))
    pieces = [text[start:end] for start, end in pairwise([*starts, len(text)])]
    numbers = accumulate((piece.count("\n") for piece in pieces), initial=0)
    entities = map(Entity, map(str.rstrip, pieces), numbers)
    return [entity for entity in entities if entity.text]


def _entity_starts(text: str) -> Iterator[int]:
    start, depth, follows_comment = 0, 0, True
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        line = text[start:end]
        if follows_comment or (depth <= 0 and _START.match(line)):
            yield start
            follows_comment = line.lstrip()[:1] in (";", "")
        if "{" in line or "}" in line:
            code = code_of(line)
            depth += code.count("{") - code.count("}")
        start = end
        if depth > 0 and not follows_comment:  # Only a line with a brace can end a body.
            if (brace := _BRACE.search(text, start)) is None:
                return
            start = text.rfind("\n", 0, brace.start()) + 1


def needed(entities: Iterable[Entity], roots: Iterable[str]) -> list[Entity]:
    """The roots, the entities without a name, and all that those mention."""
    entities = list(entities)
    by_name = {entity.name: entity for entity in entities}
    pending = list(roots)
    pending += [name for each in entities if each.name is None for name in each.mentioned]
    reached: set[str | None] = {None}
    while pending:
        name = pending.pop()
        if name not in reached and name in by_name:
            reached.add(name)
            pending += by_name[name].mentioned
    return [entity for entity in entities if entity.name in reached]


def with_bodies_of(entities: Iterable[Entity], functions: Iterable[str]) -> list[Entity]:
    """With every other function only declared, unless the address of a block in it is taken."""
    entities = list(entities)
    kept = set(functions)
    for entity in needed(_declared_but(entities, kept), kept):
        kept.update(map(plain_name, _BLOCK_ADDRESS.findall(entity.text)))
    return _declared_but(entities, kept)


def _declared_but(entities: list[Entity], kept: set[str]) -> list[Entity]:
    dropped = {each.name: each for each in entities if each.is_definition and each.name not in kept}
    result: list[Entity] = []
    for entity in entities:
        own = _NAMED.match(entity.text)
        alias = own and own[1] and own[1][0] == "@" and _ALIAS.match(entity.text, own.end())
        if entity.name in dropped:
            result.append(entity.as_declaration())
        elif own and alias and (target := dropped.get(plain_name(alias[1]))):
            result.append(replace(target.as_declaration(own[1]), line=entity.line))
        else:
            result.append(entity)
    return result


def joined(entities: Iterable[Entity]) -> str:
    """With an empty line around each function's body."""
    pieces = (f"\n{each.text}\n" if each.is_definition else each.text for each in entities)
    return "\n".join(pieces).replace("}\n\n\ndefine", "}\n\ndefine").strip("\n") + "\n"
