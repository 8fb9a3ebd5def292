"""Splitting what passes between functions and between blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, i32
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import abi, build
from ....dialects.interfaces import Operator, branch_of
from ....ir import blocks_of, links
from ....rewriting import Pattern, Rewriter
from ...ssa.edit.builder import Builder
from . import limbs, memory
from .parts import Signature, is_legal, parts_of
from .splitter import SplitOp, Splitter, Values, integer_width


def unpacked(call: Operation, builder: Builder) -> Values:
    if not call.results or not isinstance(type_ := call.results[0].type, llvm.LLVMStructType):
        return call.results
    return [builder.value(build.extract(call.results[0], [at])) for at in range(len(type_.types))]


def _received(splitter: Splitter, values: Values, type_: Attribute) -> Values:
    """What comes from other code can hold anything beyond its own bits."""
    cleared: list[SSAValue] = []
    for value, part in zip(values, parts_of(type_), strict=True):
        if part.bits is None:
            cleared.append(value)
        else:
            cleared += splitter.built(limbs.cleared(splitter.as_limbs([value]), part.bits))
    return cleared


def _sent(splitter: Splitter, value: SSAValue, passing: abi.Passing) -> Values:
    if passing.extension is abi.Extension.SIGN and type(value.type) is IntegerType:
        return splitter.built(limbs.sign_filled(splitter.limbs(value), integer_width(value.type)))
    return splitter.parts(value)


@dataclass(eq=False, repr=False)
class SplitSignature(Pattern):
    """Splits a function's type, and the arguments of its blocks."""

    roots = (llvm.FuncOp,)
    is_required = True

    splitter: Splitter

    def rewrite(self, op: llvm.FuncOp, rewriter: Rewriter) -> None:
        if op not in self.splitter.pending:
            return
        del self.splitter.pending[op]
        type_, is_c_result = op.function_type, abi.C_RESULT in op.attributes
        new = Signature.of(
            type_.inputs.data,
            abi.argument_passing(op),
            type_.output,
            self.splitter.triple,
            is_c_result,
            abi.result_passing(op).is_long_double,
        )
        if op.body.first_block is not None:
            entry, *others = blocks_of(op.body)
            self._split_parameters(entry, new)
            for block in others:
                self._split_arguments(block)
        op.function_type = llvm.LLVMFunctionType(new.inputs, new.output, type_.is_variadic)
        abi.set_passing(op, new.passings, abi.result_passing(op))
        rewriter.notify_op_modified(op)

    def _split_arguments(self, block: Block, leading: Sequence[Attribute] = ()) -> None:
        arguments = [BlockArgument(type_, block, 0) for type_ in leading]
        for old in block.args:
            if is_legal(old.type):
                arguments.append(old)
            else:
                new = [BlockArgument(part.type, block, 0) for part in parts_of(old.type)]
                self.splitter.known[old] = new
                arguments += new
        links.set_block_arguments(block, arguments)

    def _split_parameters(self, entry: Block, signature: Signature) -> None:
        splitter = self.splitter
        illegal = [parameter for parameter in entry.args if not is_legal(parameter.type)]
        self._split_arguments(entry, [build.PTR] if signature.in_memory else [])
        splitter.result_address = entry.args[0] if signature.in_memory else None
        splitter.start_before(next(op for op in entry.ops if op.operands or op is entry.last_op))
        for each in illegal:
            splitter.known[each] = _received(splitter, splitter.known[each], each.type)


class SplitCall(SplitOp):
    """Passes each part, and takes the result from registers or from a temporary."""

    roots = (llvm.CallOp,)

    def split(self, op: llvm.CallOp, splitter: Splitter) -> Values:
        arguments, builder = list(op.operands), splitter.builder
        callee = arguments.pop(0) if op.callee is None else op.callee.root_reference.data
        output = op.results[0].type if op.results else build.VOID
        types, passings = [each.type for each in arguments], abi.argument_passing(op)
        is_c_result, result = abi.C_RESULT in op.attributes, abi.result_passing(op)
        signature = Signature.of(
            types, passings, output, splitter.triple, is_c_result, result.is_long_double
        )
        pairs = zip(arguments, passings, strict=True)
        values = [part for value, passing in pairs for part in _sent(splitter, value, passing)]
        if signature.in_memory:
            values.insert(0, _temporary(builder, output))
        variadic = op.var_callee_type
        if variadic is not None:
            fixed = sum(len(parts_of(each)) for each in variadic.inputs) + signature.in_memory
            variadic = llvm.LLVMFunctionType(signature.inputs[:fixed], signature.output, True)
        call = builder.insert(build.call(callee, values, signature.output, variadic))
        call.attributes.update(op.attributes)
        abi.copy_tail_kind(op, call)
        abi.set_passing(call, signature.passings, result)
        if signature.in_memory:
            return memory.read(splitter, values[0], output)
        return _received(splitter, unpacked(call, builder), output) if op.results else []


def _temporary(builder: Builder, type_: Attribute) -> SSAValue:
    one = build.constant(1, i32)
    slot = builder.at_entry(build.alloca(type_, one.results[0]))
    builder.at_entry(one)
    return slot


class SplitReturn(SplitOp):
    """Returns the parts in registers, or writes them to the caller's memory."""

    roots = (llvm.ReturnOp,)

    def split(self, op: llvm.ReturnOp, splitter: Splitter) -> Values:
        (value,), builder = op.operands, splitter.builder
        parts, result = _sent(splitter, value, abi.result_passing(splitter.function)), None
        if splitter.result_address is not None:
            memory.write(splitter, splitter.result_address, value)
        elif len(parts) == 1:
            result = parts[0]
        elif parts:
            packed = llvm.LLVMStructType.from_type_list([part.type for part in parts])
            result = builder.value(build.undef(packed))
            for at, part in enumerate(parts):
                result = builder.value(build.insert(result, part, [at]))
        builder.insert(build.ret(result))
        return []


class SplitBranch(SplitOp):
    """Passes each part along the edges."""

    roots = (llvm.BrOp, llvm.CondBrOp)

    def split(self, op: Operation, splitter: Splitter) -> None:
        branch = branch_of(op)
        branch.set_all_arguments(op, [splitter.parts(*each) for each in branch.all_arguments(op)])


class SplitSwitch(SplitOp):
    """Switches on one limb, and passes each part along the edges."""

    roots = (ext.SwitchOp,)

    def split(self, op: ext.SwitchOp, splitter: Splitter) -> Values:
        width, whole = integer_width(op.value.type), splitter.limbs(op.value)
        limb, *higher = limbs.sign_filled(whole, width)
        if higher:  # A value that needs more than 64 bits must take the default.
            narrowed = limbs.resize([limb], 64, width, signed=True)
            no_case = min(set(range(len(op.cases) + 1)) - set(op.cases))
            limb = limbs.compare(Operator.EQ, narrowed, whole, width).choose(limb, no_case)
        arguments = [splitter.parts(*each) for each in op.successor_arguments()]
        value = splitter.terms.build(limb)
        splitter.builder.insert(ext.SwitchOp(value, op.cases, list(op.successors), arguments))
        return []


PATTERNS = (SplitSignature, SplitCall, SplitReturn, SplitBranch, SplitSwitch)
