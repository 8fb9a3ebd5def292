"""What the rest of a module means to one symbol, kept in an attribute of that symbol.

Where there is one, the analyses take it in place of what they could find in other functions. So
they give the same answers in any module that holds the symbol, and functions can be compiled apart.

    ssa.summary = {parameters = ["2"], effects = ["unwinds"], reads = ["%0"], writes = ["@count"],
                   contains = ["%0"], "%0" = ["@table", "private_slot"], apart = ["%0", "%1"]}

It stays true under any pass that keeps the meaning and the signature of each function.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ..diagnostics.ir import error_at
from .call_graph import SUMMARY
from .origins import Unknown

PRIVATE_SLOT: Operation = ModuleOp([])
"""Stands for any object of a caller that nothing writes except through the arguments."""
EXPOSED_SLOT: Operation = ModuleOp([])
"""Stands for any slot of a caller that has escaped."""

Named = str | int | Unknown | Operation
"""A global, the position of a parameter, a set of objects, or one of the two above."""

_WORDS: dict[str, Named] = {
    **{each.name.lower(): each for each in Unknown},
    "private_slot": PRIVATE_SLOT,
    "exposed_slot": EXPOSED_SLOT,
}
_SPELLINGS = {named: word for word, named in _WORDS.items()}
_MOST_REMEMBERED = 1 << 12
_DECODED: dict[int, tuple[Attribute, Summary]] = {}
"""By `id`. The attribute is held so that it keeps it."""


@dataclass(frozen=True)
class CallEffects:
    """As a `Footprint`, for a call that passes exactly the function's parameters."""

    reads: frozenset[Named]
    writes: frozenset[Named]
    observable: bool
    allocates: bool
    unwinds: bool
    contained: frozenset[int]
    """The parameters that it does not let escape."""


_OF_CALLS = ("observable", "allocates", "unwinds")
_OF_GLOBALS = ("is_contained", "is_unread")


@dataclass(frozen=True)
class Summary:
    """By default it knows nothing."""

    parameters: int = 0
    effects: CallEffects | None = None
    targets: Mapping[int, frozenset[Named]] = field(default_factory=dict[int, frozenset[Named]])
    """What callers pass for some of the parameters."""
    apart: frozenset[tuple[int, int]] = frozenset()
    """The pairs of parameters, lesser first, that no call points into one object."""
    is_contained: bool = False
    """Of a global: it does not escape."""
    is_unread: bool = False

    @property
    def names(self) -> set[str]:
        """Of the globals that it speaks of."""
        touched = (self.effects.reads, self.effects.writes) if self.effects else ()
        sets = (*touched, *self.targets.values())
        return {each for named in sets for each in named if isinstance(each, str)}

    def effects_for(self, arguments: int) -> CallEffects | None:
        return self.effects if arguments == self.parameters else None

    def attribute(self) -> DictionaryAttr:
        lists = {
            "parameters": [str(self.parameters)] if self.parameters else [],
            "global": [flag for flag in _OF_GLOBALS if getattr(self, flag)],
            "apart": [f"%{each}" for pair in sorted(self.apart) for each in pair],
        }
        if self.effects is not None:
            lists["reads"] = _spelled(self.effects.reads)
            lists["writes"] = _spelled(self.effects.writes)
            lists["contains"] = _spelled(self.effects.contained)
        lists = {key: words for key, words in lists.items() if words}
        if self.effects is not None:
            lists["effects"] = [flag for flag in _OF_CALLS if getattr(self.effects, flag)]
        lists |= {f"%{position}": _spelled(named) for position, named in self.targets.items()}
        return DictionaryAttr({k: ArrayAttr(map(StringAttr, words)) for k, words in lists.items()})


def summary_of(symbol: Operation) -> Summary | None:
    if (attribute := symbol.attributes.get(SUMMARY)) is None:
        return None
    if (known := _DECODED.get(id(attribute))) is None:
        if len(_DECODED) > _MOST_REMEMBERED:
            _DECODED.clear()
        try:
            known = _DECODED[id(attribute)] = attribute, _decoded(attribute)
        except (KeyError, ValueError):
            raise error_at(symbol, f"'{SUMMARY}' is not as ssa-summarize writes it") from None
    return known[1]


def _spelled(named: Iterable[Named]) -> list[str]:
    return sorted(
        f"@{x}" if isinstance(x, str) else f"%{x}" if isinstance(x, int) else _SPELLINGS[x]
        for x in named
    )


def _objects(word: str) -> Named:
    return word[1:] if word.startswith("@") else _WORDS[word]


def _decoded(attribute: Attribute) -> Summary:
    if not isinstance(attribute, DictionaryAttr):
        raise ValueError(attribute)
    lists: dict[str, Sequence[str]] = {}
    for key, words in attribute.data.items():
        if not isa(words, ArrayAttr[StringAttr]):
            raise ValueError(words)
        lists[key] = [word.data for word in words]
    (count,) = map(int, lists.get("parameters", ["0"]))

    def position(word: str) -> int:
        if not 0 <= (number := int(word.removeprefix("%"))) < count:
            raise ValueError(word)
        return number

    def touched(key: str) -> frozenset[Named]:
        words = lists.get(key, ())
        return frozenset(position(x) if x.startswith("%") else _objects(x) for x in words)

    effects = None
    if "effects" in lists:
        flags = {flag: flag in lists["effects"] for flag in _OF_CALLS}
        contained = frozenset(map(position, lists.get("contains", ())))
        effects = CallEffects(touched("reads"), touched("writes"), contained=contained, **flags)
    targets = {position(k): frozenset(map(_objects, lists[k])) for k in lists if k.startswith("%")}
    paired = [*map(position, lists.get("apart", ()))]
    apart = frozenset(zip(paired[::2], paired[1::2], strict=True))
    flags = {flag: flag in lists.get("global", ()) for flag in _OF_GLOBALS}
    return Summary(count, effects, targets, apart, **flags)
