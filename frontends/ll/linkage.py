"""The words of a function or a variable that say where it goes, and who can name it."""

from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import StringAttr

from ...dialects.ext import build, linkage
from ...dialects.ext.linkage import Visibility
from ...dialects.llvm_syntax.signatures import Attributes
from ...dialects.llvm_syntax.tokens import Cursor, name_of, unescape
from .type_table import checked_alignment

_LINKAGES = frozenset(
    {"private", "internal", "linkonce", "linkonce_odr", "weak", "weak_odr", "common", "extern_weak"}
)
_VISIBILITIES = {"hidden": Visibility.HIDDEN, "protected": Visibility.PROTECTED}
_DROPPED = {
    "default": "it is the default",
    "external": "it is the default",
    "dso_preemptable": "it is the default",
    "dso_local": "a symbol that the module does not define is reached as if it could be anywhere",
    "dllimport": "ELF has no such thing",
    "dllexport": "ELF has no such thing",
    "unnamed_addr": "it only allows symbols to be merged",
    "local_unnamed_addr": "it only allows symbols to be merged",
}
SYMBOL_WORDS = frozenset({*_LINKAGES, "available_externally", *_VISIBILITIES, *_DROPPED})
"""The words that are dealt with here, of those before a symbol's type."""


def linkage_of(words: Attributes) -> str:
    return next((word for word in words if word in _LINKAGES), "external")


def visibility_of(words: Attributes) -> Visibility:
    return next(
        (_VISIBILITIES[each] for each in words if each in _VISIBILITIES), Visibility.DEFAULT
    )


def read_string(cursor: Cursor) -> str:
    if len(cursor.token) < 2 or cursor.token[0] != '"':
        raise cursor.expected("a string")
    return unescape(cursor.advance()).decode(errors="surrogateescape")


@dataclass
class Placement:
    """What follows a function's parameters or a variable's value, and is for the linker."""

    section: str | None = None
    alignment: int | None = None
    comdat: str | None = None

    def accept(self, cursor: Cursor, symbol: str) -> bool:
        """Read one such clause, if the cursor is at one."""
        if cursor.accept("section"):
            self.section = read_string(cursor)
        elif cursor.accept("align"):
            self.alignment = checked_alignment(cursor.integer())
        elif cursor.accept("comdat"):
            self.comdat = symbol
            if cursor.accept("("):
                self.comdat = name_of(cursor.advance())
                cursor.expect(")")
        else:
            return cursor.accept("unnamed_addr") or cursor.accept("local_unnamed_addr")
        return True

    def apply(self, op: llvm.FuncOp | llvm.GlobalOp, words: Attributes) -> None:
        """`words` are those before the symbol's type."""
        if (visibility := visibility_of(words)) is not Visibility.DEFAULT:
            op.properties[linkage.VISIBILITY] = build.integer_attribute(visibility.value, 64)
        store = op.properties if isinstance(op, llvm.GlobalOp) else op.attributes
        if self.section:
            store[linkage.SECTION] = StringAttr(self.section)
        if self.alignment:
            store[linkage.ALIGNMENT] = build.integer_attribute(self.alignment, 64)
        if self.comdat is not None:
            op.attributes[linkage.COMDAT] = StringAttr(self.comdat)
