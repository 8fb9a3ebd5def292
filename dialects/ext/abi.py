"""How a call or a function passes each value, and who else can see a symbol.

A function keeps LLVM's attributes in `arg_attrs` and `res_attrs`. xDSL does not print those of a
declaration, so a call carries its own, as `ext.arg_attrs` and `ext.res_attrs`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, UnitAttr, i8
from xdsl.ir import Attribute, Operation

from ...ir import operands_of
from .exceptions import InvokeOp
from .layout import alignment_of, size_of

TRIPLE = "llvm.target_triple"
"""The module attribute of IR that has one CPU's ABI built in."""

ARGUMENT_MEMORY = "ext.argument_memory"
"""On a declaration: besides input and output, the function touches only memory that its pointer
arguments reach. It keeps no pointer and never calls back."""

SINGLE_THREADED = "ext.single_threaded"
"""On a function: no other thread sees its memory, so a pass may store a value where it is."""
MUST_PROGRESS = "ext.must_progress"
"""On a function: each of its loops that has no effects comes to an end."""
NO_BUILTINS = "ext.no_builtins"
"""On a function: its loops do not become calls of the C library, of which it may be a part."""
CALLS_SETJMP = "ext.calls_setjmp"
"""On a function: one of its calls may return twice."""

KEEPS_SIGNATURE = "ext.keeps_signature"
"""On a function: it makes a `musttail` call, whose arguments need the room of its parameters."""
NO_TAIL_CALLS = "ext.no_tail_calls"
"""On a function: its author wants its frame to stay during each call that is not `musttail`."""
NO_JUMP_TABLES = "ext.no_jump_tables"
"""On a function: its switches must not become tables, of code or of values."""

BUILTIN = "ext.builtin"
"""On a call: it reaches the C library's function of that name, in the default rounding mode."""

STRING_BUILTINS = ("bcmp", "memcmp", "strchr", "strcmp", "strcpy", "strlen", "strncmp")
"""The functions outside `math.h` whose calls get that mark."""

WITHOUT_CALL = "ext.without_call"
"""On `ext.memcpy` or `ext.memclear`: however long it is, it must not become a call."""

C_RESULT = "ext.c_result"
"""On a function or a call: its struct comes back as C's would. `ext-return-structs` sees to it."""

AVX_CALLS = "ext.avx_calls"
"""On a function: it passes 32 bytes in a register to or from another compiler's code."""

USED = "ext.used"
"""On a symbol: it must stay, even if nothing in the module names it."""

READS_ONLY = "ext.reads_only"
"""With `ARGUMENT_MEMORY`: the function does not write to that memory."""

NOALIAS = "llvm.noalias"
"""On a parameter: what the function changes through it, it reaches through no other pointer."""

LOCAL_LINKAGES = ("internal", "private")
_TAIL_KIND = "TailCallKind"


class Extension(StrEnum):
    SIGN = "signext"
    ZERO = "zeroext"


@dataclass(frozen=True)
class Passing:
    """What the ABI needs to know about a parameter or a result, beyond its type."""

    extension: Extension | None = None
    byval: int | None = None
    """The value points to this many bytes; the callee gets a copy among the stack arguments."""
    sret: int | None = None
    """The value points to this many bytes, which take the function's result."""
    alignment: int = 1
    """Of the bytes of `byval` or `sret`, or of the `parts` together."""
    parts: int = 1
    """The value is the first of this many that were one `i128` or array, which an ABI may want
    wholly in registers or wholly on the stack."""
    is_long_double: bool = False
    """The integer, or its two parts, hold the bits of C's `long double`."""
    is_restricted: bool = field(default=False, compare=False)
    """C's `restrict`, on a function's parameter. It is a promise, and no part of the ABI."""

    @staticmethod
    def decode(attributes: DictionaryAttr) -> "Passing":
        found = attributes.data
        extension = next((kind for kind in Extension if f"llvm.{kind}" in found), None)
        byval, sret = found.get("llvm.byval"), found.get("llvm.sret")
        if (pointee := byval or sret) is None:
            alignment, parts = _number(found, "llvm.alignstack", 1), _number(found, "ext.parts", 1)
            is_long_double, is_restricted = "ext.long_double" in found, NOALIAS in found
            return Passing(extension, None, None, alignment, parts, is_long_double, is_restricted)
        alignment = _number(found, "llvm.align", alignment_of(pointee))
        size = size_of(pointee)
        return Passing(extension, size if byval else None, size if sret else None, alignment)

    def encode(self) -> DictionaryAttr:
        found: dict[str, Attribute] = {}
        if self.extension is not None:
            found[f"llvm.{self.extension}"] = UnitAttr()
        for name, size in (("llvm.byval", self.byval), ("llvm.sret", self.sret)):
            if size is not None:
                found[name] = llvm.LLVMArrayType(size, i8)
                found["llvm.align"] = IntegerAttr(self.alignment, 64)
        if self.alignment != 1 and "llvm.align" not in found:
            found["llvm.alignstack"] = IntegerAttr(self.alignment, 64)
        if self.parts != 1:
            found["ext.parts"] = IntegerAttr(self.parts, 64)
        if self.is_long_double:
            found["ext.long_double"] = UnitAttr()
        if self.is_restricted:
            found[NOALIAS] = UnitAttr()
        return DictionaryAttr(found)


