"""`func` under the C calling convention. Several results come back as one struct."""

from collections.abc import Sequence

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import StringAttr, UnitAttr, i32
from xdsl.ir import Attribute, Operation, Region

from ...dialects.ext import abi, build
from ..ext.legalize.parts import C_RESULT
from . import passing
from .attributes import C_INTERFACE, is_kept
from .lowering import Lowering, Unit, Values, lower_type, lowers

_CONSUMED = (C_INTERFACE, "llvm.linkage", "linkage", "CConv", "ext.arg_attrs", "ext.res_attrs")


def output_type(name: str, results: Sequence[Attribute]) -> Attribute:
    """A `main` without results gives the exit status 0."""
    types = [lower_type(each) for each in results]
    if len(types) > 1:
        return llvm.LLVMStructType.from_type_list(types)
    return types[0] if types else i32 if name == "main" else build.VOID


def _linkage(op: func.FuncOp) -> str:
    if C_INTERFACE in op.attributes and op.is_declaration:
        return "internal"  # It gets a body, which calls the C interface.
    stated = op.attributes.get("llvm.linkage", op.attributes.get("linkage"))
    if isinstance(stated, llvm.LinkageAttr):
        return stated.linkage.data
    is_public = op.sym_visibility in (None, StringAttr("public"))
    return "external" if is_public or op.is_declaration else "internal"


def _set_passing(
    new: Operation,
    arguments: Sequence[abi.Passing],
    results: Sequence[Attribute],
    function: Operation | None,
    call: Operation | None = None,
) -> None:
    """`new` is what `call`, or else `function`, has become."""
    passings = passing.of_values("res_attrs", results, call is None, call, function)
    abi.set_passing(new, arguments, passings[0] if len(passings) == 1 else abi.PLAIN)
    is_ours = isinstance(function, func.FuncOp) and _linkage(function) in ("internal", "private")
    if len(results) > 1 and not is_ours:
        new.attributes[C_RESULT] = UnitAttr()


def _declare(op: func.FuncOp) -> llvm.FuncOp:
    name, inputs, results = op.sym_name.data, op.function_type.inputs, op.function_type.outputs
    type_ = llvm.LLVMFunctionType([*map(lower_type, inputs)], output_type(name, results.data))
    new = build.function(name, type_, _linkage(op), Region())
    arguments = passing.of_values("arg_attrs", inputs.data, False, op)
    _set_passing(new, arguments, results.data, op)
    for key, value in op.attributes.items():
        if is_kept(op.name, key) and key not in _CONSUMED:
            is_property = key in new.get_irdl_definition().properties
            (new.properties if is_property else new.attributes)[key] = value
    return new


def lower_function(op: func.FuncOp | llvm.FuncOp, unit: Unit) -> list[Operation]:
    new = op.clone_without_regions() if isinstance(op, llvm.FuncOp) else _declare(op)
    if op.body.blocks:
        lowering = Lowering(new.body, unit)
        lowering.output = new.function_type.output
        lowering.region(op.body)
    if isinstance(op, func.FuncOp) and C_INTERFACE in op.attributes:
        from .c_interface import c_interface

        return [new, c_interface(op, new, unit)]
    return [new]


def packed(emit: build.Emitter, type_: Attribute, values: Values) -> Values:
    """What a function whose output is `type_` returns for these results."""
    if len(values) > 1:
        result = emit(build.undef(type_))
        for position, value in enumerate(values):
            result = emit(build.insert(result, value, [position]))
        return [result]
    return values if values or type_ == build.VOID else [emit.constant(0, type_)]


def call_function(
    lowering: Lowering,
    name: str,
    type_: tuple[Sequence[Attribute], Sequence[Attribute]],
    arguments: Values,
    site: Operation,
) -> Values:
    """Call a `func.func` with these inputs and results. `site` may have attributes for them."""
    emit, (inputs, results), callee = lowering.emit, type_, lowering.unit.symbols.get(name)
    call = emit.insert(build.call(name, arguments, output_type(name, results)))
    passings = passing.of_values("arg_attrs", inputs, True, site, callee)
    _set_passing(call, passings, results, callee, site)
    if len(results) > 1:
        return [emit(build.extract(call.results[0], [at])) for at in range(len(results))]
    return call.results[: len(results)]


@lowers(func.ReturnOp)
def _return(lowering: Lowering, op: func.ReturnOp) -> Values:
    values = packed(lowering.emit, lowering.output, lowering.all(op.operands))
    lowering.emit.insert(build.ret(*values))
    return ()


@lowers(func.CallOp)
def _call(lowering: Lowering, op: func.CallOp) -> Values:
    name, type_ = op.callee.root_reference.data, (op.operand_types, op.result_types)
    return call_function(lowering, name, type_, lowering.all(op.arguments), op)
