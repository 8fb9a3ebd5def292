"""From `!tbaa`, as clang writes it, to the attribute that says the same."""

from functools import cache, partial
from zlib import crc32

from xdsl.dialects import llvm
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from ...analysis.access_tags import STEP, TBAA
from ...dialects.llvm_syntax.tbaa import Members, enclosing_types, tag_named
from .metadata import members_of
from .unit import Unit

_ROOTS = ("Simple C/C++ TBAA", "Simple C++ TBAA")
"""Types under different roots tell nothing of each other, so those of other languages go."""
_ANY_TYPE = "omnipotent char"
"""Also of a union's members, and of a type that is `may_alias`."""


class AccessTypes:
    def __init__(self, unit: Unit) -> None:
        self._attribute = cache(partial(_attribute, cache(partial(members_of, unit))))

    def mark(self, op: Operation, node: str) -> None:
        if isinstance(op, llvm.LoadOp | llvm.StoreOp) and (types := self._attribute(node)):
            op.attributes[TBAA] = types


def _attribute(members: Members, node: str) -> StringAttr | None:
    tag = tag_named(node, members)
    path = tag and enclosing_types(tag.base, tag.offset, members)
    if tag is None or path is None or path.get(tag.access) != 0:
        return None
    names = [_name(members, type_) for type_ in path]
    if names[-1] not in _ROOTS:
        return None
    steps = [
        f"{name}+{offset}" if offset else name
        for name, offset in zip(names[:-1], path.values(), strict=False)
        if name != _ANY_TYPE
    ]
    return StringAttr(STEP.join(steps)) if steps else None


def _name(members: Members, type_: str) -> str:
    """The same in every file. Types that share one count as one, so more accesses may meet."""
    name, *fields = members(type_)
    if name != '!""':
        return name[2:-1].replace(">", ")")
    layout = [members(each)[:1] or each for each in fields]
    return f"struct.{crc32(repr(layout).encode(errors='replace')):x}"
