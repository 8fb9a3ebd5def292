"""LLVM's intrinsics in MLIR's `llvm` dialect. The rules that expand them are the `.ll` reader's."""

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, StringAttr, i32
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...dialects.core.llvm import INTRINSIC_OPS
from ...dialects.ext import abi, build
from ...dialects.ext.expressions import Expression
from ...dialects.ext.fast_math import flags_on
from ...dialects.ext.lanes import has_float_lanes, has_integer_lanes, is_vector, lane_count
from ...dialects.ext.march import contraction_of
from .lowering import Lowering, LowerOp, Values
from .memory import frame_slot

_LLVM_NAMES = {"vastart": "va_start", "vaend": "va_end", "vacopy": "va_copy"}
_IMMEDIATES = {
    **dict.fromkeys(("ctlz", "cttz"), "is_zero_poison"),
    **dict.fromkeys(("memcpy", "memmove", "memset"), "isVolatile"),
    **dict.fromkeys(("memcpy.inline", "memset.inline"), "len isVolatile"),
    **dict.fromkeys(("vector.insert", "vector.extract"), "pos"),
    "abs": "is_int_min_poison",
    "is.fpclass": "bit",
    "ubsantrap": "failureKind",
    "matrix.transpose": "rows columns",
    "matrix.multiply": "lhs_rows lhs_columns rhs_columns",
}
"""The last arguments, where MLIR has them as attributes."""
_PLACES_OF_ALIGNMENT = {
    "masked.load": 1,
    "masked.gather": 1,
    "masked.store": 2,
    "masked.scatter": 2,
}
_TO_NEAREST = 1


class _Site:
    """An `intrinsics.Site`."""

    def __init__(self, lowering: Lowering) -> None:
        self.lowering = lowering
        self.emit: build.Emitter = lowering.emit
        function = lowering.op.parent_op()
        assert isinstance(function, llvm.FuncOp)
        self.function = function
        triple = lowering.unit.module.attributes.get(abi.TRIPLE)
        self.cpu = triple.data.partition("-")[0] if isinstance(triple, StringAttr) else ""
        self.contracts = contraction_of(function) == "on"

    def temporary(self, type_: Attribute) -> SSAValue:
        return frame_slot(self.lowering, type_)

    def library_call(self, name: str, arguments: Sequence[SSAValue], output: Attribute) -> SSAValue:
        call = self.emit.insert(self.lowering.unit.library.call(name, arguments, output))
        signed = abi.Passing(abi.Extension.SIGN)
        abi.set_passing(call, [signed if each.type == i32 else abi.PLAIN for each in arguments])
        return call.results[0] if call.results else self.emit.constant(0, i32)


def _arguments(op: Operation, name: str, lowering: Lowering) -> list[SSAValue]:
    arguments = lowering.all(op.operands)

    def immediate(key: str) -> list[SSAValue]:
        found = op.get_attr_or_prop(key)
        return [lowering.index(found.value.data)] if isinstance(found, IntegerAttr) else []

    for key in _IMMEDIATES.get(name, "").split():
        arguments += immediate(key)
    if (place := _PLACES_OF_ALIGNMENT.get(name)) is not None:
        arguments[place:place] = immediate("alignment")
    return arguments


def _power(lowering: Lowering, arguments: Values) -> SSAValue:
    """Not the call that C's `__builtin_powi` makes, since the JIT has no library with it."""
    from .mathematics import float_power

    emit, types = lowering.emit, [each.type for each in arguments]
    if len(types) != 2 or not has_float_lanes(types[0]) or not has_integer_lanes(types[1]):
        raise Error("these are not the arguments that 'llvm.powi' takes")
    base, exponent = arguments
    if is_vector(base.type) and not is_vector(exponent.type):
        exponent = emit.splat(exponent, lane_count(base.type))
    return float_power(lowering, Expression(emit, base), Expression(emit, exponent)).value


class LowerIntrinsic(LowerOp):
    """Expands an intrinsic as the `.ll` reader would."""

    roots = INTRINSIC_OPS

    def lower(self, op: Operation, lowering: Lowering) -> Values:
        from ...frontends.ll import intrinsics
        from ...frontends.ll.checks import base_name, is_dropped_intrinsic

        spelt = op.intrin.data if isinstance(op, llvm.CallIntrinsicOp) else op.name
        name = base_name(spelt).removeprefix("intr.")
        name = _LLVM_NAMES.get(name, name)
        if is_dropped_intrinsic(name) and not op.results:
            return ()
        arguments, output = _arguments(op, name, lowering), (*op.result_types, build.VOID)[0]
        if name == "powi":
            return [_power(lowering, arguments)]
        if name == "experimental.constrained.fptrunc" and len(arguments) == 1:
            if op.attributes.get("roundingmode") != IntegerAttr(_TO_NEAREST, 64):
                raise Error("only rounding to the nearest is supported")
            return [lowering.emit(build.unary(llvm.FPTruncOp, arguments[0], output))]
        intrinsics.check_supported(f"llvm.{name}")
        flags = [each.value for each in flags_on(op)]
        result = intrinsics.expand(_Site(lowering), f"llvm.{name}", arguments, output, flags=flags)
        return () if result is None else [result]
