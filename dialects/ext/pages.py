"""Variables that are promised to lie on one page of memory.

Selection and the printer both ask `page_of`, so a variable that has since been given a section or
a linkage of its own leaves its page for both.
"""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr

from . import linkage
from .initializers import global_alignment
from .layout import size_of

PAGE = "ext.page"
"""On a variable: a number that it has in common with the others on its page."""
PAGE_SIZE = 4096
_WIDEST_MOVE = 16


def may_share(op: llvm.GlobalOp) -> bool:
    """Whether this module alone says where a variable lies."""
    kind = op.linkage.linkage.data
    is_own = kind in ("internal", "private") or (kind == "external" and op.value is not None)
    if not is_own or op.thread_local_ is not None or global_alignment(op) > _WIDEST_MOVE:
        return False
    is_apart = linkage.OWN_SECTION in op.attributes or linkage.RETAINED in op.attributes
    return not is_apart and linkage.section_of(op) is None and linkage.comdat_of(op) is None


def page_of(op: llvm.GlobalOp) -> int | None:
    number = op.attributes.get(PAGE)
    return number.value.data if isinstance(number, IntegerAttr) and may_share(op) else None


def natural_alignment(size: int) -> int:
    """Enough for the widest moves that would fill `size` bytes."""
    return min(1 << max(size.bit_length() - 1, 0), _WIDEST_MOVE)


def room_for(op: llvm.GlobalOp) -> int:
    """The most bytes that a variable takes of its page, with any padding in front."""
    size = max(size_of(op.global_type), 1)
    return size + max(global_alignment(op), natural_alignment(size)) - 1
