"""Names, types, constants and attributes as LLVM IR spells them."""

import re
import struct
from functools import lru_cache

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    BFloat16Type,
    Float16Type,
    Float32Type,
    Float64Type,
    IntegerType,
    VectorType,
)
from xdsl.ir import Attribute

from ...diagnostics import Error
from ...dialects.ext.abi import Passing
from ...dialects.ext.exceptions import Clauses, TypeInfo
from ...dialects.ext.lanes import is_plain_vector
from ...dialects.ext.layout import is_packed

_BARE_NAME = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")
_SIMPLE_TYPES: dict[type, str] = {
    Float16Type: "half",
    BFloat16Type: "bfloat",
    Float32Type: "float",
    Float64Type: "double",
    llvm.LLVMPointerType: "ptr",
    llvm.LLVMVoidType: "void",
}
_BYTES = [chr(c) if 32 <= c < 127 and chr(c) not in '"\\' else f"\\{c:02X}" for c in range(256)]


def quoted(data: bytes) -> str:
    return '"' + "".join(_BYTES[byte] for byte in data) + '"'


def symbol(name: str) -> str:
    bare = _BARE_NAME.fullmatch(name)
    return f"@{name if bare else quoted(name.encode(errors='surrogateescape'))}"


@lru_cache(maxsize=1024)
def type_name(type_: Attribute) -> str:
    if simple := _SIMPLE_TYPES.get(type(type_)):
        return simple
    if isinstance(type_, IntegerType):
        return f"i{type_.width.data}"
    if isinstance(type_, VectorType) and is_plain_vector(type_):
        return f"<{type_.element_count()} x {type_name(type_.element_type)}>"
    if isinstance(type_, llvm.LLVMArrayType):
        return f"[{type_.size.data} x {type_name(type_.type)}]"
    if isinstance(type_, llvm.LLVMStructType):
        fields = "{" + ", ".join(map(type_name, type_.types.data)) + "}"
        return f"<{fields}>" if is_packed(type_) else fields
    if isinstance(type_, llvm.LLVMFunctionType):
        inputs = [*map(type_name, type_.inputs.data)]
        if type_.is_variadic:
            inputs.append("...")
        return f"{type_name(type_.output)} ({', '.join(inputs)})"
    raise Error(f"the type {type_} cannot be written as LLVM IR")


def number(value: int | float, type_: Attribute) -> str:
    if isinstance(type_, IntegerType):
        return str(bool(value)).lower() if type_.width.data == 1 else str(value)
    return "0x" + struct.pack(">d", value).hex().upper()  # A float is spelt as the equal double.


def attributes(passing: Passing) -> str:
    """Each with a space after it."""
    if passing.is_long_double:
        raise Error("a long double in a call or a signature cannot be written as LLVM IR")
    text = f"{passing.extension} " if passing.extension else ""
    for name, size in (("byval", passing.byval), ("sret", passing.sret)):
        if size is not None:
            text += f"{name}([{size} x i8]) align {passing.alignment} "
    return text


def linkage(op: llvm.FuncOp | llvm.GlobalOp) -> str:
    """With a space after it, unless it is the default."""
    name = op.linkage.linkage.data
    return "" if name == "external" else f"{name} "


def type_info(type_: TypeInfo) -> str:
    return "ptr null" if type_ is None else f"ptr {symbol(type_)}"


def clauses(listed: Clauses) -> str:
    words = ["cleanup"] if listed.is_cleanup else []
    for test in listed.tests:
        if isinstance(test, tuple):
            words.append(f"filter [{len(test)} x ptr] [{', '.join(map(type_info, test))}]")
        else:
            words.append(f"catch {type_info(test)}")
    return " ".join(words)


def text(string: str) -> str:
    return quoted(string.encode(errors="surrogateescape"))
