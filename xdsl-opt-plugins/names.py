"""From the names that users type, with their `{options}`, to passes, targets and front ends.

Other packages' plugins are searched only for a name that neither we nor xDSL have, because
finding them takes longer than compiling a small program.
"""

from collections.abc import Callable, Mapping
from typing import TypeVar

from xdsl.context import Context
from xdsl.passes import ModulePass
from xdsl.universe import XDSL_UNIVERSE, Universe
from xdsl.utils.arg_spec import ArgSpec, ArgSpecConvertible, parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from ..diagnostics import Error
from .context import SearchingContext, all_plugins, register_dialects
from .universe import UNIVERSE

T = TypeVar("T", bound=ArgSpecConvertible)
_Table = Callable[[Universe], Mapping[str, Callable[[], type[T]]]]

LOADED = Universe()
"""What `--load` has brought in."""


def new_context() -> Context:
    """A context that knows every dialect, and has loaded none."""
    ctx = SearchingContext()
    for universe in (XDSL_UNIVERSE, UNIVERSE, LOADED):
        register_dialects(ctx, universe)
    return ctx


def parse_passes(text: str) -> list[ModulePass]:
    """The passes of a pipeline such as `ssa-mem2reg,ssa-unroll{budget=50}`."""
    return [_build("pass", lambda u: u.all_passes, spec) for spec in _parse_specs(text)]


def parse_target(text: str) -> Target:
    return _build("target", lambda u: u.all_targets, _parse_one("target", text))


def parse_frontend(text: str) -> Frontend:
    return _build("front end", lambda u: u.all_frontends, _parse_one("front end", text))


def _parse_specs(text: str) -> list[ArgSpec]:
    try:
        return list(parse_pipeline(text))
    except ArgSpecParseError as error:
        # xDSL keeps only the finished text: a heading, a position, the line, a caret, the cause.
        *excerpt, cause = str(error).rstrip().splitlines()[2:]
        raise Error("\n".join([f"cannot read '{text}': {cause.strip()}", *excerpt])) from None


def _parse_one(kind: str, text: str) -> ArgSpec:
    specs = _parse_specs(text)
    if len(specs) != 1:
        raise Error(f"'{text}' does not name one {kind}")
    return specs[0]


def _build(kind: str, table: _Table[T], spec: ArgSpec) -> T:
    name = spec.name
    factory = (
        table(UNIVERSE).get(name)
        or table(XDSL_UNIVERSE).get(name)
        or table(LOADED).get(name)
        or table(all_plugins()).get(name)
    )
    if factory is None:
        known = sorted({*table(all_plugins()), *table(LOADED)})
        raise Error(f"unknown {kind} '{name}'{suggestion(name, known)}")
    try:
        return factory().from_spec(spec)
    except ValueError as error:
        raise Error(f"bad options for the {kind} '{name}': {error}") from None


def suggestion(name: str, known: list[str]) -> str:
    """What to add to a message about an unknown name."""
    from difflib import get_close_matches

    if close := get_close_matches(name, known, n=1):
        return f"; did you mean '{close[0]}'?"
    return f"; choose from {', '.join(known)}" if len(known) <= 20 else ""
