"""Selection for Java methods whose object model is explicit, as `runtime/java/abi.py` lays down."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import cast

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....analysis.cfg import only_edge_into
from ....dialects import hir, mach
from ....dialects.hir import low
from ....dialects.lir import FENCE, GPR, OPS, REFERENCE, SHORT_LOOP, TRAP_IF, Memory
from ....dialects.lir.abi import SYSTEM_V
from ....dialects.lir.sites import JAVA, NULL_CHECK, POSITION
from ....dialects.mach import Field, Instr, Reg, RegClass, Slot, Symbol
from ....dialects.mach.machine import CONVENTION
from ....rewriting import Pattern, PatternPass, Rewriter, apply_once
from ....runtime.java import abi
from ...codegen import casts
from ...codegen.calls import Call, call_results, prepare_call
from ...codegen.conditions import Condition
from ...codegen.function import select_function
from ...codegen.selection import When, selects
from ...codegen.selector import Destination, rules_of
from ...codegen.unit import Unit
from ..selection import X86Selector

THREAD = Reg(abi.THREAD_REGISTER)
_PRESERVING = replace(SYSTEM_V, clobbers="preserving")
_CASTS = (llvm.PtrToIntOp, llvm.IntToPtrOp)


def _symbol(value: SSAValue) -> Symbol | None:
    op = value.owner
    if isinstance(op, _CASTS):
        op = op.operands[0].owner
    return Symbol(op.subject) if type(op) is low.SymbolOp else None


class JavaSelector(X86Selector):
    convention = replace(SYSTEM_V, clobbers=JAVA.data)
    makes_tail_calls = False
    has_low_symbols = True

    def declare_blocks(self) -> None:
        self.attributes[CONVENTION] = JAVA
        super().declare_blocks()

    def class_of(self, kind: Attribute) -> RegClass:
        is_managed = type(kind) is llvm.LLVMPointerType and kind == low.MANAGED
        return REFERENCE if is_managed else super().class_of(kind)

    def low_symbol(self, value: SSAValue) -> Symbol | None:
        return _symbol(value)

    def base_of(self, pointer: SSAValue) -> SSAValue | Slot | Symbol:
        if type(pointer.owner) is low.ThreadOp:
            return cast(SSAValue, THREAD)
        return _symbol(pointer) or super().base_of(pointer)

    @selects(llvm.UndefOp, when=When.AT_EACH_USE)
    def select_undefined(self, op: Operation) -> SSAValue:
        if op.results[0].type == low.MANAGED:
            return self.integer(0, low.MANAGED)  # The collector may look at it.
        return casts.select_undefined(self, op)

    @selects(llvm.IntToPtrOp)
    def select_pointer(self, op: Operation) -> SSAValue:
        register, kind = casts.select_extension(self, op), self.class_of(op.results[0].type)
        return register if register.type == kind else self.emit(mach.COPY, kind, register)

    @selects(low.ThreadOp, when=When.AT_EACH_USE)
    def select_thread(self, op: Operation) -> SSAValue:
        return self.emit(mach.COPY, GPR, THREAD)

    @selects(low.SymbolOp, when=When.AT_EACH_USE)
    def select_symbol(self, op: low.SymbolOp) -> SSAValue:
        kind = self.class_of(op.results[0].type)
        return self.note(self.shared(OPS["mov32ri"], kind, Symbol(op.subject)), 32, False)

    # Calls.

    def _prepare(self, op: low.NativeCallOp | low.NativeInvokeOp) -> Call:
        values = list(op.operands)
        callee = op.subject or values.pop(0)
        kinds = [result.type for result in op.results]
        call = prepare_call(self, callee, values, kinds)
        if isinstance(selector := op.attributes.get(low.SELECTOR), IntegerAttr):
            with self.unshared():
                self.add(mach.COPY, Reg(abi.SELECTOR_REGISTER), self.integer(selector.value.data))
            call = replace(call, registers=[*call.registers, abi.SELECTOR_REGISTER])
        entry = abi.ENTRIES.get(op.subject)
        return replace(call, convention=_PRESERVING) if entry and entry.preserves else call

    def _locate(self, instruction: Instr, op: Operation, key: str = POSITION) -> None:
        if (position := op.properties.get("at")) is not None:
            instruction.attributes[key] = position

    @selects(low.NativeCallOp)
    def select_native_call(self, op: low.NativeCallOp) -> SSAValue | None:
        call = self._prepare(op)
        self._locate(self.add(mach.CALL, *call.fields()), op)
        return next(iter(call_results(self, call)), None)

    @selects(low.NativeInvokeOp)
    def select_native_invoke(self, op: low.NativeInvokeOp) -> SSAValue | None:
        call = self._prepare(op)
        following, pad = map(self.destination, op.successors)
        # A result is copied on the edge, and a yield point may be needed there.
        is_direct = not op.results and only_edge_into(op.successors[0]) is not None
        returned = following if is_direct else Destination(Block())
        self._locate(self.terminate(mach.INVOKE, *call.fields(), to=[returned, pad]), op)
        if is_direct:
            return None
        self.enter(returned.block)
        results = call_results(self, call)
        self.jump(following)
        return next(iter(results), None)

    # Checks.

    @selects(low.TrapNullOp)
    def select_null_check(self, op: low.TrapNullOp) -> None:
        touch = self.add(OPS["cmp8mi"], *Memory(op.operands[0]), 0)
        self._locate(touch, op, NULL_CHECK)

    @selects(low.TrapBoundsOp)
    def select_bounds_check(self, op: low.TrapBoundsOp) -> None:
        index, length = op.operands
        arguments: list[Field] = [
            self.reg(value) if (constant := self.constant(value)) is None else constant
            for value in (index, length)
        ]
        outside = Condition("uge", index, length)
        if self.constant(index) is not None:
            outside = outside.mirrored()
        code, routine = self.compare(outside), Symbol(abi.THROW_INDEX.symbol)
        self._locate(self.add(TRAP_IF, code, routine, *arguments), op)

    @selects(low.ShortLoopOp, when=When.IN_ORDER)
    def select_short_loop(self, op: Operation) -> None:
        self.add(SHORT_LOOP)

    @selects(low.FenceOp, when=When.IN_ORDER)
    def select_fence(self, op: Operation) -> None:
        self.add(FENCE, *Memory(self.stack_pointer, displacement=-64), 0)


@dataclass(eq=False, repr=False)
class SelectMethod(Pattern):
    """Replaces a lowered `hir.func` with a `mach.func`."""

    roots = (hir.FuncOp,)
    is_required = True

    unit: Unit
    optimize: bool

    def rewrite(self, op: hir.FuncOp, rewriter: Rewriter) -> None:
        rewriter.replace(op, select_function(JavaSelector(op, self.unit, optimize=self.optimize)))


@dataclass(frozen=True)
class ConvertHIRToLIR(PatternPass):
    """Select x86-64 instructions for Java methods whose object model has been made explicit.

    A reference keeps a register class of its own, and each exception edge stays an edge.
    """

    name = "convert-hir-to-lir"
    patterns = (SelectMethod, *rules_of(JavaSelector).rules)

    optimize: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_once([SelectMethod(Unit(op), self.optimize)], list(op.ops))
