"""The base of the passes that look at one function at a time."""

from abc import abstractmethod
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.kept import is_flat, kept, run_unless_idle
from ...diagnostics.ir import error_at
from ...dialects.interfaces import FUNCTION, functions_in
from ...rewriting import PatternPass
from .edit.edges import has_known_edges


def is_plain_cfg(function: Operation) -> bool:
    """Its ops have no regions of their own, and each branch is registered."""
    return kept(_is_plain_cfg, function)


def _is_plain_cfg(function: Operation) -> bool:
    return is_flat(function) and has_known_edges(function.regions[0])


def plain_functions(module: Operation) -> list[Operation]:
    return [function for function in functions_in(module) if is_plain_cfg(function)]


def require_movable_code(module: Operation, pass_name: str) -> None:
    _require_movable(functions_in(module), pass_name)


def _require_movable(functions: list[Operation], pass_name: str) -> None:
    for function in functions:
        facts = FUNCTION[type(function)]
        if facts is not None and (reason := facts.why_code_cannot_move(function)):
            cause = f"{pass_name} is not safe on {facts.name(function)}, which is {reason}"
            raise error_at(function, cause)


class FunctionPass(PatternPass):
    """A pass over each function whose body is a plain CFG. It leaves the others alone.

    Among our own passes, one that has left a function as it was does not run on it again until it
    changes. So `run` depends on nothing but the function and the fields of the pass.
    """

    moves_code: ClassVar[bool] = False
    """Whether it moves ops to other blocks or changes edges, which some functions forbid."""

    @abstractmethod
    def run(self, function: Operation) -> object: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = functions_in(op)
        if self.moves_code:
            _require_movable(functions, self.name)
        for function in [*filter(is_plain_cfg, functions)]:
            run_unless_idle(self, function, self.run)
