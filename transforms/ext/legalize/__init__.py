"""Takes any `llvm` and `ext` IR to the subset that the optimiser and the back ends handle."""

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute, Operation

from ....analysis.cfg import ops_in
from ....diagnostics.ir import error_at, placed_at
from ....dialects import ext
from ....dialects.ext import abi
from ....dialects.ext.lanes import Half, has_vectors, is_plain_vector, is_vector
from ....rewriting import Pattern, PatternPass, PatternSet, apply_once, apply_to_fixpoint
from ....rewriting.passes import late_patterns
from ...ssa.edit.builder import Builder
from ...ssa.edit.edges import pruned_cfg
from .. import halves, invokes
from ..expand import ExpandIntrinsic
from ..invokes import invokes_as_calls
from ..library import Library
from ..vectors import spellings
from . import control, foreign, memory, values
from .parts import is_legal
from .splitter import EraseWhole, Splitter

_SPLITS = (*control.PATTERNS, *memory.PATTERNS, *values.PATTERNS)
_VECTOR_SPELLINGS = PatternSet([pattern() for pattern in spellings.PATTERNS])


def _all_patterns() -> list[type[Pattern]]:
    from ..vectors import splitting

    return [
        foreign.FindThreadLocals,
        *invokes.PATTERNS,
        *halves.PATTERNS,
        *foreign.RESPELLINGS,
        *spellings.PATTERNS,
        splitting.CarryUnusualLanes,
        *splitting.PATTERNS,
        ExpandIntrinsic,
        *_SPLITS,
        EraseWhole,
    ]


class LegalizePass(PatternPass):
    """Leave only integers of 1, 8, 16, 32 and 64 bits, `f32`, `f64`, pointers and vectors of those.

    Other integers and aggregates are split into such parts. A struct stays only where a function
    returns several registers. xDSL's `llvm.intr` ops become `ext.intrinsic` or calls to the C
    library. `f16` and `bf16` are computed with in `f32`. Any other type is refused.
    """

    name = "ext-legalize"
    patterns = late_patterns(_all_patterns)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        stated, library = op.attributes.get(abi.TRIPLE), Library(op)
        triple = stated.data if isinstance(stated, StringAttr) else ""
        variables = (each for each in op.ops if isinstance(each, llvm.GlobalOp))
        if names := {each.sym_name.data for each in variables if each.thread_local_ is not None}:
            apply_once([foreign.FindThreadLocals(names)], list(op.walk()))
        respellings = PatternSet(foreign.respellings(library))
        for function in [each for each in op.ops if type(each) is llvm.FuncOp]:
            with placed_at(function), invokes_as_calls(function, _needs_work):
                if uses_vectors := has_vectors(function.body):
                    apply_once(_VECTOR_SPELLINGS, list(ops_in(function.body)))
                halves.remove_halves(function)
                ops = list(ops_in(function.body))
                is_legal_already = _has_only_legal_types(function, ops)
                apply_once(respellings, [each for each in ops if type(each) in foreign.CANDIDATES])
                if uses_vectors:
                    from ..vectors.splitting import split_unusual_lanes

                    split_unusual_lanes(function, library)
                if not is_legal_already:
                    _split(function, library, triple)


def _needs_work(type_: Attribute) -> bool:
    return not is_legal(type_) or is_vector(type_) or isinstance(type_, Half)


def _has_only_legal_types(function: llvm.FuncOp, ops: list[Operation]) -> bool:
    """Raises an error for the ops that cannot be made legal."""
    signature = (*function.function_type.inputs.data, function.function_type.output)
    arguments = (each.type for block in function.body.blocks for each in block.args)
    is_clean = all(map(is_legal, (*signature, *arguments)))
    for op in ops:
        for result in op.results:
            if is_vector(result.type) and not is_plain_vector(result.type):
                raise error_at(op, f"values of the type {result.type} are not supported")
            if not is_legal(result.type):
                is_clean = False
        if type(op) in foreign.REFUSED:
            raise error_at(op, f"'{op.name}' is not supported")
    return is_clean


def _split(function: llvm.FuncOp, library: Library, triple: str) -> None:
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