def _number(attributes: Mapping[str, Attribute], name: str, default: int) -> int:
    found = attributes.get(name)
    return found.value.data if isinstance(found, IntegerAttr) else default


PLAIN = Passing()
LONG_DOUBLE = Passing(is_long_double=True)


def _slot(op: Operation, name: str) -> tuple[dict[str, Attribute], str]:
    return (op.properties, name) if type(op) is llvm.FuncOp else (op.attributes, f"ext.{name}")


def _get(op: Operation, name: str, count: int) -> list[Passing]:
    store, key = _slot(op, name)
    found = cast("ArrayAttr[DictionaryAttr] | None", store.get(key))
    if found is None:
        return [PLAIN] * count
    known = [Passing.decode(each) if each.data else PLAIN for each in found.data]
    return (known + [PLAIN] * count)[:count]


def _set(op: Operation, name: str, passings: Sequence[Passing]) -> None:
    store, key = _slot(op, name)
    if passings.count(PLAIN) == len(passings) and not any(x.is_restricted for x in passings):
        store.pop(key, None)
    else:
        store[key] = ArrayAttr([passing.encode() for passing in passings])


def argument_passing(op: Operation) -> list[Passing]:
    """One for each parameter of an `llvm.func`, or each argument of a call or an invoke."""
    if type(op) is llvm.FuncOp:
        return _get(op, "arg_attrs", len(op.function_type.inputs.data))
    operands = op.call_operands if type(op) is InvokeOp else operands_of(op)
    return _get(op, "arg_attrs", len(operands) - ("callee" not in op.properties))


def result_passing(op: Operation) -> Passing:
    return _get(op, "res_attrs", 1)[0]


def set_passing(op: Operation, arguments: Sequence[Passing], result: Passing = PLAIN) -> None:
    _set(op, "arg_attrs", arguments)
    _set(op, "res_attrs", [result])


def set_tail_kind(call: Operation, kind: llvm.TailCallKind) -> None:
    call.properties[_TAIL_KIND] = llvm.TailCallKindAttr(kind)


def copy_tail_kind(old: Operation, new: Operation) -> None:
    """For a call that takes another's place."""
    if (kind := _tail_kind(old)) is not None:
        set_tail_kind(new, kind)


def _tail_kind(call: Operation) -> llvm.TailCallKind | None:
    kind = call.properties.get(_TAIL_KIND)
    return kind.data if type(kind) is llvm.TailCallKindAttr else None


def is_must_tail(call: Operation) -> bool:
    return _tail_kind(call) is llvm.TailCallKind.MUST_TAIL


def is_no_tail_call(call: Operation) -> bool:
    return _tail_kind(call) is llvm.TailCallKind.NOTAIL


def linkage_of(op: llvm.FuncOp | llvm.GlobalOp) -> str:
    """Such as `internal`. xDSL's accessor takes five times as long."""
    return cast(llvm.LinkageAttr, op.properties["linkage"]).linkage.data


def is_local(op: llvm.FuncOp | llvm.GlobalOp) -> bool:
    """Whether no other module can name this symbol."""
    return linkage_of(op) in LOCAL_LINKAGES


def is_weak(op: llvm.FuncOp | llvm.GlobalOp) -> bool:
    """Whether the linker may take another definition, or none: its contents prove nothing."""
    return not is_local(op) and linkage_of(op) != "external"


def has_flag(op: Operation, name: str) -> bool:
    """Whether a function has `no_inline`, say. xDSL's parser moves such properties."""
    return name in op.properties or name in op.attributes
