"""Walks one method's blocks, on its own or inlined, and builds the edges between them.

A dispatch node stands for one state of the locals that its handlers read, so a handler sees each
local as it was at the very instruction that threw.
"""

from __future__ import annotations

from collections.abc import Collection, Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from heapq import heappop, heappush

from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region, SSAValue

from ....analysis.frequency import WEIGHTS
from ....diagnostics import Error
from ....dialects import ext, hir
from ....dialects.ext import build
from ....dialects.interfaces import Operator, dense_sizes, integer_of, operands_if
from ....rewriting import current_rewriter
from ..bytecode import CALL_SITE_METHOD, Instruction, Switch
from ..classes import Method
from ..descriptors import STRING, kind_of
from ..errors import LinkageError
from ..flow import NOTHING, BasicBlock, Flow, slots_of
from ..linking import check_instruction
from ..opcodes import Family
from ..program import Program
from ..shape import shape_of
from .builder import TYPES, Builder, Optimizations, Site
from .instructions import RULES, Instructions, comparison, translates
from .joins import Join, Scope, Slots

TRIVIAL_SIZE = 8
"""Bytes of code that cost less inlined than called, even where they never run."""
SMALL_SIZE = 35
DEEPEST_INLINING = 9
_LARGEST_WEIGHT = (1 << 31) - 1
_INLINING_BUDGET = 600
"""Bytes that the translator adds to one function, beyond those of trivial methods."""


@dataclass(frozen=True)
class Caller:
    """Where a method is inlined."""

    site: Site
    methods: tuple[str, ...]
    """The methods that are active there, outermost first."""
    is_cold: bool = False


class _Unwind:
    """The way out of the function for exceptions."""

    def __init__(self) -> None:
        self.block = Block([hir.UnwindOp.of()])

    def position(self) -> hir.PositionAttr:
        raise AssertionError("nothing calls the function from within it")

    def catcher(self) -> tuple[Block, Sequence[SSAValue]]:
        return self.block, ()


