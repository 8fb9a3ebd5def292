"""What the static and the dynamic linker are told of a symbol, besides its linkage.

Where MLIR has an attribute for it, the name is MLIR's. xDSL's parser moves some properties among
the attributes, so each is looked for in both places.
"""

from enum import IntEnum, StrEnum

from xdsl.dialects.builtin import IntegerAttr, StringAttr
from xdsl.ir import Attribute, Operation

LIBRARY_CODE = "ext.library_code"
"""On a module: it may end up in a shared library, as with `-fPIC`. The dynamic linker then says
where each symbol of default visibility is, even one that the module defines."""

INTERPOSABLE = "ext.interposable"
"""On a function: the dynamic linker may bind its name to another body."""

RUNS_ONCE = "ext.runs_once"
"""On a function: the program starts here, and no code outside the module calls it again."""

OWN_SECTION = "ext.own_section"
"""On a symbol: it shares its section with no other, so that the linker can drop it alone."""

RETAINED = "ext.retained"
"""On a symbol: the linker must keep it, even with `--gc-sections`."""

COMDAT = "ext.comdat"
"""On a symbol: the name of its group. The linker keeps one object's copy of each group."""

TLS_MODEL = "ext.tls_model"
"""On a thread-local variable: the `TlsModel` that its author allows."""

VISIBILITY = "visibility_"
SECTION = "section"
ALIGNMENT = "alignment"


class Visibility(IntEnum):
    DEFAULT = 0
    HIDDEN = 1
    PROTECTED = 2


class TlsModel(StrEnum):
    """How code finds a thread-local variable, in LLVM's words. Each assumes more than the last."""

    GENERAL_DYNAMIC = "generaldynamic"
    LOCAL_DYNAMIC = "localdynamic"
    INITIAL_EXEC = "initialexec"
    LOCAL_EXEC = "localexec"


def visibility_of(op: Operation) -> Visibility:
    return Visibility(_number(op, VISIBILITY) or 0)


def alignment_of(op: Operation) -> int | None:
    return _number(op, ALIGNMENT)


def section_of(op: Operation) -> str | None:
    return _text(op, SECTION)


def comdat_of(op: Operation) -> str | None:
    return _text(op, COMDAT)


def tls_model_of(op: Operation) -> TlsModel:
    return TlsModel(_text(op, TLS_MODEL) or TlsModel.GENERAL_DYNAMIC)


def _find(op: Operation, name: str) -> Attribute | None:
    return op.attributes.get(name, op.properties.get(name))


def _number(op: Operation, name: str) -> int | None:
    found = _find(op, name)
    return found.value.data if isinstance(found, IntegerAttr) else None


def _text(op: Operation, name: str) -> str | None:
    found = _find(op, name)
    return found.data if isinstance(found, StringAttr) else None
