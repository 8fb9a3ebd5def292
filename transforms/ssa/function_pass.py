"""The base of the passes that look at one function at a time."""

from abc import abstractmethod

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialects.interfaces import functions_in
from ...ir import has_inner_regions
from ...rewriting import PatternPass
from .edit.edges import has_known_edges


def is_plain_cfg(function: Operation) -> bool:
    """Its ops have no regions of their own, and each branch is registered."""
    body = function.regions[0]
    return not has_inner_regions(body) and has_known_edges(body)


def plain_functions(module: Operation) -> list[Operation]:
    return [function for function in functions_in(module) if is_plain_cfg(function)]


class FunctionPass(PatternPass):
    """A pass over each function whose body is a plain CFG. It leaves the others alone."""

    @abstractmethod
    def run(self, function: Operation) -> object: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in plain_functions(op):
            self.run(function)
