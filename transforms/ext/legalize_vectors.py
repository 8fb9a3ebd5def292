"""The passes over vectors: one that any CPU gains from, and one that fits them to a CPU."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation

from ...analysis.call_graph import CallGraph
from ...analysis.contents import contents_of, has_vectors, ops_on_vectors
from ...diagnostics import Error
from ...diagnostics.ir import error_at, placed_at
from ...dialects.ext import abi, layout
from ...dialects.ext.lanes import is_vector
from ...dialects.ext.linkage import BODY_ELSEWHERE
from ...dialects.ext.march import has_feature, own_features
from ...rewriting import Pattern, PatternPass, PatternSet, apply_once, apply_to_fixpoint
from ...rewriting.passes import late_patterns
from ...runtime.toolchain import toolchain
from ..ssa.function_pass import FunctionPass
from .library import Library
from .vectors.unit import VectorUnit

_SSE_REGISTER = 16


def _folds() -> PatternSet:
    from .vectors.folds import FOLDS  # Most programs have no vectors.

    return FOLDS


def _legalizing_patterns() -> list[type[Pattern]]:
    from . import invokes
    from .vectors import signatures, splitting

    return [*invokes.PATTERNS, *signatures.PATTERNS, *splitting.PATTERNS]


class SimplifyVectorsPass(FunctionPass):
    """Fold constant vectors, lanes that are put in and taken out again, chains of shuffles and
    constant masks, and apply the rules of `ssa-simplify` lane by lane."""

    name = "ext-simplify-vectors"
    patterns = late_patterns(lambda: _folds().patterns)

    def run(self, function: Operation) -> None:
        if type(function) is llvm.FuncOp and has_vectors(function):
            apply_to_fixpoint(_folds(), ops_on_vectors(function))


@dataclass(frozen=True)
class LegalizeVectorsPass(PatternPass):
    """Leave only the vector types and ops that `target` has, which is by default the host.

    Vectors are cut into registers, with the last one padded, and masks get lanes as wide as their
    data. An op that the CPU lacks is made of others, or done on scalars. Vectors of more than 128
    lanes live on the stack, and their ops become loops. Signatures follow the C ABI.
    It runs after `ext-legalize`.
    """

    name = "ext-legalize-vectors"
    patterns = late_patterns(_legalizing_patterns)

    target: str | None = None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        cpu, library = toolchain(self.target).cpu, Library(op)
        _check_wide_calls(op)
        for function in [each for each in op.ops if type(each) is llvm.FuncOp]:
            if not _has_vector_type(function) and not has_vectors(function):
                continue
            from . import invokes
            from .vectors import signatures, splitting

            unit = self.unit_for(function)
            convention = signatures.Convention(cpu, unit, follows_clang=abi.TRIPLE in op.attributes)
            with placed_at(function), invokes.invokes_as_calls(function, _holds_vector):
                if abi.AVX_CALLS in function.attributes and not convention.has_avx:
                    raise Error("passing a vector in an AVX register needs -march=x86-64-v3")
                passing = [pattern(convention) for pattern in signatures.PATTERNS]
                apply_once(passing, [*contents_of(function).ops, function])
                splitting.split_for_unit(function, unit, library)

    def unit_for(self, function: llvm.FuncOp) -> VectorUnit:
        from .capabilities import capabilities_of

        return capabilities_of(function, toolchain(self.target).cpu).unit


def _check_wide_calls(module: ModuleOp) -> None:
    """A function with AVX2 of its own passes a wide vector in other registers than one without."""
    if not any(map(own_features, module.ops)):
        return
    for node in CallGraph(module).nodes.values():
        for call, callee in node.calls:
            if callee is None or not (callee.has_body or BODY_ELSEWHERE in callee.op.attributes):
                continue
            vectors = filter(is_vector, (*call.operand_types, *call.result_types))
            is_wide = any(layout.size_of(each) > _SSE_REGISTER for each in vectors)
            if is_wide and has_feature(node.op, "avx2") != has_feature(callee.op, "avx2"):
                cause = "only one side of this call has AVX2, so it cannot pass a wide vector"
                raise error_at(call, cause)


def _holds_vector(type_: Attribute) -> bool:
    if type(type_) is llvm.LLVMStructType:
        return any(map(is_vector, type_.types))
    return is_vector(type_)


def _has_vector_type(function: llvm.FuncOp) -> bool:
    type_ = function.function_type
    return any(map(_holds_vector, (*type_.inputs.data, type_.output)))
