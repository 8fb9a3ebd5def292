"""What may happen to the memory of a `memref`, through its views and through calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import Operation, SSAValue, Use
from xdsl.traits import IsTerminator

from ...analysis.call_graph import CallGraph
from ...analysis.cfg import edges_from
from ...diagnostics.ir import placed_at
from ...dialects.core.dma import transfer_of
from ...runtime.python.frames import ALLOCATORS
from ..core.types import MEMREFS
from .formulas import uncast

_READS = frozenset(
    {"memref.load", "memref.dim", "memref.rank", "memref.prefetch", "memref.dealloc"}
    | {"affine.load", "affine.vector_load", "affine.prefetch", "vector.transfer_read"}
    | {"vector.load", "vector.maskedload", "vector.expandload", "vector.gather"}
    | {"affine.dma_wait", "memref.dma_wait"}
)
_WRITES = frozenset(
    {"memref.atomic_rmw", "memref.generic_atomic_rmw", "memref.realloc"}
    | {"affine.vector_store", "vector.transfer_write", "vector.store"}
    | {"vector.maskedstore", "vector.compressstore", "vector.scatter"}
)
_RUNNER_PREFIXES = ("printMemref", "_mlir_ciface_printMemref", "verifyMemRef")
"""MLIR's own functions that only read."""


class _Effect(Enum):
    READ = auto()
    WRITE = auto()
    PASS_ON = auto()
    """To other values, in this function or in the one that is called."""
    ESCAPE = auto()
    """Anything may happen."""


@dataclass(frozen=True)
class Fate:
    is_written: bool = False
    results: frozenset[int] = frozenset()
    """Those of its function that may be views of it."""
    alignment: int = 1
    """In bytes, as some op takes for granted."""


class Uses:
    def __init__(self, module: ModuleOp) -> None:
        graph, ops = CallGraph(module), list(module.walk())
        self._callees = {
            call: callee for node in graph.nodes.values() for call, callee in node.calls if callee
        }
        self._makes_pointers = any(op.name == "llvm.inttoptr" for op in ops) or any(
            not callee.has_body and "print" not in callee.name for callee in self._callees.values()
        )
        self._parameters: dict[SSAValue, Fate] = {}
        for component in graph.components:
            parameters = [each for node in component for each in _array_parameters(node.op)]
            self._parameters |= dict.fromkeys(parameters, Fate())
            while self._update(parameters) and component[0].is_recursive:
                pass
        self.is_closed = not any(map(self._opens, ops)) and not set(ALLOCATORS) & set(graph.nodes)
        """Whether all heap memory comes from `memref.alloc`, and only results keep it."""

    def _update(self, parameters: Sequence[SSAValue]) -> bool:
        """Says whether that has changed any."""
        old = [self._parameters[each] for each in parameters]
        for each in parameters:
            self._parameters[each] = self.fate(each)
        return old != [self._parameters[each] for each in parameters]

    def _opens(self, op: Operation) -> bool:
        if op.name == "builtin.unrealized_conversion_cast" or "ptr" in op.dialect_name():
            return any(map(_is_array, op.operands)) != any(map(_is_array, op.results))
        if "call" in op.name and not self._has_body(op) and any(map(_is_array, op.results)):
            return True
        uses = (Use(op, index) for index, value in enumerate(op.operands) if _is_array(value))
        return any(self._effect(use) is _Effect.ESCAPE for use in uses)

    def _has_body(self, call: Operation) -> bool:
        return call in self._callees and self._callees[call].has_body

    def fate(self, array: SSAValue) -> Fate:
        is_written, results, alignment = False, set[int](), 1
        pending, seen = [array], {array}
        while pending:
            value = pending.pop()
            for use in value.uses:
                user, effect, aliases = use.operation, self._effect(use), list[SSAValue]()
                if effect is not _Effect.PASS_ON:
                    is_written |= effect is not _Effect.READ
                elif user.name == "func.return":
                    results.add(use.index)
                elif user.name == "func.call":
                    entry = self._callees[user].op.regions[0].blocks[0]
                    inside = self._parameters.get(entry.args[use.index], Fate(is_written=True))
                    is_written |= inside.is_written
                    aliases += (user.results[position] for position in inside.results)
                    if uncast(value) is array:
                        alignment = max(alignment, inside.alignment)
                else:
                    aliases += filter(_is_array, _receivers(use))
                    if user.name == "memref.assume_alignment" and uncast(value) is array:
                        stated = user.get_attr_or_prop("alignment")
                        assert isinstance(stated, IntegerAttr)
                        alignment = max(alignment, stated.value.data)
                pending += (fresh := [each for each in aliases if each not in seen])
                seen.update(fresh)
        return Fate(is_written, frozenset(results), alignment)

    def _effect(self, use: Use) -> _Effect:
        user: Any = use.operation
        match user.name:
            case name if name in _READS:
                return _Effect.READ
            case name if name in _WRITES:
                return _Effect.WRITE
            case "memref.copy":
                return _Effect.WRITE if use.index else _Effect.READ
            case "memref.dma_start" | "affine.dma_start":
                is_written = user.operands[use.index] is transfer_of(user).destination.array
                return _Effect.WRITE if is_written else _Effect.READ
            case "memref.store" | "affine.store":
                return _Effect.WRITE if use.index else _Effect.ESCAPE
            case "memref.reshape" if use.index:
                return _Effect.READ
            case "memref.extract_aligned_pointer_as_index":
                return _Effect.ESCAPE if self._makes_pointers else _Effect.READ
            case "func.call" if not self._has_body(user):
                is_known = user.callee.root_reference.data.startswith(_RUNNER_PREFIXES)
                return _Effect.READ if is_known else _Effect.ESCAPE
            case "func.call_indirect":
                return _Effect.ESCAPE
            case _ if user.dialect_name() == "linalg":
                from ...dialects.linalg.generic import generic_of, is_structured

                with placed_at(user):
                    is_input = is_structured(user) and use.index < len(generic_of(user).inputs)
                return _Effect.READ if is_input else _Effect.WRITE
            case _ if user.name == "func.call" or user.regions or user.has_trait(IsTerminator):
                return _Effect.PASS_ON
            case _:
                return _Effect.PASS_ON if any(map(_is_array, user.results)) else _Effect.ESCAPE


def _receivers(use: Use) -> Sequence[SSAValue]:
    """The values of its own function that may be the operand of this use, or a view of it."""
    user, value = use.operation, use.operation.operands[use.index]
    if user.successors and user.parent is not None:
        return [
            parameter
            for edge in edges_from(user.parent)
            for parameter, argument in zip(edge.target.args, edge.arguments, strict=True)
            if argument is value
        ]
    owner = user.parent_op() if user.has_trait(IsTerminator) else user
    if user.name == "memref.distinct_objects":
        return [user.results[use.index]]
    if owner is None or not owner.regions:
        return user.results
    groups = [owner.results, *(region.blocks[0].args for region in owner.regions if region.blocks)]
    # Bounds, conditions and counters come first, so what is handed on lines up from the end.
    from_end = len(user.operands) - use.index
    lined_up = (group[-from_end] for group in groups if len(group) >= from_end)
    return [each for each in lined_up if each.type == value.type]


def _is_array(value: SSAValue) -> bool:
    return isinstance(value.type, MEMREFS)


def _array_parameters(function: Operation) -> list[SSAValue]:
    return [*filter(_is_array, function.regions[0].blocks[0].args)]
