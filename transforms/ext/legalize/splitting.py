"""Splits the wide integers and the aggregates of one function into legal parts."""

from xdsl.dialects import llvm

from ....analysis.cfg import ops_in
from ....diagnostics.ir import error_at
from ....dialects import ext
from ....rewriting import apply_once, apply_to_fixpoint
from ...ssa.edit.builder import Builder
from ...ssa.edit.edges import pruned_cfg
from ..expand import ExpandIntrinsic
from ..library import Library
from . import control, memory, values
from .parts import is_legal
from .splitter import EraseWhole, Splitter

_SPLITS = (*control.PATTERNS, *memory.PATTERNS, *values.PATTERNS)
PATTERNS = (ExpandIntrinsic, *_SPLITS, EraseWhole)


def split_values(function: llvm.FuncOp, library: Library, triple: str) -> None:
    body = function.body
    if intrinsics := [op for op in ops_in(body) if type(op) is ext.IntrinsicOp]:
        expand = ExpandIntrinsic(Builder(body), is_kept=lambda op: is_legal(op.result.type))
        apply_to_fixpoint([expand], intrinsics)
    blocks = [] if body.first_block is None else pruned_cfg(body).blocks
    splitter = Splitter(function, blocks, library, triple)
    ops = list(splitter.pending)
    apply_once([pattern(splitter) for pattern in _SPLITS], ops)
    for op in splitter.pending:
        raise error_at(op, f"'{op.name}' is not supported on these types")
    apply_once([EraseWhole(splitter)], reversed(ops))
