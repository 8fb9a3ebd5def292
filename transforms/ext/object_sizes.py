"""Answers `ext.object_size`, from which `_FORTIFY_SOURCE` gets the bounds that it checks."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, i64
from xdsl.ir import OpResult, SSAValue

from ...analysis.aliasing import address_of, slot_size
from ...analysis.cfg import ops_in
from ...dialects import ext
from ...dialects.ext import abi, build, layout
from ...dialects.ext.linkage import section_of
from ...dialects.interfaces import functions_in
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .library import Library


@dataclass
class AnswerObjectSize(Pattern):
    """Gives the bytes that are left of a slot or a global, and all ones for any other object."""

    roots = (ext.ObjectSizeOp,)
    is_required = True

    library: Library

    def rewrite(self, op: ext.ObjectSizeOp, rewriter: Rewriter) -> None:
        address = address_of(op.ptr)
        size = None if address.terms else self._size_of(address.base)
        if size is None:
            left = -1
        else:
            left = size - address.constant if 0 <= address.constant <= size else 0
        rewriter.replace(op, build.constant(left, i64))

    def _size_of(self, base: SSAValue | str) -> int | None:
        if not isinstance(base, str):
            return slot_size(base.op) if isinstance(base, OpResult) else None
        found = self.library.symbols.get(base)
        if not isinstance(found, llvm.GlobalOp) or found.value is None or abi.is_weak(found):
            return None
        # A program may walk from one global of a named section to the next.
        return None if section_of(found) else layout.size_of(found.global_type)


@dataclass(frozen=True)
class ObjectSizesPass(PatternPass):
    """Replace each `ext.object_size` with a constant. After inlining, more of them are known."""

    name = "ext-object-sizes"
    patterns = (AnswerObjectSize,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        ops = (each for function in functions_in(op) for each in ops_in(function.regions[0]))
        questions = [each for each in ops if type(each) is ext.ObjectSizeOp]
        apply_once([AnswerObjectSize(Library(op))], questions)
