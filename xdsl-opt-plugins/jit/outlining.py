"""Tiles take longer to compile than all the rest of a small kernel, so they wait for a call that
has enough work for them. Which version runs depends only on the shapes, never on earlier calls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import ModuleOp, i64
from xdsl.dialects.linalg.attrs import IteratorType
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ...analysis.loops import AS_IS
from ...analysis.nests.reading import Irregular
from ...analysis.nests.tree import loops_in
from ...diagnostics import Error
from ...dialects.ext import build
from ...dialects.linalg.generic import generic_of
from ...rewriting import Pattern, Rewriter
from ...transforms.core.lowering import function_around
from ...transforms.ext.emitter import PatternEmitter
from ...transforms.guards.failures import Failure, Failures, source_of
from ...transforms.kernels.addressing import Symbols
from ...transforms.kernels.emission import none_negative
from ...transforms.kernels.regions import branch, keep_as_fallback
from ...transforms.kernels.tiling import nest_of, spare_work
from ...vm.loader import Loaded
from .deferred import Deferred


@dataclass(eq=False, repr=False)
class OutlineReduction(Pattern):
    """Copies a `linalg` op of dynamic shape that reduces in several loops to a module of its own,
    and calls that if it has many iterations."""

    failures: Failures
    load: Callable[[ModuleOp], Loaded]
    deferred: list[Deferred]

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name.startswith("linalg.")

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if not op.regions or op.results or AS_IS in op.attributes or function_around(op) is None:
            return
        try:
            nest = nest_of(op)
        except (Irregular, Error):
            return
        reduces = IteratorType.REDUCTION in generic_of(op).iterators
        if not reduces or not nest.sizes or len(loops_in([nest.root])) < 2:
            return
        module, name = self.failures.module, f"lowerdeck.tiles.{len(self.deferred)}"
        function, arguments = _function_for(op, name)
        outlined = ModuleOp([function], dict(module.attributes))
        self.deferred.append(deferred := Deferred(name, partial(self.load, outlined)))
        rewriter.append(
            func.FuncOp.external(name, function.function_type.inputs.data, ()), module.body.block
        )
        failure = Failure(RuntimeError, "compiling the tiles was cut short", (), source_of(op))

        def is_missing(emit: build.Emitter) -> SSAValue:
            return emit.compare("eq", emit(build.load(_pointer(emit, deferred.slot), i64)), 0)

        def compile_(emit: build.Emitter) -> None:
            emit.insert(build.call(_pointer(emit, deferred.compiler), [], None))
            self.failures.fail_if(emit, is_missing(emit), failure)

        def call(emit: build.Emitter) -> None:
            branch(emit, is_missing(emit), compile_, lambda _: None)
            emit.insert(func.CallOp(name, arguments, ()))

        assert op.parent is not None
        emit = PatternEmitter(op.parent, op.next_op, op.location)
        is_large = none_negative(emit, [spare_work(emit, nest, Symbols(emit, nest))])
        branch(emit, is_large, call, lambda inner: keep_as_fallback(inner, [op]))


def _pointer(emit: build.Emitter, address: int) -> SSAValue:
    return emit(build.unary(llvm.IntToPtrOp, emit.constant(address, i64), build.PTR))


def _function_for(op: Operation, name: str) -> tuple[func.FuncOp, list[SSAValue]]:
    """With a copy of `op` and of its constants. Also gives what must be passed to it."""
    used = (value for inner in op.walk() for value in inner.operands)
    outside = [each for each in dict.fromkeys(used) if not op.is_ancestor(each.owner)]
    constants = [
        each for each in outside if isinstance(each, OpResult) and each.op.name == "arith.constant"
    ]
    arguments = [each for each in outside if each not in constants]
    block = Block(arg_types=[each.type for each in arguments])
    copies = dict[SSAValue, SSAValue](zip(arguments, block.args, strict=True))
    for original in (*(each.op for each in constants), op):
        block.add_op(original.clone(copies))
    block.add_op(func.ReturnOp())
    return func.FuncOp(name, (block.arg_types, ()), Region(block)), arguments
