"""`llvm.emit_c_interface`: `_mlir_ciface_NAME` passes each `memref` as a pointer to a descriptor.

A `memref` result, or several results, come back through a first pointer.
"""

from collections.abc import Sequence

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import MemRefType, i64
from xdsl.ir import Attribute, Block, Region, SSAValue

from ...diagnostics import Error
from ...dialects.ext import abi, build, layout
from . import passing
from .buffers import Buffer
from .calling import Signature, packed
from .casts import lowered, pack, unpack
from .elements import as_passed, from_passed, load_element, storage_type, store_element
from .geometry import is_ranked
from .lowering import Unit, Values
from .types import MEMREFS, lower_type


def declare_interface(old: func.FuncOp, unit: Unit) -> llvm.FuncOp:
    name = f"_mlir_ciface_{old.sym_name.data}"
    if name in unit.symbols:
        raise Error(f"'llvm.emit_c_interface' needs the name '{name}', which is taken")
    inputs, results = old.function_type.inputs.data, old.function_type.outputs.data
    leading = [build.PTR] if _is_indirect(results) else []
    output = storage_type(results[0]) if results and not leading else build.VOID
    types = [build.PTR if isinstance(each, MEMREFS) else storage_type(each) for each in inputs]
    type_ = llvm.LLVMFunctionType([*leading, *types], output)
    interface = build.function(name, type_, "external", Region())
    is_outgoing = old not in unit.definitions
    arguments = passing.of_values("arg_attrs", inputs, is_outgoing, old)
    returned = passing.of_values("res_attrs", results, not is_outgoing, old)
    result = abi.PLAIN if output == build.VOID else returned[0]
    abi.set_passing(interface, [abi.PLAIN] * len(leading) + arguments, result)
    return interface


def start_body(function: llvm.FuncOp) -> build.Emitter:
    function.body.add_block(entry := Block(arg_types=function.function_type.inputs))
    return build.Emitter(entry, location=function.location)


def define_interface(interface: llvm.FuncOp, callee: Signature) -> None:
    """For C to call."""
    emit = start_body(interface)
    parameters = emit.block.args
    given = zip(callee.inputs, parameters[len(parameters) - len(callee.inputs) :], strict=True)
    arguments = [
        _read(emit, type_, value) if isinstance(type_, MEMREFS) else from_passed(emit, value, type_)
        for type_, value in given
    ]
    values = callee.call(emit, arguments)
    if _is_indirect(callee.results):
        offsets = layout.struct_layout(_struct_of(callee.results)).offsets
        for value, type_, offset in zip(values, callee.results, offsets, strict=True):
            _write(emit, type_, value, emit.offset(parameters[0], offset))
        values = []
    elif values:
        values = [as_passed(emit, values[0], callee.results[0])]
    emit.insert(build.ret(*packed(emit, interface.function_type.output, values)))


def call_interface(function: llvm.FuncOp, signature: Signature, interface: llvm.FuncOp) -> None:
    """Give a declared function a body, which calls C."""
    emit, results = start_body(function), signature.results
    one, struct = emit.constant(1, i64), _struct_of(results)
    arguments = [emit(build.alloca(struct, one))] if _is_indirect(results) else []
    given = signature.receive(emit, emit.block.args)
    for type_, value in zip(signature.inputs, given, strict=True):
        if isinstance(type_, MEMREFS):
            arguments.append(emit(build.alloca(lower_type(type_), one)))
            _write(emit, type_, value, arguments[-1])
        else:
            arguments.append(as_passed(emit, value, type_))
    output = interface.function_type.output
    call = emit.insert(build.call(interface.sym_name.data, arguments, output))
    abi.set_passing(call, abi.argument_passing(interface), abi.result_passing(interface))
    values: Values = call.results
    if _is_indirect(results):
        places = zip(results, layout.struct_layout(struct).offsets, strict=True)
        values = [_read(emit, type_, emit.offset(arguments[0], at)) for type_, at in places]
    elif values:
        values = [from_passed(emit, values[0], results[0])]
    signature.give_back(emit, values)


def _is_indirect(results: Sequence[Attribute]) -> bool:
    return len(results) > 1 or any(type(lower_type(r)) is llvm.LLVMStructType for r in results)


def _struct_of(results: Sequence[Attribute]) -> llvm.LLVMStructType:
    return llvm.LLVMStructType.from_type_list([*map(storage_type, results)])


def _read(emit: build.Emitter, type_: Attribute, address: SSAValue) -> SSAValue:
    if is_ranked(type_):
        return pack(emit, Buffer.read(emit, type_, address))
    return load_element(emit, address, type_)


def _write(emit: build.Emitter, type_: Attribute, value: SSAValue, address: SSAValue) -> None:
    if isinstance(value.type, MemRefType):
        unpack(emit, value).write(emit, address)
    else:
        store_element(emit, lowered(emit, value), address, type_)
