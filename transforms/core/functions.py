"""`func` under the C calling convention. Several results come back as one struct."""

from collections.abc import Sequence

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import IntegerType, Signedness, i32
from xdsl.ir import Attribute, Region

from ...dialects.ext import abi, build
from ..ext.library import Library
from .lowering import Lowering, Values, lower_type, lowers


def _output(name: str, results: Sequence[Attribute]) -> Attribute:
    """A `main` without results gives the exit status 0."""
    types = [lower_type(each) for each in results]
    if len(types) > 1:
        return llvm.LLVMStructType.from_type_list(types)
    return types[0] if types else i32 if name == "main" else build.VOID


def _passing(type_: Attribute, is_outgoing: bool) -> abi.Passing:
    """As C passes `bool` and `int`. A signless `i8` or `i16` goes out as a signed one, and
    nothing is assumed of one that comes in."""
    if not isinstance(type_, IntegerType) or (width := type_.width.data) > 32:
        return abi.PLAIN
    if width not in (1, 32) and not is_outgoing:
        return abi.PLAIN
    is_unsigned = width == 1 or (width < 32 and type_.signedness.data is Signedness.UNSIGNED)
    return abi.Passing(abi.Extension.ZERO if is_unsigned else abi.Extension.SIGN)


def _result_passing(results: Sequence[Attribute], is_outgoing: bool) -> abi.Passing:
    return _passing(results[0], is_outgoing) if len(results) == 1 else abi.PLAIN


def lower_function(op: func.FuncOp | llvm.FuncOp, library: Library) -> llvm.FuncOp:
    if isinstance(op, llvm.FuncOp):
        new = op.clone_without_regions()
    else:
        name, (inputs, results) = (
            op.sym_name.data,
            (op.function_type.inputs, op.function_type.outputs),
        )
        type_ = llvm.LLVMFunctionType([*map(lower_type, inputs)], _output(name, results.data))
        is_public = op.sym_visibility is None or op.sym_visibility.data == "public"
        linkage = "external" if is_public or not op.body.blocks else "internal"
        new = build.function(name, type_, linkage, Region())
        passings = [_passing(each, is_outgoing=False) for each in inputs]
        abi.set_passing(new, passings, _result_passing(results.data, is_outgoing=True))
    if op.body.blocks:
        lowering = Lowering(new.body, library)
        lowering.output = new.function_type.output
        lowering.region(op.body)
    return new


@lowers(func.ReturnOp)
def _return(lowering: Lowering, op: func.ReturnOp) -> Values:
    emit, values = lowering.emit, lowering.all(op.operands)
    if len(values) > 1:
        result = emit(build.undef(lowering.output))
        for position, value in enumerate(values):
            result = emit(build.insert(result, value, [position]))
        values = [result]
    elif not values and lowering.output != build.VOID:
        values = [emit.constant(0, lowering.output)]
    emit.insert(build.ret(*values))
    return ()


@lowers(func.CallOp)
def _call(lowering: Lowering, op: func.CallOp) -> Values:
    emit, name, results = lowering.emit, op.callee.root_reference.data, op.result_types
    call = emit.insert(build.call(name, lowering.all(op.arguments), _output(name, results)))
    passings = [_passing(each.type, is_outgoing=True) for each in op.arguments]
    abi.set_passing(call, passings, _result_passing(results, is_outgoing=False))
    if len(results) > 1:
        return [emit(build.extract(call.results[0], [at])) for at in range(len(results))]
    return call.results[: len(results)]
