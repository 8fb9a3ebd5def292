"""The patterns that fit a module's symbols to a process, which is full of others."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import StringAttr, SymbolRefAttr, i32, i64
from xdsl.ir import Block, Operation, Region

from ...dialects.ext import abi, build, layout, linkage
from ...rewriting import Pattern, Rewriter
from ...transforms.ext.emitter import PatternEmitter
from ...transforms.ext.library import Library
from .signatures import Signature

_FRAME_ALIGNMENT = 16


@dataclass(eq=False, repr=False)
class Rename(Pattern):
    """A kernel called `exp` must not take the place of the one that `math.exp` becomes."""

    is_required = True

    names: Mapping[str, str]

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        for key, value in op.properties.items():
            if isinstance(value, SymbolRefAttr) and value.root_reference.data in self.names:
                op.properties[key] = SymbolRefAttr(self.names[value.root_reference.data])
            elif key == "sym_name" and isinstance(value, StringAttr) and value.data in self.names:
                op.properties[key] = StringAttr(self.names[value.data])
            else:
                continue
            rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class AddEntry(Pattern):
    """Adds a function that takes a frame, and calls this one with the arguments in it."""

    roots = (llvm.FuncOp,)
    is_required = True

    signatures: Mapping[str, Signature]
    library: Library
    flushes: bool
    """Whether to flush C's output, which Python's would otherwise overtake."""

    @staticmethod
    def symbol(number: int) -> str:
        return f"lowerdeck.entry.{number}"

    def __post_init__(self) -> None:
        self.entries = {name: self.symbol(n) for n, name in enumerate(self.signatures)}

    def rewrite(self, op: llvm.FuncOp, rewriter: Rewriter) -> None:
        if (signature := self.signatures.get(name := op.sym_name.data)) is None:
            return
        block = Block(arg_types=[build.PTR])
        emit, (frame,), type_ = (
            build.Emitter(block, location=op.location),
            block.args,
            op.function_type,
        )
        arguments = []
        for offset, each in zip(signature.lowered_offsets, type_.inputs, strict=True):
            alignment = min(layout.alignment_of(each), _FRAME_ALIGNMENT)
            arguments.append(emit(build.load(emit.offset(frame, offset), each, alignment)))
        call = emit.insert(
            build.call(name, arguments, type_.output, type_ if type_.is_variadic else None)
        )
        abi.set_passing(call, abi.argument_passing(op), abi.result_passing(op))
        if abi.C_RESULT in op.attributes:
            call.attributes[abi.C_RESULT] = op.attributes[abi.C_RESULT]
        if signature.results:
            alignment = min(layout.alignment_of(type_.output), _FRAME_ALIGNMENT)
            place = emit.offset(frame, signature.result_offset)
            emit.insert(build.store(call.results[0], place, alignment))
        if self.flushes:
            emit.insert(self.library.call("fflush", [emit.constant(0, build.PTR)], i32))
        emit.insert(build.ret())
        entry = build.function(
            self.entries[name], llvm.LLVMFunctionType([build.PTR]), body=Region(block)
        )
        rewriter.insert_before(entry, op)


@dataclass(eq=False, repr=False)
class Internalize(Pattern):
    """Leaves the optimiser free to do as it likes with all but the symbols that Python needs."""

    roots = (llvm.FuncOp, llvm.GlobalOp)
    is_required = True

    exported: Collection[str]

    def rewrite(self, op: llvm.FuncOp | llvm.GlobalOp, rewriter: Rewriter) -> None:
        is_function = isinstance(op, llvm.FuncOp)
        is_defined = op.body.first_block if is_function else op.value is not None
        if op.sym_name.data in self.exported:
            op.linkage = llvm.LinkageAttr("external")
        elif is_defined and op.linkage.linkage.data == "external" and not linkage.section_of(op):
            op.linkage = llvm.LinkageAttr("internal")
        elif linkage.RUNS_ONCE not in op.attributes:
            return
        op.attributes.pop(linkage.RUNS_ONCE, None)
        rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class BindToAddress(Pattern):
    """Puts an address in the place of a name, which thus needs no linker."""

    roots = (llvm.CallOp, llvm.AddressOfOp)
    is_required = True

    addresses: Mapping[str, int]
    are_slots: bool = False
    """The addresses are those of pointers, which are read at each use."""

    def rewrite(self, op: llvm.CallOp | llvm.AddressOfOp, rewriter: Rewriter) -> None:
        name = op.callee if isinstance(op, llvm.CallOp) else op.global_name
        if name is None or (address := self.addresses.get(name.root_reference.data)) is None:
            return
        emit = PatternEmitter.ahead_of(op)
        pointer = emit(build.unary(llvm.IntToPtrOp, emit.constant(address, i64), build.PTR))
        if self.are_slots:
            pointer = emit(build.load(pointer, build.PTR))
        if isinstance(op, llvm.AddressOfOp):
            rewriter.replace(op, (), [pointer])
            return
        result = op.results[0].type if op.results else None
        call = build.call(pointer, op.operands, result, op.var_callee_type)
        call.attributes.update(op.attributes)
        call.attributes.pop(abi.BUILTIN, None)
        rewriter.replace(op, call)
