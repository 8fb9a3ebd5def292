"""Vectors as arguments and results, by each CPU's C ABI.

| Bytes | x86-64 | AArch64 | RV64 |
|---|---|---|---|
| Up to 4 | An integer | An integer | An integer |
| 8 | As a `double` | As a `double` | An integer |
| 16 | A vector register | A vector register | Two integers |
| More | Copied to the stack | A pointer to a copy | A pointer to a copy |

With AVX, 32 bytes go in a register too, while one is left.

A larger result comes back through a pointer. clang differs from that in two kinds of result, and a
module that states its triple follows clang: x86-64 returns up to 64 bytes in vector registers, and
AArch64 widens the lanes of the smallest vectors until they fill 8 bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f64, i32, i64
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ....dialects.ext import abi, build, layout
from ....dialects.ext.lanes import (
    has_float_lanes,
    has_integer_lanes,
    is_vector,
    lane_bits,
    lane_count,
    lane_type,
    vector_type,
)
from ....ir import links, ops_of
from ....rewriting import Pattern, Rewriter
from ..emitter import PatternEmitter
from .memory import Place, is_packed
from .splitter import stack_bytes
from .unit import VectorUnit

_REGISTER = 16
_WORDS, _WIDE_WORDS = vector_type(i32, 4), vector_type(i32, 8)
_X86_FLOAT_REGISTERS = 8
_WIDEST_ALIGNMENT = 64
"""No CPU's instructions need more of a copy that another compiler's code reads."""


def _resized(emit: build.Emitter, vector: SSAValue, count: int) -> SSAValue:
    if count == (length := lane_count(vector.type)):
        return vector
    return emit.shuffle(vector, vector, [at if at < length else -1 for at in range(count)])


@dataclass(eq=False, repr=False)
class _Carriage:
    """How one value travels: as `pieces`, which together have the bits of `padded`."""

    type: Attribute
    padded: Attribute
    pieces: Sequence[Attribute]
    """Empty if it is in memory."""

    @property
    def changes(self) -> bool:
        return list(self.pieces) != [self.type]

    def sent(self, emit: build.Emitter, value: SSAValue) -> list[SSAValue]:
        if not self.changes:
            return [value]
        if lane_type(self.padded) != lane_type(self.type):
            value = emit.resize(value, self.padded)
        value, (piece, *others) = _resized(emit, value, lane_count(self.padded)), self.pieces
        if not others:
            return [emit.bitcast(value, piece)]
        count = lane_count(piece)
        whole = emit.bitcast(value, vector_type(lane_type(piece), count * len(self.pieces)))
        if not is_vector(piece):
            return [emit.extract_lane(whole, at) for at in range(len(self.pieces))]
        starts = range(0, lane_count(whole.type), count)
        return [emit.shuffle(whole, whole, range(start, start + count)) for start in starts]

    def received(self, emit: build.Emitter, values: Sequence[SSAValue]) -> SSAValue:
        if not self.changes:
            return values[0]
        if len(values) > 1 and not is_vector(values[0].type):
            values = [emit.splat(each, 1) for each in values]
        while len(values) > 1:
            both = range(2 * lane_count(values[0].type))
            values = [emit.shuffle(*values[at : at + 2], both) for at in range(0, len(values), 2)]
        value = _resized(emit, emit.bitcast(values[0], self.padded), lane_count(self.type))
        return value if value.type == self.type else emit.resize(value, self.type)


@dataclass(eq=False, repr=False)
class Convention:
    cpu: str
    unit: VectorUnit
    follows_clang: bool

    def carriage(self, type_: Attribute, is_result: bool = False) -> _Carriage:
        if not is_vector(type_):
            return _Carriage(type_, type_, [type_])
        size, as_clang = layout.size_of(type_), is_result and self.follows_clang
        padded = vector_type(lane_type(type_), 8 * size // lane_bits(type_))
        if as_clang and self.cpu == "aarch64" and size < 8:
            count = lane_count(padded)
            if has_integer_lanes(type_) and not is_packed(type_):
                return _Carriage(type_, vector_type(build.integer_type(64 // count), count), [f64])
            return _Carriage(type_, vector_type(lane_type(type_), count * 8 // size), [f64])
        if size < 8:
            pieces = [build.integer_type(8 * size)]
        elif self.cpu == "riscv64":
            pieces = [i64] * (size // 8) if size <= _REGISTER else []
        elif size == 8:
            pieces = [padded if self.cpu == "aarch64" and self.unit.holds(padded) else f64]
        elif size == _REGISTER:
            pieces = [padded if self.unit.holds(padded) else _WORDS]
        elif size == 2 * _REGISTER and self.has_avx:
            pieces = [padded if self.unit.holds(padded) else _WIDE_WORDS]
        else:
            is_returned = as_clang and self.cpu == "x86_64" and size <= 4 * _REGISTER
            piece = _WIDE_WORDS if self.has_avx else _WORDS
            count = size // layout.size_of(piece) if is_returned and not is_packed(type_) else 0
            pieces = [piece] * count
        return _Carriage(type_, padded, pieces)

    @property
    def has_avx(self) -> bool:
        return self.cpu == "x86_64" and self.unit.holds(_WIDE_WORDS)

    def arguments(self, inputs: Sequence[Attribute]) -> list[_Carriage]:
        """A wide vector that finds no register is copied, which aligns the stack for it."""
        carriages, floats = [self.carriage(each) for each in inputs], 0
        for each in carriages if self.has_avx else ():
            floats += sum(is_vector(piece) or has_float_lanes(piece) for piece in each.pieces)
            is_wide = is_vector(each.type) and layout.size_of(each.type) > _REGISTER
            if is_wide and floats > _X86_FLOAT_REGISTERS:
                each.pieces = []
        return carriages

    def passings(self, carriage: _Carriage, passing: abi.Passing) -> list[abi.Passing]:
        size = layout.size_of(carriage.type) if carriage.changes else 0
        if not carriage.pieces:
            return [abi.Passing(byval=size, alignment=size) if self.cpu == "x86_64" else abi.PLAIN]
        if len(carriage.pieces) == 1:
            return [passing]
        return [abi.Passing(alignment=size, parts=2), abi.PLAIN]


class _Signature:
    """The type of a function once its vectors travel as the convention wants."""

    def __init__(
        self,
        convention: Convention,
        inputs: Sequence[Attribute],
        passings: Sequence[abi.Passing],
        output: Attribute,
    ) -> None:
        self.arguments = convention.arguments(inputs)
        self.is_struct = isinstance(output, llvm.LLVMStructType)
        fields = output.types.data if isinstance(output, llvm.LLVMStructType) else [output]
        self.results = [convention.carriage(each, is_result=True) for each in fields]
        self.changes = any(each.changes for each in (*self.arguments, *self.results))
        self.inputs = [type_ for each in self.arguments for type_ in each.pieces or [build.PTR]]
        pairs = zip(self.arguments, passings, strict=True)
        self.passings = [each for pair in pairs for each in convention.passings(*pair)]
        pieces = [type_ for each in self.results for type_ in each.pieces]
        self.in_memory = is_vector(output) and not pieces
        if self.in_memory:
            size = layout.size_of(output)
            self.output, self.inputs = build.VOID, [build.PTR, *self.inputs]
            self.passings.insert(0, abi.Passing(sret=size, alignment=min(size, _REGISTER)))
        elif self.is_struct or len(pieces) > 1:
            self.output = llvm.LLVMStructType.from_type_list(pieces)
        else:
            (self.output,) = pieces

    def returned(self, emit: build.Emitter, value: SSAValue) -> SSAValue:
        fields = _fields(emit, value)
        pairs = zip(self.results, fields, strict=True)
        pieces = [piece for carriage, field in pairs for piece in carriage.sent(emit, field)]
        return _packed(emit, self.output, pieces)

    def result(self, emit: build.Emitter, value: SSAValue, type_: Attribute) -> SSAValue:
        pieces = iter(_fields(emit, value))
        fields = [each.received(emit, [next(pieces) for _ in each.pieces]) for each in self.results]
        return _packed(emit, type_, fields)


def _fields(emit: build.Emitter, value: SSAValue) -> list[SSAValue]:
    """Those of a flat struct, found where they were inserted, as that struct is about to go."""
    if not isinstance(value.type, llvm.LLVMStructType):
        return [value]
    count, inserted = len(value.type.types), dict[int, SSAValue]()
    while isinstance(op := value.owner, llvm.InsertValueOp):
        inserted.setdefault(op.position.get_values()[0], op.value)
        value = op.container
    return [inserted.get(at) or emit(build.extract(value, [at])) for at in range(count)]


def _packed(emit: build.Emitter, type_: Attribute, fields: Sequence[SSAValue]) -> SSAValue:
    if not isinstance(type_, llvm.LLVMStructType):
        return fields[0]
    struct = emit(build.undef(type_))
    for at, field in enumerate(fields):
        struct = emit(build.insert(struct, field, [at]))
    return struct


def _copy_at(address: SSAValue, type_: Attribute) -> Place:
    return Place(address, min(layout.size_of(type_), _REGISTER))


@dataclass(eq=False, repr=False)
class ReceiveVectors(Pattern):
    """Gives a function the type that its CPU's ABI wants, and converts at its entry and exits."""

    roots = (llvm.FuncOp,)
    is_required = True

    convention: Convention

    def rewrite(self, op: llvm.FuncOp, rewriter: Rewriter) -> None:
        old = op.function_type
        new = _Signature(self.convention, old.inputs.data, abi.argument_passing(op), old.output)
        if not new.changes:
            return
        op.function_type = llvm.LLVMFunctionType(new.inputs, new.output, old.is_variadic)
        abi.set_passing(op, new.passings, abi.result_passing(op))
        rewriter.notify_op_modified(op)
        if (entry := op.body.first_block) is None:
            return
        parameters = [BlockArgument(each, entry, 0) for each in new.inputs]
        emit, arrivals = PatternEmitter.ahead_of(ops_of(entry)[0]), iter(parameters)
        result_address = next(arrivals) if new.in_memory else None
        for parameter, carriage in zip(entry.args, new.arguments, strict=True):
            if carriage.pieces:
                value = carriage.received(emit, [next(arrivals) for _ in carriage.pieces])
            else:
                value = _copy_at(next(arrivals), carriage.type).load(emit, carriage.type)
            rewriter.replace_all_uses_with(parameter, value)
        links.set_block_arguments(entry, parameters)
        for exit_ in [block.last_op for block in op.body.blocks]:
            if isinstance(exit_, llvm.ReturnOp) and new.output != old.output:
                emit, (value,) = PatternEmitter.ahead_of(exit_), exit_.operands
                if result_address is not None:
                    _copy_at(result_address, value.type).store(emit, value)
                returned = None if new.in_memory else new.returned(emit, value)
                rewriter.replace(exit_, build.ret(returned))
                rewriter.erase_if_dead([value])


