"""Results that come back as a C struct, in the registers that one CPU's ABI gives it.

Until the CPU is known, a function or a call with `ext.c_result` has one value for each field. The
back ends would give each a register of its own, where C packs fields into words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import attrgetter

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseArrayBase,
    IntegerType,
    ModuleOp,
    f16,
    f32,
    f64,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.hints import isa

from ...dialects.ext import abi, build, layout
from ...ir import ops_under
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ...rewriting.passes import late_patterns
from ...runtime.toolchain import toolchain
from .emitter import PatternEmitter
from .legalize import LegalizePass
from .legalize.parts import LARGEST_IN_WORDS, are_alike_floats

_WORD = 8


@dataclass(frozen=True)
class _Packing:
    words: llvm.LLVMStructType
    places: Sequence[tuple[int, int]]
    """Each field's word, and its first bit there."""
    boxes: Sequence[int] = ()
    """The words that hold one half and nothing else."""

    @staticmethod
    def boxed(fields: Sequence[Attribute]) -> "_Packing":
        """A register for each field."""
        words = llvm.LLVMStructType.from_type_list([f32 if x == f16 else x for x in fields])
        boxes = [at for at, field in enumerate(fields) if field == f16]
        return _Packing(words, [(at, 0) for at in range(len(fields))], boxes)


@dataclass(eq=False, repr=False)
class PackResults(Pattern):
    """Makes a function or a call with `ext.c_result` return words in place of fields."""

    roots = (llvm.FuncOp, llvm.CallOp)
    is_required = True

    cpu: str

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if abi.C_RESULT not in op.attributes:
            return
        types = (op.function_type.output,) if isinstance(op, llvm.FuncOp) else op.result_types
        if not types or not isinstance(struct := types[0], llvm.LLVMStructType):
            return
        fields = _as_c_knows_them(op, struct)
        is_unpacked = self._has_a_register_a_field(fields)
        if is_unpacked and f16 not in fields:
            return
        del op.attributes[abi.C_RESULT]
        rewriter.notify_op_modified(op)
        if layout.size_of(struct) > LARGEST_IN_WORDS:
            return  # Without the mark, `ext-legalize` returns it through memory.
        packing = _Packing.boxed(fields) if is_unpacked else self._in_words(fields)
        if isinstance(op, llvm.FuncOp):
            _return_words(op, packing, rewriter)
        elif isinstance(op, llvm.CallOp):
            _receive_words(op, struct, packing, rewriter)

    def _has_a_register_a_field(self, fields: Sequence[Attribute]) -> bool:
        if self.cpu == "riscv64":
            has_float = any(isinstance(each, AnyFloat) for each in fields)
            return len(fields) == 2 and has_float and build.PTR not in fields
        return self.cpu == "aarch64" and are_alike_floats(fields)

    def _in_words(self, fields: Sequence[Attribute]) -> _Packing:
        """x86-64 returns a word that holds only floats in a float register."""
        struct = llvm.LLVMStructType.from_type_list(fields)
        places = [(at // _WORD, 8 * (at % _WORD)) for at in layout.struct_layout(struct).offsets]
        count = layout.align_up(layout.size_of(struct), _WORD) // _WORD
        words: list[Attribute] = [f64 if self.cpu == "x86_64" else i64] * count
        for field, (word, _) in zip(fields, places, strict=True):
            if not isinstance(field, AnyFloat):
                words[word] = i64
        return _Packing(llvm.LLVMStructType.from_type_list(words), places)


def _as_c_knows_them(op: Operation, struct: llvm.LLVMStructType) -> list[Attribute]:
    from .halves.carrying import HALF_OFFSETS

    found = op.attributes.get(HALF_OFFSETS)
    halves = found.get_values() if isa(found, DenseArrayBase[IntegerType]) else ()
    fields = zip(struct.types, layout.struct_layout(struct).offsets, strict=True)
    return [f16 if offset in halves else field for field, offset in fields]


def _return_words(op: llvm.FuncOp, packing: _Packing, rewriter: Rewriter) -> None:
    from .halves.carrying import BOX

    words = packing.words
    op.function_type = llvm.LLVMFunctionType(op.function_type.inputs.data, words)
    for exit_ in (block.last_op for block in op.body.blocks):
        if not isinstance(exit_, llvm.ReturnOp):
            continue
        emit = PatternEmitter.ahead_of(exit_)
        pieces: list[list[SSAValue]] = [[] for _ in words.types]
        for word in packing.boxes:
            pieces[word].append(emit.constant(BOX, i64))
        for at, (word, shift) in enumerate(packing.places):
            bits = _to_bits(emit, emit(build.extract(exit_.operands[0], [at])))
            pieces[word].append(emit.binary(llvm.ShlOp, bits, shift) if shift else bits)
        merged = (reduce(partial(emit.binary, llvm.OrOp), each) for each in pieces)
        rewriter.replace(exit_, build.ret(_struct_from_bits(emit, words, list(merged))))


def _receive_words(
    op: llvm.CallOp,
    struct: llvm.LLVMStructType,
    packing: _Packing,
    rewriter: Rewriter,
) -> None:
    emit, words = PatternEmitter.ahead_of(op), packing.words
    call = llvm.CallOp.create(
        operands=op.operands,
        result_types=[words],
        properties=op.properties,
        attributes=op.attributes,
    )
    returned = emit(call)
    bits = [_to_bits(emit, emit(build.extract(returned, [at]))) for at in range(len(words.types))]
    fields = [
        emit.binary(llvm.LShrOp, bits[word], shift) if shift else bits[word]
        for word, shift in packing.places
    ]
    rewriter.replace(op, [], [_struct_from_bits(emit, struct, fields)])


def _to_bits(emit: build.Emitter, value: SSAValue) -> SSAValue:
    if value.type == build.PTR:
        return emit(build.unary(llvm.PtrToIntOp, value, i64))
    if isinstance(value.type, AnyFloat):
        value = emit(build.unary(llvm.BitcastOp, value, build.integer_type(value.type.bitwidth)))
    return emit.resize(value, i64)


def _from_bits(emit: build.Emitter, bits: SSAValue, type_: Attribute) -> SSAValue:
    if isinstance(type_, IntegerType):
        return emit.resize(bits, type_)
    if isinstance(type_, AnyFloat):
        narrowed = emit.resize(bits, build.integer_type(type_.bitwidth))
        return emit(build.unary(llvm.BitcastOp, narrowed, type_))
    return emit(build.unary(llvm.IntToPtrOp, bits, type_))


def _struct_from_bits(
    emit: build.Emitter, struct: llvm.LLVMStructType, fields: Sequence[SSAValue]
) -> SSAValue:
    result = emit(build.undef(struct))
    for at, (type_, bits) in enumerate(zip(struct.types, fields, strict=True)):
        result = emit(build.insert(result, _from_bits(emit, bits, type_), [at]))
    return result


@dataclass(frozen=True)
class ReturnStructs(PatternPass):
    """Return the struct of each function and call with `ext.c_result` as C does on `target`, which
    is by default the host: packed into words, in float registers, or through memory."""

    name = "ext-return-structs"
    patterns = late_patterns(lambda: (PackResults, *LegalizePass.patterns))

    target: str | None = None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        tables = filter(None, map(attrgetter("attributes"), ops_under(op)))
        if any(abi.C_RESULT in attributes for attributes in tables):
            apply_once([PackResults(toolchain(self.target).cpu)], list(op.walk()))
            LegalizePass().apply(ctx, op)
