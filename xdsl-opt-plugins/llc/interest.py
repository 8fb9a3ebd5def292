"""Which functions of some MIR a pass can touch, going by their text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.passes import ModulePass

from ...dialects.mach import Instr
from ...frontends.mir.outline import FunctionText
from ...rewriting import Pattern, PatternPass
from ...rewriting.monitor import current_observer
from ...transforms.pipeline import single_passes
from .documents import Documents

_NAME = r"[\w.$-]+"
_INTERNAL = re.compile(rf"\n  define (?:internal|private) [^@\n]*@({_NAME})\(")
_MENTION = re.compile(rf"[@&]({_NAME})")


@dataclass(frozen=True)
class Interest:
    functions: set[FunctionText]
    has_callers: bool
    """Whether each caller of an internal one is among them."""


def interest_of(passes: Sequence[ModulePass], documents: Documents) -> Interest:
    """A later pass may work on what an earlier one makes, but that is in a function of these."""
    everything = Interest(set(documents.functions), has_callers=True)
    steps = list(single_passes(passes))
    signs = [_sign(step) for step in steps]
    if None in signs or (steps and current_observer()):
        return everything
    finders = [re.compile(sign or "").search for sign in signs]
    found = {each for each in documents.functions if any(find(each.text) for find in finders)}
    if not any(isinstance(step, PatternPass) and step.follows_calls for step in steps):
        return Interest(found, has_callers=False)
    if not all(re.fullmatch(_NAME, each.name or "", re.ASCII) for each in documents.functions):
        return everything
    return Interest(_with_neighbours(found, documents), has_callers=True)


def _sign(step: ModulePass) -> str | None:
    """A regular expression for the functions that it can change. None if it may change any."""
    if not isinstance(step, PatternPass):
        return None
    if (stated := vars(type(step)).get("mir_sign")) is not None:
        return stated
    # Only a pass that `--load` has made of a list is known to do no more than its patterns.
    listed = getattr(step, "pattern_set", None)
    patterns = listed.patterns if listed else step.patterns
    opcodes = [each.mir_opcodes or (listed and _root_opcodes(each)) for each in patterns]
    if not opcodes or not all(opcodes):
        return None
    names = sorted({re.escape(name) for group in opcodes for name in group or ()})
    return rf" (?:{'|'.join(names)})\b"


def _root_opcodes(pattern: Pattern | type[Pattern]) -> list[str] | None:
    source = getattr(pattern, "source", None)  # A rule has one.
    if (builder := getattr(source, "builder", None)) is not None:
        return [builder.description.name]
    if (op_class := getattr(source, "op_class", None)) is not None:
        roots = (op_class,)
    elif type(pattern).accepts is Pattern.accepts:  # pyright: ignore[reportAttributeAccessIssue]
        roots = pattern.roots
    else:
        return None
    rows = [getattr(root, "opcode", None) if issubclass(root, Instr) else None for root in roots]
    names = [row.mir_name if row else None for row in rows]
    # The reader makes an `IMPLICIT_DEF` for an undefined input of a phi.
    return None if None in names or "IMPLICIT_DEF" in names else [str(name) for name in names]


def _with_neighbours(found: set[FunctionText], documents: Documents) -> set[FunctionText]:
    """With the internal functions that they name, and with all that name an internal one."""
    internal_names = set(_INTERNAL.findall(documents.head))
    internal = {each.name: each for each in documents.functions if each.name in internal_names}
    neighbours: dict[FunctionText, list[FunctionText]] = {each: [] for each in documents.functions}
    for function in documents.functions:
        for name in internal.keys() & _MENTION.findall(function.text):
            neighbours[function].append(internal[name])
            neighbours[internal[name]].append(function)
    pending = list(found)
    while pending:
        fresh = set(neighbours[pending.pop()]) - found
        found |= fresh
        pending += fresh
    return found
