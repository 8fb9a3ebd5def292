"""Small variables side by side on one page of memory, whose address then serves them all."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp

from ...dialects import ext
from ...dialects.ext import build, pages
from ...dialects.ext.layout import size_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once

_LARGEST = 256
"""In bytes. A larger variable is mostly indexed, for which its page is of no use."""


@dataclass(eq=False, repr=False)
class PutOnPage(Pattern):
    """Gives a variable the number of its page."""

    roots = (llvm.GlobalOp,)

    numbers: dict[llvm.GlobalOp, int]

    def rewrite(self, op: llvm.GlobalOp, rewriter: Rewriter) -> None:
        if op in self.numbers:
            op.attributes[pages.PAGE] = build.integer_attribute(self.numbers[op], 32)
            rewriter.notify_op_modified(op)


class SharePagesPass(PatternPass):
    """Number the small variables of a module by the page that they are to share, so that one
    `adrp` of AArch64 reaches them all. Those that start as zeros get pages of their own."""

    name = "ext-share-pages"
    patterns = (PutOnPage,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        variables = [each for each in op.ops if isinstance(each, llvm.GlobalOp)]
        if any(pages.PAGE in each.attributes for each in variables):
            return
        by_section: dict[bool, list[llvm.GlobalOp]] = {False: [], True: []}
        for each in filter(_gains, variables):
            if (image := ext.image_of(each)) is not None:
                by_section[bool(image.pieces)].append(each)
        groups = [group for members in by_section.values() for group in _filled(members)]
        numbers = {each: at for at, group in enumerate(groups) if group[1:] for each in group}
        apply_once([PutOnPage(numbers)], numbers)


def _gains(variable: llvm.GlobalOp) -> bool:
    if variable.constant is not None or variable.body.first_block is not None:
        return False
    is_small = size_of(variable.global_type) <= _LARGEST
    return is_small and pages.may_share(variable)


def _filled(variables: list[llvm.GlobalOp]) -> list[list[llvm.GlobalOp]]:
    """In the module's order, since what is declared together is often used together."""
    groups: list[list[llvm.GlobalOp]] = []
    room = 0
    for variable in variables:
        if (needed := pages.room_for(variable)) > room:
            groups.append([])
            room = pages.PAGE_SIZE
        groups[-1].append(variable)
        room -= needed
    return groups
