"""Finding patterns and rules: ours, by the passes that apply them, and those in a user's file."""

import linecache
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from xdsl.passes import ModulePass
from xdsl.transforms.canonicalize import CanonicalizePass

from ..diagnostics import Error, Place
from ..dialects.canonicalization import HasCanonicalForms
from ..rewriting import Pattern, PatternPass, PatternSet
from ..rewriting.patterns import KNOWN_NAMES
from ..rewriting.rules.rule import Rule
from .loading import run_file, syntax_error
from .names import suggestion
from .universe import UNIVERSE


def patterns_of(pass_class: type[ModulePass]) -> list[type[Pattern] | Pattern]:
    """Its pattern classes and rules. A pipeline has none of its own."""
    if pass_class is CanonicalizePass:
        sets = cast(tuple[PatternSet, ...], HasCanonicalForms.get_canonicalization_patterns())
        return [pattern for each in sets for pattern in each.patterns]
    return list(pass_class.patterns) if issubclass(pass_class, PatternPass) else []


def rules_of(pass_class: type[ModulePass]) -> list[Rule]:
    return [each for each in patterns_of(pass_class) if isinstance(each, Rule)]


def our_passes() -> list[type[ModulePass]]:
    """Those that apply our patterns, by name. This imports every one of them."""
    return [*(factory() for _, factory in sorted(UNIVERSE.all_passes.items())), CanonicalizePass]


def rules_of_passes(passes: Iterable[type[ModulePass]]) -> list[Rule]:
    """Each rule once, though several passes may apply it."""
    return list({id(rule): rule for each in passes for rule in rules_of(each)}.values())


def check_pattern_names(names: Iterable[str]) -> None:
    """Refuse a name that neither a pattern of ours has, nor one that has been defined or run."""
    for name in names:
        if name in KNOWN_NAMES:
            continue
        ours = {pattern.name for each in our_passes() for pattern in patterns_of(each)}
        if name not in (known := KNOWN_NAMES | ours):
            raise Error(f"unknown pattern '{name}'{suggestion(name, sorted(known))}")


def rules_in_file(path: str | Path) -> list[Rule]:
    """Run a Python file, and give the rules that it, or the user's code that it imports, makes."""
    try:
        return run_file(path).rules
    except (Exception, SystemExit) as error:
        raise error_in_file(error, str(path)) from None


def error_in_file(error: BaseException, file: str) -> Error:
    """An exception from a user's Python, placed at the last line of `file` that led to it."""
    if isinstance(error, Error) and error.place is not None:
        return error
    if isinstance(error, SyntaxError):
        return syntax_error(error, file)
    cause = error.cause if isinstance(error, Error) else f"{type(error).__name__}: {error}"
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == file]
    if not frames:
        return Error(cause, Place(file))
    return Error(cause, _place(file, frames[-1].lineno or 0, (frames[-1].colno or 0) + 1))


def _place(file: str, line: int, column: int) -> Place:
    return Place(file, line, column, linecache.getline(file, line).rstrip("\n") or None)


def lowerings_by_op() -> dict[str, list[Any]]:
    """The patterns that take each op of the core dialects toward the middle level, by its name."""
    found: dict[str, list[Any]] = {}
    for name in ("core-bufferize", "convert-core-to-llvm"):
        for pattern in patterns_of(UNIVERSE.all_passes[name]()):
            roots = pattern.roots if pattern.is_required else ()
            for op in {root.name for root in roots if "." in getattr(root, "name", "")}:
                found.setdefault(op, []).append(pattern)
    return dict(sorted(found.items()))
