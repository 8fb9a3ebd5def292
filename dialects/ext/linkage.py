"""What the static and the dynamic linker are told of a symbol, besides its linkage.

Where MLIR has an attribute for it, the name is MLIR's. xDSL's parser moves some properties among
the attributes, so each is looked for in both places.
"""

from collections.abc import Collection, Iterable
from enum import IntEnum, StrEnum
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    UnitAttr,
)
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ...diagnostics.ir import error_at

LIBRARY_CODE = "ext.library_code"
"""On a module: it may end up in a shared library, as with `-fPIC`. The dynamic linker then says
where each symbol of default visibility is, even one that the module defines."""

NO_UNWIND_TABLES = "ext.no_unwind_tables"
"""On a module: its functions need no call-frame information, unless it has landing pads."""

INTERPOSABLE = "ext.interposable"
"""On a function: the dynamic linker may bind its name to another body."""

BODY_ELSEWHERE = "ext.body_elsewhere"
"""On a function without a body: the file defines it, in a part that is compiled separately."""

RUNS_ONCE = "ext.runs_once"
"""On a function: the program starts here, and no code outside the module calls it again."""

OWN_SECTION = "ext.own_section"
"""On a symbol: it shares its section with no other, so that the linker can drop it alone."""

RETAINED = "ext.retained"
"""On a symbol: the linker must keep it, even with `--gc-sections`."""

COMDAT = "ext.comdat"
"""On a symbol: the name of its group. The linker keeps one object's copy of each group."""

ALIASES = "ext.aliases"
"""On a definition: the further names that it has, each a dictionary of an `Alias`'s fields."""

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


class Alias(NamedTuple):
    name: str
    linkage: str
    visibility: Visibility
    offset: int
    is_ifunc: bool = False
    """Whether the name stands for what the definition returns to the dynamic linker."""


def set_aliases(op: Operation, aliases: Iterable[Alias]) -> None:
    def encoded(field: str | int) -> Attribute:
        return StringAttr(field) if isinstance(field, str) else IntegerAttr(int(field), 64)

    op.attributes[ALIASES] = ArrayAttr(
        DictionaryAttr({key: encoded(field) for key, field in alias._asdict().items()})
        for alias in aliases
    )


def aliases_of(op: Operation) -> list[Alias]:
    if (listed := op.attributes.get(ALIASES)) is None:
        return []
    if not isa(listed, ArrayAttr[DictionaryAttr]):
        raise error_at(op, f"'{ALIASES}' must be an array of dictionaries")
    return [_decoded_alias(op, each) for each in listed]


def _decoded_alias(op: Operation, fields: DictionaryAttr) -> Alias:
    *required, is_ifunc = (fields.data.get(key) for key in Alias._fields)
    is_set = isinstance(is_ifunc, IntegerAttr) and is_ifunc.value.data != 0
    match required:
        case [StringAttr(name), StringAttr(kind), IntegerAttr() as seen, IntegerAttr() as offset]:
            if seen.value.data in tuple(Visibility):
                return Alias(name, kind, Visibility(seen.value.data), offset.value.data, is_set)
        case _:
            pass
    raise error_at(op, "an alias needs a name, a linkage, a visibility and an offset")


def visibility_of(op: Operation) -> Visibility:
    if not (number := _number(op, VISIBILITY)):
        return Visibility.DEFAULT
    if number not in tuple(Visibility):
        raise error_at(op, f"{number} is not a visibility")
    return Visibility(number)


def stated_alignment(op: Operation) -> int | None:
    alignment = _number(op, ALIGNMENT)
    if alignment and (alignment < 0 or alignment.bit_count() != 1):
        raise error_at(op, "an alignment must be a power of two")
    return alignment


def section_of(op: Operation) -> str | None:
    return _text(op, SECTION) or None


def comdat_of(op: Operation) -> str | None:
    return _text(op, COMDAT)


def tls_model_of(op: Operation) -> TlsModel:
    model = _text(op, TLS_MODEL) or TlsModel.GENERAL_DYNAMIC
    if model not in tuple(TlsModel):
        raise error_at(op, f"'{model}' is not a model of thread-local storage")
    return TlsModel(model)


def has_definition(function: llvm.FuncOp) -> bool:
    """Whether this file has a body for it, even if a pass cannot see that."""
    return function.body.first_block is not None or BODY_ELSEWHERE in function.attributes


def is_exported_function(op: Operation) -> bool:
    """Whether the dynamic linker could put another body in its place, if it is in a library.

    A function that must be inlined, or whose copies all mean the same, is taken at its word.
    """
    return (
        isinstance(op, llvm.FuncOp)
        and op.body.first_block is not None
        and op.linkage.linkage.data == "external"
        and visibility_of(op) is Visibility.DEFAULT
        and _find(op, "always_inline") is None
    )


def follow_flags(module: ModuleOp, flags: Collection[str]) -> None:
    """Does what those of LLVM's module flags ask that bear on linking. None of `flags` is zero."""
    if "PIC Level" not in flags or "PIE Level" in flags:
        return
    module.attributes[LIBRARY_CODE] = UnitAttr()
    if "SemanticInterposition" in flags:
        for function in filter(is_exported_function, module.ops):
            function.attributes[INTERPOSABLE] = UnitAttr()


def stated_by(op: Operation) -> dict[str, Attribute]:
    """All of this that a function says, for the op that takes its place."""
    names = (SECTION, ALIGNMENT, OWN_SECTION, RETAINED, COMDAT, ALIASES)
    if visibility_of(op) is not Visibility.DEFAULT:
        names += (VISIBILITY,)
    return {name: found for name in names if (found := _find(op, name)) is not None}


def _find(op: Operation, name: str) -> Attribute | None:
    return op.attributes.get(name, op.properties.get(name))


def _number(op: Operation, name: str) -> int | None:
    found = _find(op, name)
    return found.value.data if isinstance(found, IntegerAttr) else None


def _text(op: Operation, name: str) -> str | None:
    found = _find(op, name)
    return found.data if isinstance(found, StringAttr) else None
