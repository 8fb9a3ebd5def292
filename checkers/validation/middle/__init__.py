"""Judges functions of the middle level: `llvm` and `ext`, or `func`, `cf` and `arith`.

A proof takes a function alone, with any arguments and any callees. A run that differs under those
terms refutes nothing if the pass may have looked at the rest of the module. It counts once the pass
does the same to the function in isolation, or a real call into the module shows a difference.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ....diagnostics import Error
from ....dialects.interfaces import FUNCTION, GLOBAL
from ..listing import listing
from ..program import Pair, Unmodelled
from ..verdicts import Judge, Outcome, Verdict
from .isolation import isolated
from .objects import Purpose
from .symbols import Symbols, facts_of, has_body, middle_functions
from .versions import Versions

_MOST_CALLERS = 2
_UNCONFIRMED = "a run differs, but the rest of the module may rule out its inputs"


@dataclass(frozen=True)
class Derivation:
    """How the second module came from the first."""

    origins: Mapping[object, object]
    """For its values and blocks, those of the first that they were."""
    apply: Callable[[ModuleOp], object]
    """Does the same to another module."""


def copy_of(module: ModuleOp) -> tuple[ModuleOp, dict[object, object]]:
    """With the copy of each value and block."""
    copies: dict[object, object] = {}
    return module.clone(copies, copies), copies  # pyright: ignore[reportArgumentType]


class MiddleLanguage:
    def __init__(
        self, before: ModuleOp, after: ModuleOp, derivation: Derivation | None = None
    ) -> None:
        self.before: Mapping[str, Operation] = middle_functions(before)
        self.after: Mapping[str, Operation] = middle_functions(after)
        self._origins = derivation and derivation.origins
        self.symbols_in = cache(Symbols)

    def is_unchanged(self, before: Operation, after: Operation) -> bool:
        return _description(before) == _description(after)

    def versions(self, before: Operation, after: Operation) -> Versions:
        symbols = [self.symbols_in(each.parent_op()) for each in (before, after)]
        return Versions((before, after), symbols, self._origins)

    def translate(self, before: Operation, after: Operation) -> Pair:
        versions = self.versions(before, after)
        return versions.pair(Purpose.PROOF, versions.callees_that_differ())


def _description(op: Operation) -> object:
    return op.name, op.properties, op.attributes, listing(op)


class MiddleJudge(Judge):
    """Its names include, after an `@`, the globals and declarations that have changed."""

    # A pipeline has many passes that reshape loops, whose changes end as unknown however long.
    most_patience = 80
    last_search = (40, 250_000)

    def __init__(
        self, before: ModuleOp, after: ModuleOp, derivation: Derivation | None = None
    ) -> None:
        self._middle = language = MiddleLanguage(before, after, derivation)
        super().__init__(language)
        self._derivation = derivation
        self._old, self._new = map(language.symbols_in, (before, after))
        self._symbols = dict(self._changed_symbols())
        # A new internal function is judged where it is called.
        self.names = [n for n in self.names if n in language.before or not self._new.is_internal(n)]
        self.names += self._symbols
        self._first_call = cache(self._run_first_call)

    def _changed_symbols(self) -> Iterator[tuple[str, str]]:
        old, new = self._old, self._new
        for name, op in old.ops.items():
            other = new.ops.get(name)
            is_global = GLOBAL[type(op)] is not None
            if has_body(op) or (op.regions and op.regions[0].blocks and not is_global):
                continue
            if other is None:
                if old.image(name) is not None and not self._may_go(name):
                    yield f"@{name}", "the global is gone"
            elif type(op) is type(other) and _description(op) != _description(other):
                what = "global" if is_global else "declaration"
                yield (
                    f"@{name}",
                    f"the {what} has changed, and no function can show that right",
                )

    def _may_go(self, name: str) -> bool:
        op = self._old.ops.get(name)
        facts = FUNCTION[type(op)] or GLOBAL[type(op)]
        is_unused = name not in self._new.named and name not in self._new.ops
        return op is not None and facts is not None and facts.is_discardable(op) and is_unused

    def is_unchanged(self, name: str) -> bool:
        return name not in self._symbols and super().is_unchanged(name)

    def verdict(self, name: str) -> Verdict:
        if name in self._symbols:
            return Verdict(name, Outcome.UNKNOWN, self._symbols[name])
        if name not in self._middle.after and self._may_go(name):
            return Verdict(name, Outcome.PROVED)
        verdict = super().verdict(name)
        before, after = self._middle.before.get(name), self._middle.after.get(name)
        if verdict.outcome in (Outcome.UNCHANGED, Outcome.PROVED) or not (before and after):
            return verdict
        versions = self._middle.versions(before, after)
        if _stands_alone(versions):
            return verdict
        is_suspect = verdict.outcome is Outcome.REFUTED
        if is_suspect and (alone := self._refuted_alone(name, versions)) is not None:
            return alone
        if self._is_proved_in_context(versions):
            return Verdict(name, Outcome.PROVED)
        callers = self._old.visible_callers(name) if is_suspect and name in self._old.ops else []
        for caller in callers[:_MOST_CALLERS]:
            if (found := self._first_call(caller)) is not None:
                reason = "" if caller == name else f"in a call of {caller}"
                return replace(found, function=name, reason=reason)
        return Verdict(name, Outcome.UNKNOWN, _UNCONFIRMED) if is_suspect else verdict

    def _is_proved_in_context(self, versions: Versions) -> bool:
        needed, (old, _) = versions.callees_that_differ(), versions.symbols
        has_other_calls = not needed.issuperset(old.calls(versions.before))
        with suppress(Unmodelled):
            if has_other_calls and self._proves(versions.pair(Purpose.PROOF, versions.defined)):
                return True
        return False

    def _refuted_alone(self, name: str, versions: Versions) -> Verdict | None:
        module = versions.before.parent_op()
        if self._derivation is None or not isinstance(module, ModuleOp):
            return None
        symbol = facts_of(versions.before).name(versions.before)
        after = isolated(module, versions.symbols[0], symbol)
        before, origins = copy_of(after)
        try:
            self._derivation.apply(after)
        except Error:
            return None
        language = MiddleLanguage(before, after, replace(self._derivation, origins=origins))
        verdict = Judge(language).verdict(symbol)
        return replace(verdict, function=name) if verdict.outcome is Outcome.REFUTED else None

    def _run_first_call(self, name: str) -> Verdict | None:
        before, after = self._middle.before.get(name), self._middle.after.get(name)
        if before is None or after is None or _has_constructors(self._old):
            return None
        versions = self._middle.versions(before, after)
        with suppress(Unmodelled):
            verdict = self._judge(name, versions.pair(Purpose.FIRST_CALL, versions.defined))
            return verdict if verdict.outcome is Outcome.REFUTED else None
        return None


def _stands_alone(versions: Versions) -> bool:
    name = facts_of(versions.before).name(versions.before)
    return all(each.is_self_contained(name) for each in versions.symbols)


def _has_constructors(symbols: Symbols) -> bool:
    """Whether a table in a section of its own may have code run before the first call."""
    globals_ = (op for op in symbols.ops.values() if GLOBAL[type(op)] is not None)
    return any(op.get_attr_or_prop("section") and symbols.named_in(op) for op in globals_)