@dataclass(eq=False, repr=False)
class SendVectors(Pattern):
    """Gives a call the type that its CPU's ABI wants, and converts around it."""

    roots = (llvm.CallOp,)
    is_required = True

    convention: Convention

    def rewrite(self, op: llvm.CallOp, rewriter: Rewriter) -> None:
        arguments, output = list(op.operands), op.results[0].type if op.results else build.VOID
        callee = arguments.pop(0) if op.callee is None else op.callee.root_reference.data
        types = [each.type for each in arguments]
        new = _Signature(self.convention, types, abi.argument_passing(op), output)
        if not new.changes:
            return
        emit, values = (
            PatternEmitter.ahead_of(op),
            [_temporary(op, output)] if new.in_memory else [],
        )
        for argument, carriage in zip(arguments, new.arguments, strict=True):
            if carriage.pieces:
                values += carriage.sent(emit, argument)
            else:
                values.append(_temporary(op, argument.type))
                _copy_at(values[-1], argument.type).store(emit, argument)
        if (variadic := op.var_callee_type) is not None:
            fixed = new.arguments[: len(variadic.inputs)]
            count = sum(len(each.pieces) or 1 for each in fixed) + new.in_memory
            variadic = llvm.LLVMFunctionType(new.inputs[:count], new.output, variadic.is_variadic)
        call = emit.insert(build.call(callee, values, new.output, variadic))
        abi.copy_tail_kind(op, call)
        call.attributes.update(op.attributes)
        abi.set_passing(call, new.passings, abi.result_passing(op))
        if new.in_memory:
            rewriter.replace(op, (), [_copy_at(values[0], output).load(emit, output)])
        elif new.output == output:
            rewriter.replace(op, (), call.results)
        else:
            _replace_result(op, new.result(emit, call.results[0], output), rewriter)


def _replace_result(call: Operation, value: SSAValue, rewriter: Rewriter) -> None:
    """A struct is only ever taken apart or returned, so none with an unfit field is left."""
    for use in list(call.results[0].uses):
        if isinstance(user := use.operation, llvm.ExtractValueOp):
            field = _fields(PatternEmitter.ahead_of(user), value)[user.position.get_values()[0]]
            rewriter.replace(user, (), [field])
    rewriter.replace(call, (), [value])
    rewriter.erase_if_dead([value])


def _temporary(call: Operation, type_: Attribute) -> SSAValue:
    region, size = call.parent_region(), layout.size_of(type_)
    assert region is not None
    first = region.blocks[0].first_op
    assert first is not None
    return stack_bytes(PatternEmitter.ahead_of(first), size, min(size, _WIDEST_ALIGNMENT))


PATTERNS = (SendVectors, ReceiveVectors)
