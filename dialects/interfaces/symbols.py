"""Functions, calls and global variables."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...ir import blocks_of, operands_of, ops_of_blocks, successors_of
from .effects import Effects
from .registry import Interface


class Symbol:
    def name(self, op: Operation) -> str:
        name = op.get_attr_or_prop("sym_name")
        assert isinstance(name, StringAttr)
        return name.data

    def is_internal(self, op: Operation) -> bool:
        """Nothing outside the module refers to it, so it may be changed or removed."""
        return False

    def is_discardable(self, op: Operation) -> bool:
        """It may be removed if nothing here needs it: any other module that does has a copy."""
        return self.is_internal(op)

    def group(self, op: Operation) -> str | None:
        """The name of the symbols with which it must stay or go."""
        return None

    def is_final(self, op: Operation) -> bool:
        """Its definition is here, and the linker will not put another in its place."""
        return bool(op.regions) and op.regions[0].first_block is not None


class Function(Symbol):
    """An op whose one region is a CFG, and whose entry block takes the parameters.

    By default it has plain parameters, is visible from outside, and is never inlined.
    """

    def result_types(self, op: Operation) -> Sequence[Attribute] | None:
        """What its returns must pass, if it says."""
        return None

    def why_code_cannot_move(self, op: Operation) -> str | None:
        """What it is, if more than SSA values and effects holds its ops and blocks in place."""
        return None

    def can_inline(self, op: Operation) -> bool:
        """Its body means the same in a caller, with the arguments in place of the parameters."""
        return False

    def fits_into(self, op: Operation, caller: Operation) -> bool:
        """Its body needs nothing that `caller` lacks, such as a CPU's optional instructions."""
        return True

    def must_inline(self, op: Operation) -> bool:
        """Its author wants it inlined, whatever its size."""
        return False

    def is_variadic(self, op: Operation) -> bool:
        return False

    def copied_parameters(self, op: Operation) -> Mapping[int, tuple[int, int]]:
        """The size and alignment, by position, of what each call copies from behind a pointer."""
        return {}

    def passes_by_value(self, op: Operation) -> bool:
        """Each parameter is exactly the argument at its position."""
        return not (self.is_variadic(op) or self.copied_parameters(op))

    def update_signature(self, op: Operation, kept: Sequence[int], keep_results: bool) -> None:
        """Leave only the parameters at `kept` in the type. Called on internal functions only."""
        raise NotImplementedError

    def declared_effects(self, op: Operation) -> Effects | None:
        """What a declaration promises of its calls.

        With a promise, it touches memory only through its arguments, keeps none of them, and does
        not call back into the module.
        """
        return None

    def is_restricted(self, op: Operation, position: int) -> bool:
        """Whether this parameter is as C's `restrict`: while the function runs, memory that is
        changed and that is reached through it is reached through no pointer of another origin."""
        return False

    def forget_restrictions(self, op: Operation) -> None:
        """For a function whose one run now does the work of several."""

    def must_progress(self, op: Operation) -> bool:
        """Its recursion ends, and so does each of its loops that has an exit and no effect."""
        return False

    def forget_progress(self, op: Operation) -> None:
        """It has taken in a loop that may be meant never to end."""

    def is_entry_point(self, op: Operation) -> bool:
        """The program starts here, once."""
        return False

    def is_compiled_separately(self, op: Operation) -> bool:
        """Its module is one of the many files that a program may have, as in C."""
        return False

    def allows_invented_stores(self, op: Operation) -> bool:
        """A pass may store a location's own value to it, on a path that had no store there."""
        return True

    def allows_tail_recursion(self, op: Operation) -> bool:
        """Recursion may become a loop, which never runs out of stack."""
        return True

    def allows_switch_tables(self, op: Operation) -> bool:
        """A switch may become a table, which a CPU can be led to index out of bounds."""
        return True


class Call:
    """An op that calls a function and has its results. It may be a terminator."""

    def callee(self, op: Operation) -> str | None:
        """The function's name, or None if it is not known."""
        callee = op.get_attr_or_prop("callee")
        return callee.root_reference.data if type(callee) is SymbolRefAttr else None

    def arguments(self, op: Operation) -> Sequence[SSAValue]:
        return [*operands_of(op)]

    def verify_callee(self, op: Operation, callee: Operation) -> None:
        """Raise `VerifyException` if `op` cannot call this symbol."""

    def pointer(self, op: Operation) -> SSAValue | None:
        """The address through which an indirect call goes."""
        return None

    def can_rebuild(self, op: Operation) -> bool:
        return False

    def rebuilt(
        self, op: Operation, callee: str, kept: Sequence[int], keep_results: bool
    ) -> Operation:
        """A direct call like `op`, with only the arguments at `kept`."""
        raise NotImplementedError

    def can_inline(self, op: Operation) -> bool:
        """A call that is a terminator may say yes only if `inlined` reroutes the throws."""
        return not successors_of(op)

    def inlined(self, op: Operation, callee: Operation, blocks: Sequence[Block]) -> None:
        """`blocks`, a copy of the callee's body, are about to replace the call.

        They are in place, and their returns are already jumps. This is the time to record the
        chain of frames, and to send their throws along the call's exception edge.
        """


@dataclass(frozen=True)
class SymbolOffset:
    symbol: str
    offset: int


class Global(Symbol):
    """A variable with static storage."""

    def value_type(self, op: Operation) -> Attribute:
        raise NotImplementedError

    def is_constant(self, op: Operation) -> bool:
        return False

    def make_constant(self, op: Operation) -> None:
        """Record that nothing writes it, if the op can say so."""

    def initial_value(
        self, op: Operation, offset: int, type_: Attribute
    ) -> int | float | SymbolOffset | None:
        """What a load of `type_` at `offset` gives before any store, if that is known."""
        return None

    def initial_elements(self, op: Operation, type_: Attribute) -> Collection[int] | None:
        """The numbers other than zero that it starts with, read as an array of an integer type."""
        return None

    def referenced_symbols(self, op: Operation) -> Sequence[str]:
        """The symbols in its initialiser, other than those in a `SymbolRefAttr`."""
        return ()


FUNCTION = Interface[Function]()
CALL = Interface[Call]()
GLOBAL = Interface[Global]()


def functions_in(module: Operation) -> list[Operation]:
    """The functions with a body in `module` and in the modules inside it, in order."""
    found: list[Operation] = []
    pending = [module]
    while pending:
        op = pending.pop()
        if FUNCTION[type(op)] is not None:
            if op.regions and op.regions[0].first_block is not None:
                found.append(op)
            continue
        for region in reversed(op.regions):
            if region.first_block is not None:
                pending += reversed(ops_of_blocks(blocks_of(region)))
    return found
