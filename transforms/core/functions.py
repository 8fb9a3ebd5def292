"""`func`: functions, calls and returns."""

from collections.abc import Callable

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import FunctionType, UnrankedMemRefType
from xdsl.ir import Block, BlockArgument, Region, SSAValue

from ...diagnostics import Error
from ...diagnostics.ir import placed_at
from ...dialects.core.func import CallIndirectOp, ConstantOp
from ...dialects.ext import build
from ...ir import links
from ...rewriting import Rewriter
from ..ext.emitter import PatternEmitter
from ..ssa.edit.edges import pruned_cfg
from .attributes import C_INTERFACE, is_kept
from .c_interface import call_interface, declare_interface, define_interface, start_body
from .calling import Signature
from .casts import stand_in
from .lowering import Lowering, LowerOp, UnitPattern, Values
from .unranked import moved_to_heap, moved_to_stack

_CONSUMED = (C_INTERFACE, "llvm.linkage", "linkage", "CConv", "ext.arg_attrs", "ext.res_attrs")


def _declare(op: func.FuncOp, signature: Signature) -> llvm.FuncOp:
    new = build.function(signature.name, signature.type, signature.linkage, Region())
    new.location = op.location
    signature.set_passing(new)
    for key, value in op.attributes.items():
        is_for_linker = key == "visibility_" and signature.name != op.sym_name.data
        if is_kept(op.name, key) and key not in _CONSUMED and not is_for_linker:
            is_property = key in new.get_irdl_definition().properties
            (new.properties if is_property else new.attributes)[key] = value
    return new


def _lower_parameters(entry: Block, signature: Signature, rewriter: Rewriter) -> None:
    old, types = entry.args, signature.type.inputs.data
    if types == entry.arg_types:
        return
    emit = PatternEmitter(entry, before=entry.first_op)
    new = [BlockArgument(type_, entry, at) for at, type_ in enumerate(types)]
    for before, after in zip(old, signature.receive(emit, new), strict=True):
        rewriter.replace_all_uses_with(before, stand_in(emit, before, after))
    links.set_block_arguments(entry, new)


class LowerFunction(UnitPattern):
    """An `llvm.func` takes over the body. Each other way to call it gets a wrapper."""

    roots = (func.FuncOp,)

    def rewrite(self, op: func.FuncOp, rewriter: Rewriter) -> None:
        if op.parent_op() is self.unit.module:
            with placed_at(op):
                rewriter.replace(op, self._functions(op, rewriter), ())

    def _functions(self, op: func.FuncOp, rewriter: Rewriter) -> list[llvm.FuncOp]:
        outer = Signature.of(op.sym_name.data, op.function_type, self.unit)
        inner = outer.of_body(self.unit)
        functions = [new := _declare(op, inner)]
        if inner is not outer:
            functions.append(wrapper := _declare(op, outer))
            emit = start_body(wrapper)
            outer.give_back(emit, inner.call(emit, outer.receive(emit, emit.block.args)))
        if C_INTERFACE in op.attributes:
            functions.append(interface := declare_interface(op, self.unit))
            interface.location = op.location
            if op.is_declaration:
                call_interface(new, inner, interface)
            else:
                define_interface(interface, inner)
        if not op.is_declaration:
            for block in pruned_cfg(op.body).blocks:
                new.body.add_block(op.body.detach_block(block))
            _lower_parameters(new.body.blocks[0], inner, rewriter)
        return functions


def _moving_unranked(
    lowering: Lowering,
    values: Values,
    like: Values,
    move: Callable[[Lowering, SSAValue], SSAValue],
) -> Values:
    return [
        move(lowering, lowering[value]) if isinstance(old.type, UnrankedMemRefType) else value
        for value, old in zip(values, like, strict=True)
    ]


class LowerReturn(LowerOp):
    """Becomes `llvm.return`, of a struct if there are several results."""

    roots = (func.ReturnOp,)

    def lower(self, op: func.ReturnOp, lowering: Lowering) -> Values:
        function = op.parent_op()
        assert isinstance(function, llvm.FuncOp)
        values = _moving_unranked(lowering, op.operands, op.operands, moved_to_heap)
        _signature_of(function, op).give_back(lowering.emit, values)
        return ()


def _signature_of(function: llvm.FuncOp, exit_: func.ReturnOp) -> Signature:
    """As far as its results go. The function's type says whether they are bare pointers."""
    results, name = exit_.operand_types, function.sym_name.data
    bare = Signature((), results, name)
    is_bare = bare.output == function.function_type.output
    return bare if is_bare else Signature((), results, name, has_bare_pointers=False)


def call_function(
    lowering: Lowering, signature: Signature, arguments: Values, pointer: SSAValue | None = None
) -> Values:
    """The results of the op that is being lowered, which is a call."""
    results = signature.call(lowering.emit, arguments, lowering.op, pointer)
    return _moving_unranked(lowering, results, lowering.op.results, moved_to_stack)


class LowerCall(LowerOp):
    """Becomes `llvm.call`."""

    roots = (func.CallOp,)

    def lower(self, op: func.CallOp, lowering: Lowering) -> Values:
        type_ = FunctionType.from_lists(op.operand_types, op.result_types)
        signature = Signature.of(op.callee.root_reference.data, type_, self.unit)
        return call_function(lowering, signature.of_callee(self.unit), op.arguments)


class LowerFunctionAddress(LowerOp):
    """Becomes `llvm.mlir.addressof`."""

    roots = (ConstantOp,)

    def lower(self, op: ConstantOp, lowering: Lowering) -> Values:
        function = self.unit.symbols.get(name := op.value.root_reference.data)
        if not isinstance(function, func.FuncOp) or function.function_type != op.result.type:
            raise Error(f"there is no function '{name}' of the type {op.result.type}")
        return [lowering.emit(build.address_of(name))]


class LowerIndirectCall(LowerOp):
    """Becomes `llvm.call` through a pointer."""

    roots = (CallIndirectOp,)

    def lower(self, op: CallIndirectOp, lowering: Lowering) -> Values:
        signature = Signature(op.arguments.types, op.result_types)
        return call_function(lowering, signature, op.arguments, lowering[op.callee])


PATTERNS = (LowerFunction, LowerReturn, LowerCall, LowerFunctionAddress, LowerIndirectCall)
