"""xDSL's `printf`, by the C library's."""

from xdsl.dialects import llvm, printf
from xdsl.dialects.builtin import AnyFloat, IntegerType, Signedness, f64, i32, i64
from xdsl.ir import SSAValue

from ...diagnostics import Error
from ...dialects.ext import build
from ...dialects.ext.expressions import Expression
from .lowering import Lowering, LowerOp, Values

_PRINTF = llvm.LLVMFunctionType([build.PTR], i32, is_variadic=True)


def _converted(lowering: Lowering, value: SSAValue) -> tuple[str, SSAValue]:
    """A value's conversion in a format, and the argument for that."""
    emit, low = lowering.emit, lowering[value]
    if isinstance(low.type, AnyFloat):
        return "%f", Expression(emit, low).resize(f64).value
    if not isinstance(low.type, IntegerType) or low.type.width.data > 64:
        raise Error(f"'{lowering.op.name}' cannot print a value of the type {value.type}")
    is_unsigned = isinstance(value.type, IntegerType) and (
        value.type.signedness.data is Signedness.UNSIGNED or value.type.width.data == 1
    )
    return "%lu" if is_unsigned else "%ld", emit.resize(low, i64, signed=not is_unsigned)


def _print(lowering: Lowering, template: str, values: Values) -> None:
    format_, *texts = template.replace("%", "%%").replace("\0", "").split("{}")
    arguments: list[SSAValue] = []
    for value, text in zip(values, texts, strict=True):
        conversion, argument = _converted(lowering, value)
        format_ += conversion + text
        arguments.append(argument)
    library = lowering.unit.library
    name = library.string(format_.encode(errors="surrogateescape") + b"\0")
    address = lowering.emit(build.address_of(name))
    lowering.emit.insert(library.call("printf", [address, *arguments], i32, _PRINTF))


class LowerPrintFormat(LowerOp):
    """Calls `printf`. A float has six decimals, as after xDSL's `printf-to-llvm`."""

    roots = (printf.PrintFormatOp, printf.PrintIntOp)

    def lower(self, op: printf.PrintFormatOp | printf.PrintIntOp, lowering: Lowering) -> Values:
        template = op.format_str.data if isinstance(op, printf.PrintFormatOp) else "{}"
        _print(lowering, template, op.operands)
        return ()


class LowerPrintCharacter(LowerOp):
    """Calls `putchar`."""

    roots = (printf.PrintCharOp,)

    def lower(self, op: printf.PrintCharOp, lowering: Lowering) -> Values:
        lowering.call("putchar", [lowering.emit.resize(lowering[op.char], i32)], i32)
        return ()


PATTERNS = (LowerPrintFormat, LowerPrintCharacter)
