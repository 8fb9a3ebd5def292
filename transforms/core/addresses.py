"""Where a `memref`'s address goes, and where more than its address has to go with it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from xdsl.dialects.builtin import FunctionType, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue, Use

from .attributes import C_INTERFACE
from .geometry import geometry_of, is_ranked
from .types import MEMREFS

_ACCESSES = frozenset(
    {"affine.load", "affine.vector_load", "affine.prefetch", "memref.load", "memref.prefetch"}
    | {"memref.copy", "memref.dim", "memref.rank", "memref.atomic_rmw", "memref.generic_atomic_rmw"}
    | {"affine.dma_start", "affine.dma_wait", "memref.dma_start", "memref.dma_wait"}
)
_STORES = frozenset({"affine.store", "affine.vector_store", "memref.store"})
"""Their first operand is what is stored."""
VIEWS = frozenset(
    {"memref.subview", "memref.view", "memref.cast", "memref.memory_space_cast", "memref.transpose"}
    | {"memref.collapse_shape", "memref.expand_shape", "memref.assume_alignment"}
    | {"memref.distinct_objects", "vector.type_cast"}
)
_VIEWS_OF_THE_BASE = frozenset(
    {"memref.reinterpret_cast", "memref.extract_strided_metadata", "memref.reshape"}
)
KEEPS_NO_ADDRESS = "ext.keeps_no_address"
"""On a cast that takes a `memref` apart, only to reach its elements there and then."""
_RUN_A_REGION_ONCE = ("scf.if", "scf.index_switch", "affine.if", "memref.alloca_scope")

Symbols = Mapping[str, Operation]


def can_share_slot(op: Operation, symbols: Symbols) -> bool:
    """Each run of an `alloca` gives memory of its own until the function returns. Runs can share
    a slot only if no address outlives its iteration, so every use has to be one that we know."""
    return runs_at_most_once(op) or all_views(op, symbols) is not None


def all_views(op: Operation, symbols: Symbols) -> set[SSAValue] | None:
    """The results of `op` and what is made of them, or None if a use may keep the address."""
    seen = set[SSAValue](op.results)
    pending = list(seen)
    while pending:
        for use in pending.pop().uses:
            if (aliases := _aliases(use, symbols)) is None:
                return None
            pending += (fresh := set(aliases) - seen)
            seen |= fresh
    return seen


def runs_at_most_once(op: Operation) -> bool:
    while (parent := op.parent_op()) is not None and parent.name in _RUN_A_REGION_ONCE:
        op = parent
    return parent is not None and parent.name.endswith(".func") and _is_entry(op.parent)


def _is_entry(block: Block | None) -> bool:
    return block is not None and block.prev_block is None


def is_bare(type_: Attribute) -> bool:
    """Whether a signature has a bare pointer for it."""
    return is_ranked(type_) and geometry_of(type_).is_static


def needing_descriptors(ops: Sequence[Operation], symbols: Symbols) -> set[str]:
    """The functions that would lose something if a static `memref` came or went as a bare pointer:
    a dynamic offset, or an allocated pointer that is not the aligned one."""
    functions = {
        name: op
        for name, op in symbols.items()
        if op.name == "func.func" and (op.regions[0].blocks or C_INTERFACE in op.attributes)
    }
    has_foreign_buffers = any(map(_takes_in_a_descriptor, ops))

    def loses(type_: Attribute) -> bool:
        if not is_ranked(type_) or not is_bare(type_):
            return False
        return has_foreign_buffers or geometry_of(type_).offset is None

    parameters = {
        name: [each for each in op.regions[0].blocks[0].args if loses(each.type)]
        for name, op in functions.items()
        if op.regions[0].blocks
    }
    examined = _examined((each for found in parameters.values() for each in found), symbols)
    return {
        name
        for name, op in functions.items()
        if any(map(loses, _type_of(op).outputs))
        or not examined.isdisjoint(parameters.get(name, ()))
        or (name not in parameters and any(map(loses, _type_of(op).inputs)))
    }


def _type_of(function: Operation) -> FunctionType:
    type_ = function.properties["function_type"]
    assert isinstance(type_, FunctionType)
    return type_


def _takes_in_a_descriptor(op: Operation) -> bool:
    """Ours are all allocated at their aligned pointer. Those from elsewhere need not be."""
    if op.name in ("builtin.unrealized_conversion_cast", "memref.load", "affine.load"):
        return any(isinstance(each.type, MEMREFS) for each in op.results)
    if op.name != "func.func":
        return False
    if not op.regions[0].blocks:
        incoming = _type_of(op).outputs
    elif op.properties.get("sym_visibility") != StringAttr("private"):
        incoming = _type_of(op).inputs
    else:
        incoming = _type_of(op).inputs if C_INTERFACE in op.attributes else ()
    arrays = [each for each in incoming if isinstance(each, MEMREFS)]
    return bool(arrays) if C_INTERFACE in op.attributes else not all(map(is_bare, arrays))


def _examined(arrays: Iterable[SSAValue], symbols: Symbols) -> set[SSAValue]:
    """Those of which, or of a view of which, something may ask more than its elements."""
    sources: dict[SSAValue, list[SSAValue]] = defaultdict(list)
    found: list[SSAValue] = []

    def views_of(array: SSAValue) -> list[SSAValue]:
        views: list[SSAValue] = []
        for use in array.uses:
            aliases = None if use.operation.name in _VIEWS_OF_THE_BASE else _aliases(use, symbols)
            if aliases is None:
                found.append(array)
            for alias in aliases or ():
                sources[alias].append(array)
                views.append(alias)
        return views

    _closure(arrays, views_of)
    return _closure(found, sources.__getitem__)


def _closure(
    values: Iterable[SSAValue], neighbours: Callable[[SSAValue], list[SSAValue]]
) -> set[SSAValue]:
    seen = set(values)
    pending = list(seen)
    while pending:
        pending += (fresh := set(neighbours(pending.pop())) - seen)
        seen |= fresh
    return seen


def _aliases(use: Use, symbols: Symbols) -> list[SSAValue] | None:
    """The `memref`s that a use makes of its operand, or None if it may keep the address."""
    user, name = use.operation, use.operation.name
    if name in VIEWS or name in _VIEWS_OF_THE_BASE:
        return [each for each in user.results if isinstance(each.type, MEMREFS)]
    if name in _ACCESSES or (name in _STORES and use.index) or name.startswith("vector."):
        return []
    if (name.startswith("linalg.") and user.regions) or KEEPS_NO_ADDRESS in user.attributes:
        return []
    callee = _callee(user, symbols)
    if callee is None or not callee.regions[0].blocks or "llvm.linkage" in callee.attributes:
        return None
    return [callee.regions[0].blocks[0].args[use.index]]


def _callee(op: Operation, symbols: Symbols) -> Operation | None:
    name = op.properties.get("callee")
    if op.name == "func.call" and isinstance(name, SymbolRefAttr):
        callee = symbols.get(name.root_reference.data)
        return callee if callee is not None and callee.name == "func.func" else None
    return None
