"""The few facts that machine passes need from the LLVM IR at the head of a MIR file.

llc checks that text, so here whatever does not parse simply gives no facts.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from ...diagnostics import Error
from ...diagnostics.source import Source
from ...dialects.llvm_syntax.signatures import (
    Attributes,
    Signature,
    parse_attributes,
    parse_signature,
)
from ...dialects.llvm_syntax.tokens import NAME, Cursor, name_of
from ...dialects.llvm_syntax.types import Function, Type, parse_type

_HEADER = re.compile(r"^[ \t]*(define|declare)\b", re.M)
_TYPE_DEFINITION = re.compile(rf"^[ \t]*(%{NAME})\s*=\s*type\b", re.M)
_FEATURES = re.compile(r'^[ \t]*attributes (#\d+) = .*"target-features"="([^"]*)"', re.M)
_ABI = re.compile(r'!"target-abi",\s*!"(\w+)"')
_LABEL_OR_CALL = re.compile(
    rf"^[ \t]*(?:({NAME}):|(?:%{NAME}\s*=\s*)?(?:\w*tail\s+)?(?:call|invoke|callbr)\s)", re.M
)
_GLOBAL = re.compile(rf'"[^"\n]*"|;[^\n]*|@({NAME})(\()?')
"""Each choice starts with a plain character, so that the search can skip to those."""


@dataclass(frozen=True)
class CallResult:
    type: Type
    attributes: Attributes


class EmbeddedIR:
    def __init__(self, text: str) -> None:
        self.source = Source("<embedded IR>", text)
        self.signatures: dict[str, Signature] = {}
        self.bodies: dict[str, range] = {}
        """For each definition, from its parameters' end to the next function."""
        self.types: dict[str, Type] = {}
        self.is_complete = True
        """Whether every function's header was understood."""
        headers = list(_HEADER.finditer(text))
        ends = [*(header.start() for header in headers[1:]), len(text)]
        for header, end in zip(headers, ends, strict=False):
            try:
                signature = parse_signature(cursor := Cursor(self.source, header.end()))
            except Error:
                self.is_complete = False
                continue
            self.signatures[signature.name] = signature
            if header[1] == "define":
                self.bodies[signature.name] = range(cursor.offset, end)
        for match in _TYPE_DEFINITION.finditer(text):
            with suppress(Error):
                self.types[name_of(match[1])] = parse_type(Cursor(self.source, match.end()))

    @cached_property
    def abi(self) -> str | None:
        """The module flag `target-abi`."""
        match = _ABI.search(self.source.text)
        return match and match[1]

    @cached_property
    def _feature_groups(self) -> dict[str, str]:
        return dict(_FEATURES.findall(self.source.text))

    def features(self, function: str) -> list[str]:
        """Those that a definition turns on or off, such as `+d`."""
        body = self.bodies.get(function, range(0))
        header = self.source.text[body.start : body.stop].partition("{")[0]
        group = re.search(r"#\d+", header)
        return self._feature_groups.get(group[0], "").split(",") if group else []

    @cached_property
    def address_taken(self) -> set[str]:
        """The globals that are named other than in their header or as the callee of a call."""
        mentions = _GLOBAL.findall(self.source.text)
        return {name_of(f"@{name}") for name, called in set(mentions) if name and not called}

    def indirect_calls(self, function: str) -> dict[str | None, list[CallResult]]:
        """What the calls through pointers return, by their block's label, if it has one."""
        body = self.bodies.get(function, range(0))
        calls: dict[str | None, list[CallResult]] = {}
        label = None
        for match in _LABEL_OR_CALL.finditer(self.source.text, body.start, body.stop):
            if match[1]:
                label = match[1]
                continue
            cursor = Cursor(self.source, match.end())
            try:
                attributes = parse_attributes(cursor)
                type_ = parse_type(cursor)
            except Error:
                return {}
            if not cursor.token.startswith("@") and cursor.token != "asm":
                result = type_.result if isinstance(type_, Function) else type_
                calls.setdefault(label, []).append(CallResult(result, attributes))
        return calls
