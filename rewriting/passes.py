"""The base of every pass that changes IR."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..analysis.kept import check_edits, keeping_nothing
from .patterns import Pattern


@dataclass(frozen=True)
class PatternPass(ModulePass):
    """A pass that makes the analyses which its patterns need, and hands both to the driver."""

    patterns: ClassVar[Sequence[type[Pattern] | Pattern]] = ()
    """Its pattern classes and rules, for the reference and for those who would reuse them."""
    mir_sign: ClassVar[str | None] = None
    """A regular expression that finds each function in MIR that it can change. The rest need not
    be built. A subclass must state it again."""
    follows_calls: ClassVar[bool] = False
    """Whether it also reads the callers and the callees of those functions."""
    needs_whole_module: ClassVar[bool] = False
    """For a pass after `ssa-summarize` or in a back end: a build may cut no module ahead of it."""


def is_ours(code: object) -> bool:
    """Whether a class or a function was defined in this package."""
    return (getattr(code, "__module__", None) or "").startswith("lowerdeck.")


def apply_pass(step: ModulePass, ctx: Context, module: ModuleOp) -> None:
    """Kept analyses outlast only our own patterns, of whose every edit the rewriter hears."""
    if isinstance(step, PatternPass) and is_ours(type(step)):
        step.apply(ctx, module)
        check_edits(step.name)
    else:
        with keeping_nothing():
            step.apply(ctx, module)


class _LatePatterns:
    def __init__(self, make: Callable[[], Sequence[type[Pattern] | Pattern]]) -> None:
        self._make = make

    def __get__(self, instance: object, owner: type) -> Sequence[type[Pattern] | Pattern]:
        return self._make()


def late_patterns(make: Callable[[], Sequence[type[Pattern] | Pattern]]) -> Any:
    """For `patterns`, where they are in modules that most runs need not import."""
    return _LatePatterns(make)