class Activation(Instructions):
    def __init__(self, builder: Builder, flow: Flow, caller: Caller) -> None:
        method = flow.method
        super().__init__(builder, method)
        self.flow = flow
        self.shape = shape_of(self.flow)
        self.caller = caller
        self._interface_checks = self.hierarchy.interface_checks(method)
        self.block = self.flow.blocks[0]
        self.offset = 0
        self._name = str(method) if caller.methods else ""
        self._called_at = caller.site.position().data if caller.methods else None
        self._position: hir.PositionAttr | None = None
        self._blocks = flow.blocks
        self._order = {block: index for index, block in enumerate(self._blocks)}
        self._joins: dict[BasicBlock, Join] = {}
        self._queue: list[int] = []
        self._returns = Join()
        self._handlers: Sequence[tuple[str | None, BasicBlock]] = ()
        self._dispatch: Block | None = None
        self._dispatches: list[Block] = []
        self._scope = self._entry_scope = builder.scope
        self._lock: SSAValue | None = None
        self._unlock = Join()
        self._unlock_dispatch: Block | None = None
        self._ordered: Instruction | None = None
        """A three-way comparison whose operands are still on the stack, for the `if` after it."""

    # Where an exception comes from, and where it goes.

    def position(self) -> hir.PositionAttr:
        if self._position is None or self._position.data.offset != self.offset:
            line = self.flow.code.line_at(self.offset)
            position = hir.Position(self.offset, line, self._name, self._called_at)
            self._position = hir.PositionAttr(position)
        return self._position

    def catcher(self) -> tuple[Block, Sequence[SSAValue]]:
        if not self._handlers:
            return self._way_out()
        if self._dispatch is None:
            catches = [
                (name or hir.ANY_EXCEPTION, self._join(block), self._live_locals(block))
                for name, block in self._handlers
                # No exception is an instance of a class that does not exist.
                if name is None or self.hierarchy.find(name)
            ]
            self._dispatch = self._dispatch_node(catches, self._scope)
        return self._dispatch, ()

    def _way_out(self) -> tuple[Block, Sequence[SSAValue]]:
        if self._lock is None:
            return self.caller.site.catcher()
        if self._unlock_dispatch is None:
            catches = [(hir.ANY_EXCEPTION, self._unlock, Slots())]
            self._unlock_dispatch = self._dispatch_node(catches, self._entry_scope)
        return self._unlock_dispatch, ()

    def _dispatch_node(self, catches: Sequence[tuple[str, Join, Slots]], scope: Scope) -> Block:
        block, exception = Block(), hir.ExceptionOp.of()
        names = [name for name, _, _ in catches]
        targets = [join.block for _, join, _ in catches]
        outer, arguments = (None, ()) if hir.ANY_EXCEPTION in names else self._way_out()
        op = hir.DispatchOp.among(exception.results[0], names, [*targets, *filter(None, [outer])])
        current_rewriter().append(exception, block)
        current_rewriter().append(op, block)
        self.builder.pass_along(op, len(targets), arguments)
        for _, join, slots in catches:
            self.builder.follow(op, join, [*slots, exception.results[0]], scope)
        self._dispatches.append(block)
        return block

    def _place_dispatches(self) -> None:
        for block in self._dispatches:
            self.builder.place(block)
        self._dispatches.clear()

    def assign(self, local: int, value: SSAValue) -> None:
        self.locals[local] = value
        if any(handler.live_locals >> local & 1 for _, handler in self._handlers):
            self._dispatch = None

    # Edges between blocks.

    def _join(self, block: BasicBlock) -> Join:
        if block not in self._joins:
            self._joins[block] = Join()
            heappush(self._queue, self._order[block])
        return self._joins[block]

    def _live_locals(self, block: BasicBlock) -> Slots:
        live, kinds = block.live_locals, block.locals
        return [
            value if live >> local & 1 and kinds[local] != NOTHING else None
            for local, value in enumerate(self.locals)
        ]

    def _jump(self, block: BasicBlock) -> None:
        self.builder.jump(self._join(block), self._live_locals(block) + self.stack)

    def _branch(self, op: Operation, blocks: Sequence[BasicBlock]) -> None:
        self.builder.end(op)
        for block in blocks:
            slots = self._live_locals(block) + self.stack
            self.builder.follow(op, self._joins[block], slots, self.builder.scope)

    @translates(Family.GOTO)
    def _goto(self, instruction: Instruction, values: list[SSAValue]) -> None:
        self._jump(self.block.successors[0])

    def _condition(self, instruction: Instruction, values: list[SSAValue]) -> tuple[SSAValue, bool]:
        """A flag, and the value that it has when the branch is taken."""
        builder, condition, kind = self.builder, instruction.opcode.variant, instruction.pops[0]
        if ordered := self._ordered:
            self._ordered = None
            operator = comparison(condition, ordered.pops[0], ordered.operand)
            return builder.compute(operator, *values), True
        if kind == "L":
            other = values[1] if len(values) > 1 else builder.null()
            return builder.same(comparison(condition, kind), values[0], other), True
        if len(values) == 1:
            extended = operands_if(values[0], Operator.ZEXT) if builder.options.fold else None
            if extended and extended[0].type == i1 and condition in ("eq", "ne"):
                return extended[0], condition == "ne"
            values.append(builder.integer(0))
        return builder.compute(comparison(condition, kind), *values), True

    @translates(Family.IF)
    def _if(self, instruction: Instruction, values: list[SSAValue]) -> None:
        flag, taken = self._condition(instruction, values)
        blocks = self.block.successors if taken else self.block.successors[::-1]
        if self.builder.options.fold and (known := integer_of(flag)) is not None:
            self._jump(blocks[0 if known else 1])
        else:
            then, otherwise = (self._join(block).block for block in blocks)
            branch = build.cond_br(flag, then, otherwise)
            if counts := self.builder.program.profile.branch(self.method, self.offset):
                weights = [min(count, _LARGEST_WEIGHT) for count in counts]
                branch.attributes[WEIGHTS] = dense_sizes(tuple(weights if taken else weights[::-1]))
            self._branch(branch, blocks)

    @translates(Family.SWITCH)
    def _switch(self, instruction: Instruction, values: list[SSAValue]) -> None:
        switch: Switch = instruction.operand
        default, *targets = self.block.successors
        keys = (key for key, _ in switch.cases)
        cases = {key: to for key, to in zip(keys, targets, strict=True) if to is not default}
        known = integer_of(values[0]) if self.builder.options.fold else None
        if known is not None or not cases:
            self._jump(default if known is None else cases.get(known, default))
        else:
            blocks = [default, *cases.values()]
            op = ext.SwitchOp(values[0], [*cases], [self._join(block).block for block in blocks])
            self._branch(op, blocks)

    @translates(Family.RETURN)
    def _return(self, instruction: Instruction, values: list[SSAValue]) -> None:
        result = self.method.signature.result
        self.builder.jump(self._returns, [self.builder.in_range(each, result) for each in values])

    # Calls.

    def _should_inline(self, callee: Method, is_cold: bool) -> bool:
        builder, methods = self.builder, self.caller.methods
        if not (builder.options.inline and builder.program.may_inline(callee)):
            return False
        if len(methods) >= DEEPEST_INLINING or callee is self.method or str(callee) in methods:
            return False
        try:
            size = len(callee.code.bytecode) if callee.code else 0
            is_frugal = is_cold or builder.inlined > _INLINING_BUDGET
            if size > (TRIVIAL_SIZE if is_frugal else SMALL_SIZE):
                return False
            flow = builder.program.flow(callee)
        except Error:
            return False  # The fault is reported when the callee is compiled.
        if flow.blocks[0] in shape_of(flow).cold:
            return False
        builder.inlined += size if size > TRIVIAL_SIZE else 0
        return True

    def call(self, callee: Method, arguments: list[SSAValue]) -> SSAValue | None:
        never_ran = self.builder.program.profile.calls(self.method, self.offset) == 0
        is_cold = self.caller.is_cold or self.block in self.shape.cold or never_ran
        if not self._should_inline(callee, is_cold):
            return self.invocation(hir.CallOp, callee.ref, arguments)
        caller = Caller(self, (*self.caller.methods, str(self.method)), is_cold)
        return inline(self.builder, callee, arguments, caller)

    # The walk.

    def _changing_slots(self, block: BasicBlock) -> Collection[int] | None:
        count, writes = len(block.locals), self.shape.loop_writes
        if writes is None or not self.builder.options.propagate:
            return range(count + len(block.stack))
        if block not in writes:
            return None
        changed = writes[block]
        return {
            slot for slot in range(count + len(block.stack)) if slot >= count or changed >> slot & 1
        }

    def _dominator_of_joins(self) -> Scope | None:
        return self._entry_scope if self.shape.loop_writes is None else None

    def _pop(self, kinds: str) -> list[SSAValue]:
        count = len(slots_of(kinds))
        values = [value for value in self.stack[-count:] if value is not None]
        del self.stack[-count:]
        return values

    def _translate_block(self, block: BasicBlock) -> None:
        builder, count = self.builder, len(block.locals)
        if any(hir.is_dispatch(use.operation.parent) for use in self._joins[block].block.uses):
            self._place_dispatches()
        changing = self._changing_slots(block)
        slots = builder.open(self._joins[block], changing, self._dominator_of_joins())
        self.locals, self.stack = slots[:count], slots[count:]
        self.block, self._handlers, self._dispatch = block, block.handlers, None
        *_, last = instructions = block.instructions
        fuses = len(instructions) > 1 and last.opcode.family is Family.IF and last.pops == "I"
        fused = (
            instructions[-2] if fuses and instructions[-2].opcode.family is Family.COMPARE else None
        )
        for instruction in instructions:
            if instruction is fused:
                self._ordered = fused
                continue
            self.offset, self._scope = instruction.offset, builder.scope
            pops = (self._ordered or instruction).pops
            try:
                check_instruction(self.hierarchy, self.method, instruction)
                for check in self._interface_checks.get(instruction.offset, ()):
                    self.check_interface(check)
                values = self._pop(pops) if pops else []
                result = RULES[instruction.opcode.family](self, instruction, values)
            except LinkageError as error:
                self.fail(error)
                return
            if builder.block is None:
                return
            if result is not None:
                self.stack += (result, None) if instruction.pushes in "JD" else (result,)
        self._jump(block.successors[0])

    def _leave(self) -> SSAValue | None:
        """Build the two ways out, and go on at the normal one if anything reaches it."""
        builder, lock = self.builder, self._lock
        self._handlers, self._lock = (), None
        self._place_dispatches()
        if lock is not None and self._unlock.arrivals:
            (exception,) = builder.open(self._unlock)
            assert exception is not None
            self.monitor(hir.MonitorExitOp, lock)
            self.throw(exception)
        if not self._returns.arrivals:
            return None
        results = builder.open(self._returns)
        if lock is not None:
            self.monitor(hir.MonitorExitOp, lock)
        return results[0] if results else None

    def run(self, arguments: Sequence[SSAValue]) -> SSAValue | None:
        method, builder = self.method, self.builder
        for kind, value in zip(method.parameter_kinds, arguments, strict=True):
            self.locals += (value, None) if kind in "JD" else (value,)
        self.locals += [None] * (self.flow.code.max_locals - len(self.locals))
        if method.is_synchronized:
            lock = (
                builder.symbol(hir.ClassOp, method.owner.name) if method.is_static else arguments[0]
            )
            self.monitor(hir.MonitorEnterOp, lock)
            self._lock, self._entry_scope = lock, builder.scope
        return self._walk_from(self.block)

    def _walk_from(self, first: BasicBlock) -> SSAValue | None:
        self._jump(first)
        while self._queue:
            self._translate_block(self._blocks[heappop(self._queue)])
        return self._leave()


