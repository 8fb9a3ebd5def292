"""`long double`, as the integer that holds its bits: `i80` on x86-64, and else `i128`.

Signs and order are worked out on the bits. Arithmetic and conversions are calls to the compiler's
support library, or on x86-64 stand for x87 instructions. Only a `Passing` tells a back end that
such an integer is a `long double`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, f32, f64, i1
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects.ext import abi, build
from . import operators
from .body import Body

_I128 = build.integer_type(128)
_ARITHMETIC = {"fadd": "add", "fsub": "sub", "fmul": "mul", "fdiv": "div"}
_ORDERS = {"eq": "eq", "ne": "ne", "lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge"}


@dataclass(frozen=True)
class Format:
    """Where the classes of a float's magnitudes begin, as unsigned integers."""

    normal: int
    infinity: int
    quiet_nan: int


BFLOAT = Format(1 << 7, 0xFF << 7, 0x1FF << 6)
FORMATS = {
    16: Format(1 << 10, 0x1F << 10, 0x3F << 9),
    32: Format(1 << 23, 0xFF << 23, 0x1FF << 22),
    64: Format(1 << 52, 0x7FF << 52, 0xFFF << 51),
    80: Format(1 << 64, 0xFFFF << 63, 0x1FFFF << 62),
    128: Format(1 << 112, 0x7FFF << 112, 0xFFFF << 111),
}
"""By width."""


def mode(type_: Attribute) -> str:
    """What the support library's names call a float type."""
    return {32: "sf", 64: "df", 80: "xf", 128: "tf"}[operators.bit_width(type_)]


def call(body: Body, name: str, arguments: Sequence[SSAValue], output: Attribute) -> SSAValue:
    """Of a library function, all of whose wide integers are `long double`s."""

    def passing(type_: Attribute) -> abi.Passing:
        is_wide = type(type_) is IntegerType and type_.width.data > 64
        return abi.LONG_DOUBLE if is_wide else body.library_passing(type_)

    passings = [passing(each.type) for each in arguments]
    return body.library_call(name, arguments, output, passings, passing(output))


def _sign_bit(value: SSAValue) -> int:
    return 1 << (operators.bit_width(value.type) - 1)


def negate(body: Body, value: SSAValue) -> SSAValue:
    return body.emit.binary(llvm.XOrOp, value, _sign_bit(value))


def magnitude(body: Body, value: SSAValue) -> SSAValue:
    return body.emit.binary(llvm.AndOp, value, _sign_bit(value) - 1)


def copy_sign(body: Body, value: SSAValue, signed: SSAValue) -> SSAValue:
    sign = body.emit.binary(llvm.AndOp, signed, _sign_bit(signed))
    return body.emit.binary(llvm.OrOp, magnitude(body, value), sign)


def binary(body: Body, opcode: str, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
    if opcode not in (*_ARITHMETIC, "frem"):
        raise Error(f"'{opcode}' needs an integer, not a long double")
    name = "fmodl" if opcode == "frem" else f"__{_ARITHMETIC[opcode]}{mode(lhs.type)}3"
    return call(body, name, [lhs, rhs], lhs.type)


def compare(body: Body, predicate: str, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
    """Numbers are in the order of their magnitudes' bits, negated for the negative ones."""
    emit = body.emit
    if predicate in ("true", "false"):
        return emit.constant(predicate == "true", i1)
    infinity = FORMATS[operators.bit_width(lhs.type)].infinity
    keys: list[SSAValue] = []
    nans: list[SSAValue] = []
    for value in (lhs, rhs):
        size = magnitude(body, value)
        negated = emit.binary(llvm.SubOp, emit.constant(0, size.type), size)
        keys.append(emit.select(emit.compare("slt", value, 0), negated, size))
        nans.append(emit.compare("ugt", size, infinity))
    unordered = emit.binary(llvm.OrOp, *nans)
    if predicate in ("ord", "uno"):
        return emit.binary(llvm.XOrOp, unordered, predicate == "ord")
    if predicate[:1] not in ("o", "u") or predicate[1:] not in _ORDERS:
        raise Error(f"'fcmp' has no predicate '{predicate}'")
    holds = emit.compare(_ORDERS[predicate[1:]], *keys)
    return emit.select(unordered, emit.constant(predicate[0] == "u", i1), holds)


def convert(body: Body, opcode: str, value: SSAValue, type_: Attribute, to_it: bool) -> SSAValue:
    """A cast to `long double`, or from it. Integers go by way of 128 bits."""
    emit, other = body.emit, value.type if to_it else type_
    if opcode == ("fpext" if to_it else "fptrunc") and other in (f32, f64):
        if not to_it:
            return call(body, f"__trunc{mode(value.type)}{mode(type_)}2", [value], type_)
        double = value if other == f64 else operators.cast(emit, opcode, value, f64)
        return call(body, f"__extenddf{mode(type_)}2", [double], type_)
    is_signed = "si" in opcode
    fits = type(other) is IntegerType and operators.bit_width(other) <= 128
    if not fits or opcode not in (("sitofp", "uitofp") if to_it else ("fptosi", "fptoui")):
        raise Error(f"'{opcode}' between long double and {other} is not supported")
    if to_it:
        name = f"__float{'' if is_signed else 'un'}ti{mode(type_)}"
        wide = emit.resize(value, _I128, is_signed)
        return body.library_call(name, [wide], type_, result=abi.LONG_DOUBLE)
    name = f"__fix{'' if is_signed else 'uns'}{mode(value.type)}ti"
    return emit.resize(body.library_call(name, [value], _I128, [abi.LONG_DOUBLE]), type_)
