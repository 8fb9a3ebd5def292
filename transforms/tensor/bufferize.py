"""The pass that gives tensors memory."""

from xdsl.context import Context
from xdsl.dialects import func, memref, tensor
from xdsl.dialects.builtin import ModuleOp

from ...analysis.tensors.in_place import InPlacePlan, plan_in_place
from ...analysis.tensors.ownership import plan_ownership
from ...rewriting import PatternPass, PatternSet, apply_once
from . import control, data, expansions, linalg_expansions, needs_bufferizing, winograd
from .control import BufferizeFunction, IsolateEdges
from .conversion import Program, Progress
from .expansions import SinkEmpty
from .freeing import AllocateOnStack, CopyAndFree, ExpandClone, ExpandDealloc

_EXPANSIONS = (*expansions.PATTERNS, *linalg_expansions.PATTERNS, *winograd.PATTERNS)
_CONVERSIONS = (*data.PATTERNS, *control.PATTERNS)
_ON_MEMREFS = (ExpandClone, ExpandDealloc)


class BufferizePass(PatternPass):
    """Move a module from tensors to memrefs. `convert-core-to-llvm` does so by itself.

    An update is made in place unless the old tensor is read again, and each buffer is freed after
    its last use. A function that others can call takes row-major memrefs, writes only to those that
    are marked `bufferization.writable = true`, and returns new ones, which its caller frees.
    """

    name = "core-bufferize"
    patterns = (
        *_EXPANSIONS,
        SinkEmpty,
        IsolateEdges,
        BufferizeFunction,
        *_CONVERSIONS,
        CopyAndFree,
        AllocateOnStack,
        *_ON_MEMREFS,
    )

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        program = Program(op)
        expand = PatternSet(each() for each in _EXPANSIONS)
        for signature in program.signatures.values():
            function = signature.function
            if not needs_bufferizing(function):
                continue
            if function.is_declaration:
                progress = Progress(program, signature, InPlacePlan())
                apply_once([BufferizeFunction(progress)], [function])
                continue
            apply_once([IsolateEdges()], [function])
            apply_once(expand, [*function.walk()])
            apply_once([SinkEmpty()], [e for e in function.walk() if isinstance(e, tensor.EmptyOp)])
            progress = Progress(program, signature, plan_in_place(signature, program.signatures))
            apply_once([BufferizeFunction(progress)], [function])
            apply_once([each(progress) for each in _CONVERSIONS], progress.plan.order)
            _free(function, progress)
            apply_once([each() for each in _ON_MEMREFS], [*function.walk()])


def _free(function: func.FuncOp, progress: Progress) -> None:
    plan = plan_ownership(function.body, dict.fromkeys(progress.owned), progress.handovers)
    apply_once([CopyAndFree(plan)], dict.fromkeys((*plan.copies, *plan.frees)))
    allocations = [each.owner for each in progress.owned if isinstance(each.owner, memref.AllocOp)]
    apply_once([AllocateOnStack(function, plan)], allocations)
