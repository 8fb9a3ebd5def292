"""`llvm.emit_c_interface`: `_mlir_ciface_NAME` passes each `memref` as a pointer to a descriptor.

A descriptor is a struct of words: the allocated pointer, the aligned pointer, the offset, the sizes
and the strides. A `memref` result, or several results, come back through a first pointer.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import MemRefType, i64
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.utils.hints import isa

from ...diagnostics import Error
from ...dialects.ext import abi, build, layout
from . import passing
from .calling import call_function, packed
from .lowering import Unit
from .types import lower_type, strides_of

_ALIGNED, _OFFSET = layout.POINTER_SIZE, 2 * layout.POINTER_SIZE


@dataclass(frozen=True)
class _Buffer:
    """The two pointers of a descriptor, the second as an integer."""

    allocated: SSAValue
    aligned: SSAValue


def c_interface(old: func.FuncOp, new: llvm.FuncOp, unit: Unit) -> llvm.FuncOp:
    """A wrapper around a definition. For a declaration, `new` becomes the wrapper."""
    name = f"_mlir_ciface_{old.sym_name.data}"
    if name in unit.symbols:
        raise Error(f"'llvm.emit_c_interface' needs the name '{name}', which is taken")
    inputs, results = old.function_type.inputs.data, old.function_type.outputs.data
    leading = [build.PTR] if _is_indirect(results) else []
    output = lower_type(results[0]) if results and not leading else build.VOID
    type_ = llvm.LLVMFunctionType([*leading, *map(lower_type, inputs)], output)
    interface = build.function(name, type_, "external", Region())
    arguments = passing.of_values("arg_attrs", inputs, old.is_declaration, old)
    returned = passing.of_values("res_attrs", results, not old.is_declaration, old)
    result = abi.PLAIN if output == build.VOID else returned[0]
    abi.set_passing(interface, [abi.PLAIN] * len(leading) + arguments, result)
    wrapper = new if old.is_declaration else interface
    wrapper.body.add_block(entry := Block(arg_types=wrapper.function_type.inputs))
    emit, parameters = build.Emitter(entry, location=old.location), entry.args
    if old.is_declaration:
        values = _call_interface(emit, old, interface, parameters)
    else:
        values = _call_definition(emit, unit, old, parameters)
    emit.insert(build.ret(*packed(emit, wrapper.function_type.output, values)))
    return interface


def _call_definition(
    emit: build.Emitter, unit: Unit, old: func.FuncOp, parameters: Sequence[SSAValue]
) -> Sequence[SSAValue]:
    inputs, results = old.function_type.inputs.data, old.function_type.outputs.data
    given = list(zip(inputs, parameters[len(parameters) - len(inputs) :], strict=True))
    arguments = [
        _read(emit, type_, value) if isinstance(type_, MemRefType) else value
        for type_, value in given
    ]
    # These are read before a result is written, which may be over one of them.
    descriptors = [value for type_, value in given if isinstance(type_, MemRefType)]
    returns_array = any(isinstance(type_, MemRefType) for type_ in results)
    buffers = [_buffer_of(emit, each) for each in descriptors] if returns_array else []
    values = call_function(emit, unit, old.sym_name.data, (inputs, results), arguments, old)
    if not _is_indirect(results):
        return values
    offsets = layout.struct_layout(_struct_of(results)).offsets
    for type_, value, offset in zip(results, values, offsets, strict=True):
        if isa(type_, MemRefType) and type_.get_offset() is None:
            raise Error(f"'llvm.emit_c_interface' needs a static offset in the result {type_}")
        _write(emit, type_, value, emit.offset(parameters[0], offset), buffers)
    return ()


def _call_interface(
    emit: build.Emitter, old: func.FuncOp, interface: llvm.FuncOp, parameters: Sequence[SSAValue]
) -> Sequence[SSAValue]:
    inputs, results = old.function_type.inputs.data, old.function_type.outputs.data
    one, struct = emit.constant(1, i64), _struct_of(results)
    arguments = [emit(build.alloca(struct, one))] if _is_indirect(results) else []
    for type_, value in zip(inputs, parameters, strict=True):
        if isa(type_, MemRefType):
            arguments.append(emit(build.alloca(_in_memory(type_), one)))
            _write(emit, type_, value, arguments[-1])
        else:
            arguments.append(value)
    output = interface.function_type.output
    call = emit.insert(build.call(interface.sym_name.data, arguments, output))
    abi.set_passing(call, abi.argument_passing(interface), abi.result_passing(interface))
    if not _is_indirect(results):
        return call.results
    places = zip(results, layout.struct_layout(struct).offsets, strict=True)
    return [_read(emit, type_, emit.offset(arguments[0], offset)) for type_, offset in places]


def _is_indirect(results: Sequence[Attribute]) -> bool:
    return len(results) > 1 or any(isa(each, MemRefType | llvm.LLVMStructType) for each in results)


def _in_memory(type_: Attribute) -> Attribute:
    if isa(type_, MemRefType):
        return llvm.LLVMArrayType(3 + 2 * type_.get_num_dims(), i64)
    return lower_type(type_)


def _struct_of(results: Sequence[Attribute]) -> llvm.LLVMStructType:
    return llvm.LLVMStructType.from_type_list([*map(_in_memory, results)])


def _read(emit: build.Emitter, type_: Attribute, address: SSAValue) -> SSAValue:
    if not isa(type_, MemRefType):
        return emit(build.load(address, lower_type(type_)))
    aligned = emit(build.load(emit.offset(address, _ALIGNED), build.PTR))
    if (known := type_.get_offset()) is None:
        offset = emit(build.load(emit.offset(address, _OFFSET), i64))
    else:
        offset = emit.constant(known, i64)
    return emit(build.gep(aligned, lower_type(type_.element_type), [offset]))


def _buffer_of(emit: build.Emitter, descriptor: SSAValue) -> _Buffer:
    allocated = emit(build.load(descriptor, build.PTR))
    return _Buffer(allocated, emit(build.load(emit.offset(descriptor, _ALIGNED), i64)))


def _write(
    emit: build.Emitter,
    type_: Attribute,
    value: SSAValue,
    address: SSAValue,
    buffers: Sequence[_Buffer] = (),
) -> None:
    """A view of one of `buffers` gets that one's allocated pointer."""
    if not isa(type_, MemRefType):
        emit.insert(build.store(value, address))
        return
    offset = type_.get_offset() or 0
    base = emit.offset(value, -offset * layout.size_of(lower_type(type_.element_type)))
    allocated = base
    for buffer in buffers:
        is_same = emit.compare("eq", emit(build.unary(llvm.PtrToIntOp, base, i64)), buffer.aligned)
        allocated = emit.select(is_same, buffer.allocated, allocated)
    numbers = (emit.constant(n, i64) for n in (offset, *type_.get_shape(), *strides_of(type_)))
    for word, field in enumerate((allocated, base, *numbers)):
        emit.insert(build.store(field, emit.offset(address, layout.POINTER_SIZE * word)))
