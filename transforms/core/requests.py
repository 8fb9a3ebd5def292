"""Refuses an op whose attributes ask for what the code would not do."""

import re
from collections.abc import Callable, Iterator

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    IndexType,
    IntegerAttr,
    StringAttr,
    f32,
    f64,
)
from xdsl.ir import Attribute, Operation
from xdsl.utils.hints import isa

from ...diagnostics import Error
from ...dialects.dispatch import DispatchTable
from ...dialects.ext import build, layout
from .attributes import PARAMETER, PASSTHROUGH, is_accepted, is_kept
from .types import FIRST_SPECIAL_ADDRESS_SPACE

_UNMET = DispatchTable[str, Callable[[Attribute], Iterator[object]]]()
"""By an attribute's name: the parts of its value that we cannot honour."""


def check(op: Operation) -> None:
    for names, are_properties in ((op.properties, True), (op.attributes, False)):
        for name, value in names.items():
            if not is_accepted(op.name, name, are_properties):
                raise Error(f"the attribute '{name}' of '{op.name}' is not supported")
            if name in _UNMET and is_kept(op.name, name):
                for part in _UNMET[name](value):
                    raise Error(f"{part} in the attribute '{name}' is not supported")


@_UNMET.on("arg_attrs", "res_attrs", "ext.arg_attrs", "ext.res_attrs")
def _parameters(value: Attribute) -> Iterator[object]:
    if not isa(value, ArrayAttr[DictionaryAttr]):
        yield value
        return
    for each in value:
        yield from (f"'{name}'" for name in each.data if not is_accepted(PARAMETER, name, False))


@_UNMET.on("CConv")
def _convention(value: Attribute) -> Iterator[object]:
    if not isinstance(value, llvm.CallingConventionAttr):
        yield value
    elif value.cconv_name not in ("ccc", "fastcc"):
        yield f"the calling convention {value.cconv_name}"


@_UNMET.on("linkage", "llvm.linkage")
def _linkage(value: Attribute) -> Iterator[object]:
    if not isinstance(value, llvm.LinkageAttr) or value.linkage.data == "appending":
        yield value


@_UNMET.on("op_bundle_sizes")
def _bundles(value: Attribute) -> Iterator[object]:
    if not isinstance(value, DenseArrayBase) or len(value):
        yield "an operand bundle"


@_UNMET.on("llvm.module_asm")
def _assembly(value: Attribute) -> Iterator[object]:
    if value != ArrayAttr(()):
        yield "assembly"


@_UNMET.on("addr_space")
def _address_space(value: Attribute) -> Iterator[object]:
    if not isinstance(value, IntegerAttr) or value.value.data >= FIRST_SPECIAL_ADDRESS_SPACE:
        yield value


@_UNMET.on("alignment")
def _alignment(value: Attribute) -> Iterator[object]:
    if not isinstance(value, IntegerAttr) or value.value.data & (value.value.data - 1):
        yield value


@_UNMET.on("roundingmode")
def _rounding(value: Attribute) -> Iterator[object]:
    """0 is to the nearest, ties to even."""
    if not isinstance(value, IntegerAttr) or value.value.data:
        yield value


@_UNMET.on("cast")
def _cast(value: Attribute) -> Iterator[object]:
    if str(value) not in ("#linalg.type_fn<cast_signed>", "#linalg.type_fn<cast_unsigned>"):
        yield value


@_UNMET.on("passthrough")
def _passthrough(value: Attribute) -> Iterator[object]:
    """Each entry is one of LLVM's function attributes, alone or with its value."""
    for entry in value if isa(value, ArrayAttr) else [value]:
        key = entry.data[0] if isa(entry, ArrayAttr) and entry.data else entry
        if not isinstance(key, StringAttr) or not is_accepted(PASSTHROUGH, key.data, True):
            yield key


# Data layouts

_AGREES = re.compile(r"e|[mnFSv].*|[APG]0|a0?:.*|p0?:64:64(:64){0,2}|p[1-9].*|f(16|80|128):.*|")
_SCALAR = re.compile(r"([if])(\d+):(\d+)(:\d+)?")
_FLOATS = {"32": f32, "64": f64}


def _is_aligned_as_ours(type_: Attribute, bits: int) -> bool:
    try:
        return bits == 8 * layout.alignment_of(type_)
    except Error:  # No value of the type can be compiled, so its alignment never matters.
        return True


@_UNMET.on("llvm.data_layout")
def _data_layout(value: Attribute) -> Iterator[object]:
    for item in value.data.split("-") if isinstance(value, StringAttr) else [str(value)]:
        if _AGREES.fullmatch(item):
            continue
        scalar = _SCALAR.fullmatch(item)
        if scalar is None:
            yield f"'{item}'"
            continue
        kind, width, alignment, _ = scalar.groups()
        type_ = build.integer_type(int(width)) if kind == "i" else _FLOATS.get(width)
        if type_ is None or not _is_aligned_as_ours(type_, int(alignment)):
            yield f"'{item}'"


@_UNMET.on("dlti.dl_spec")
def _layout_entries(value: Attribute) -> Iterator[object]:
    from xdsl.dialects import dlti

    if not isinstance(value, dlti.DataLayoutSpecAttr):
        yield value
        return
    yield from (entry for entry in value.entries if not _entry_agrees(entry.key, entry.value))


def _entry_agrees(key: Attribute, value: Attribute) -> bool:
    if isinstance(key, StringAttr):
        return key.data != "dlti.endianness" or value == StringAttr("little")
    if isinstance(key, IndexType):
        return isinstance(value, IntegerAttr) and value.value.data == 64
    if not isinstance(value, DenseIntOrFPElementsAttr) or not len(value):
        return False
    if isinstance(key, llvm.LLVMPointerType):
        return key != build.PTR or set(value.get_values()) == {64}
    return _is_aligned_as_ours(key, int(str(value.get_values()[0])))
