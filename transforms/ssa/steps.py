"""The optimiser's passes by name, each with what a module must hold for it to have any work."""

from collections.abc import Callable
from importlib import import_module

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.kept import cfg_of
from ...dialects.interfaces import (
    ACCESS,
    CALL,
    CONSTANT,
    EXIT,
    OFFSET,
    SLOT,
    SYMBOL_ADDRESS,
    Exit,
    functions_in,
)
from ...rewriting import PatternPass
from .. import ext, loops
from ..pipeline import Deferred
from . import PASSES

_HOMES = {
    name: f"{folder}.{home}"
    for folder, table in {"ssa": PASSES, "loops": loops.PASSES, "ext": ext.PASSES}.items()
    for name, home in table.items()
}


def _has_loop(module: ModuleOp) -> bool:
    return any(cfg_of(function.regions[0]).has_cycle for function in functions_in(module))


def _has_branch(module: ModuleOp) -> bool:
    bodies = (function.regions[0] for function in functions_in(module))
    return any(body.first_block is not body.last_block for body in bodies)


def _holds(module: ModuleOp, is_wanted: Callable[[type[Operation]], object]) -> bool:
    ops = (op for function in functions_in(module) for op in function.regions[0].walk())
    return any(map(is_wanted, map(type, ops)))


def _has_call(module: ModuleOp) -> bool:
    return _holds(module, lambda cls: CALL[cls])


def _uses_memory(module: ModuleOp) -> bool:
    kinds = (ACCESS, CALL, OFFSET, SLOT, SYMBOL_ADDRESS)
    return _holds(module, lambda cls: any(kind[cls] is not None for kind in kinds))


def _computes(module: ModuleOp) -> bool:
    return _holds(module, lambda cls: CONSTANT[cls] is None and EXIT[cls] is not Exit.RETURN)


_PASSES_THAT_NEED = {
    _has_loop: f"""{" ".join(loops.PASSES)}
        ssa-choose-hot-loops ssa-thread-states ext-loop-idioms ext-vectorize""",
    _has_branch: """ssa-common-code ssa-if-convert ssa-index-switches ssa-lower-switches
        ssa-merge-stores ssa-merge-tests ssa-pre ssa-sink ssa-thread-jumps ssa-widen-arguments""",
    _has_call: "ssa-inline ssa-tail-recursion ext-prune-invokes",
    _uses_memory: """ssa-displace ssa-stores ssa-tables ext-get-element-split
        ext-global-array-reverse ext-slp""",
    _computes: """ssa-arguments ssa-divide ssa-loads ssa-no-return ssa-ranges ssa-reassociate
        ssa-sccp ssa-sroa ext-fold-math ext-fold-strings ext-join-bytes ext-object-sizes""",
}
_NEEDS = {name: need for need, names in _PASSES_THAT_NEED.items() for name in names.split()}


def step(name: str, **options: object) -> PatternPass:
    """The pass of that name, `Deferred` if it is known to need something."""

    def load() -> PatternPass:
        module, _, class_name = _HOMES[name].partition(":")
        return getattr(import_module(f"..{module}", __package__), class_name)(**options)

    return Deferred(name, load, _NEEDS[name]) if name in _NEEDS else load()