def inline(
    builder: Builder, method: Method, arguments: Sequence[SSAValue], caller: Caller
) -> SSAValue | None:
    """Emit a method's body, and give its result. If it never returns, `builder.block` is None."""
    if not method.is_static and builder.options.fold:
        arguments = [builder.assume_class(arguments[0], method.owner.name), *arguments[1:]]
    return Activation(builder, builder.program.flow(method), caller).run(arguments)


@contextmanager
def building(
    program: Program, name: str, parameters: str, results: str, options: Optimizations
) -> Generator[tuple[Builder, Site]]:
    """A builder for a new function with these kinds, and the way out of it for exceptions."""
    inputs, outputs = ([TYPES[kind] for kind in kinds] for kinds in (parameters, results))
    entry, unwind = Block(arg_types=inputs), _Unwind()
    function = hir.FuncOp.of(name, inputs, outputs, Region(entry))
    builder = Builder(program, function, entry, options)
    yield builder, unwind
    if unwind.block.first_use is not None:
        function.body.add_block(unwind.block)
    builder.finish()
    builder.drop_unused()


def translate(program: Program, method: Method, options: Optimizations) -> hir.FuncOp:
    """The HIR of a method that has code."""
    # In such methods, calls are left for `hir-inline`, which knows the ones that are in loops.
    is_string_recipe = method.name == CALL_SITE_METHOD and method.descriptor.endswith(f"L{STRING};")
    kinds = method.parameter_kinds, kind_of(method.signature.result)
    with building(program, str(method), *kinds, options) as (builder, way_out):
        function = builder.function
        caller = Caller(way_out, (), is_cold=function.runs_once or is_string_recipe)
        result = Activation(builder, program.flow(method), caller).run(function.entry.args)
        if builder.block is not None:
            builder.end(build.ret(result))
    return function
