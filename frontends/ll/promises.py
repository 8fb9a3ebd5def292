"""Keeps the promises that compiling has no use for, where two files are to be compared."""

import re
from collections.abc import Collection, Container, Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, UnitAttr
from xdsl.ir import Operation, SSAValue

from ...dialects import ext
from ...dialects.ext.promises import NO_POISON, SAME_SIGN

_UNREAD = re.compile(
    r"getelementptr (?:inbounds )?(nusw|nuw)\b|[ ,](nnan|ninf|nonnull|readonly|willreturn)\b"
    r"|[ ,](range|dereferenceable|memory|nofpclass)\(|, (!range|!nonnull|!noundef|!tbaa|!noalias) "
)


def unread_promises(text: str) -> set[str]:
    """The commonest of those that are not kept even then."""
    return {word for match in _UNREAD.finditer(text) for word in match.groups() if word}


def keep_flags(value: SSAValue, flags: Collection[str]) -> None:
    match op := value.owner:
        case llvm.OrOp() if "disjoint" in flags:
            op.properties["isDisjoint"] = UnitAttr()
        case llvm.ZExtOp() if "nneg" in flags:
            op.properties["nonNeg"] = UnitAttr()
        case llvm.TruncOp() if kept := [f for f in llvm.OverflowFlag if f.value in flags]:
            op.properties["overflowFlags"] = llvm.OverflowAttr(kept)
        case llvm.ICmpOp() | ext.CompareOp() if "samesign" in flags:
            op.attributes[SAME_SIGN] = UnitAttr()
        case _:
            pass


def keep_noundef(function: Operation, group: str, stated: Sequence[Container[str]]) -> None:
    """`group` is `arg_attrs` or `res_attrs`, and `stated` has the attributes of each value."""
    if any("noundef" in each for each in stated):
        known = getattr(function, group) or [DictionaryAttr({})] * len(stated)
        function.properties[group] = ArrayAttr(
            DictionaryAttr({**own.data, NO_POISON: UnitAttr()}) if "noundef" in words else own
            for own, words in zip(known, stated, strict=True)
        )
