"""Translates a function's blocks, and those of the calls that are to be inlined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from xdsl.dialects import llvm
from xdsl.ir import Block as IRBlock
from xdsl.ir import Operation, SSAValue

from ....analysis.cfg import CFG, ops_in
from ....dialects import ext, interfaces
from ....dialects.ext import abi
from ....dialects.ext.atomics import ordering_of_access
from ....dialects.ext.promises import NO_POISON
from ....dialects.interfaces import (
    ACCESS,
    BRANCH,
    CALL,
    EXIT,
    OFFSET,
    SLOT,
    SYMBOL_ADDRESS,
    Exit,
    effects_of,
)
from ..nodes import Node
from ..program import Branch, Edge, Event, Unmodelled
from . import accesses
from .calls import translate_call, translate_effect
from .code import Frame
from .operations import identity_of, translate_pure
from .symbols import facts_of
from .values import Lane, Value, widths_of

_DEEPEST_CALL = 8


def has_attribute(function: Operation, group: str, position: int, name: str) -> bool:
    """`group` is `arg_attrs` or `res_attrs`."""
    stated = getattr(function, group, None)
    return stated is not None and any(name in each.data for each in stated.data[position:][:1])


@dataclass
class Inlining:
    names: Container[str] = ()
    room: int = 0
    """How many more ops may be taken in."""
    done: Counter[str] = field(default_factory=Counter[str])


class Body:
    def __init__(
        self,
        frame: Frame,
        function: Operation,
        inlining: Inlining,
        names: Mapping[object, str],
        callers: Sequence[Operation] = (),
    ) -> None:
        """`names` has one for each block of the first version of the function that is judged."""
        self.frame, self.code, self.graph = frame, frame.code, frame.code.graph
        self.function = function
        self._inlining = inlining
        self._names = names
        self._stack = (*callers, function)
        self._order = CFG(function.regions[0]).blocks
        self._blocks = {each: self.code.new_block(self._name(each)) for each in self._order}

    def _name(self, block: IRBlock) -> str:
        if self.frame.context:
            return f"@{facts_of(self.function).name(self.function)} ^{block.name_hint or 'bb'}"
        known = self._names.get(self.frame.origins.get(block, block))
        return known or f"^{block.name_hint or 'bb'} (new)"

    def translate(
        self, arguments: Sequence[Value], leave: Callable[[Operation], Edge | Event]
    ) -> None:
        """From the current block on. `leave` gives the exit for each return."""
        code, frame, function = self.code, self.frame, self.function
        if abi.CALLS_SETJMP in function.attributes:
            raise Unmodelled("one of its calls may return twice")
        self._take(arguments)
        code.block.exit = Edge(self._blocks[self._order[0]])
        for block in self._order[1:]:
            frame.values.update((each, frame.variables(each)) for each in block.args)
        for block in self._order:
            code.block = self._blocks[block]
            *ops, last = block.ops
            for op in ops:
                self._translate_op(op)
            self._translate_exit(last, leave)

    def _take(self, arguments: Sequence[Value]) -> None:
        frame, graph, function = self.frame, self.graph, self.function
        copied = facts_of(function).copied_parameters(function)
        for parameter, value in zip(self._order[0].args, arguments, strict=True):
            frame.values[parameter] = value
            if parameter.index in copied:
                size, alignment = copied[parameter.index]
                self.code.forbid(function, value[0].poison, "an access through poison")
                own = accesses.allocate(frame, function, parameter, size, alignment)
                length = Lane(graph.constant(size), graph.false)
                accesses.copy(self.code, function, own, value[0].bits, length)

    def _translate_op(self, op: Operation) -> None:
        frame, code, kind = self.frame, self.code, type(op)
        if op.regions:
            raise Unmodelled(f"'{op.name}' has regions; lower it first")
        if (call := CALL[kind]) is not None:
            if not self._inline(op, call):
                translate_call(frame, op, call)
        elif (name := _symbol_named_by(op)) is not None:
            address = code.objects.symbol(code.symbols, name)
            frame.values[op.results[0]] = [Lane(address, self.graph.false)]
        elif not self._translate_memory(op):
            effects = effects_of(op)
            if effects.repeatable and not effects.observable:
                translate_pure(frame, op, effects)
            else:
                translate_effect(frame, op, effects)

    def _translate_memory(self, op: Operation) -> bool:
        frame, kind = self.frame, type(op)
        if SLOT[kind] is not None:
            is_entry = op.parent is self._order[0]
            is_once = is_entry or not CFG(self.function.regions[0]).has_cycle
            return is_once and accesses.translate_slot(frame, op)
        if (describe := OFFSET[kind]) is not None and (offset := describe(op)) is not None:
            if is_scalar := all(len(frame[each]) == 1 for each in op.operands):
                accesses.translate_offset(frame, op, offset)
            return is_scalar
        is_volatile = "volatile_" in op.properties
        match ACCESS[kind]:
            case _ if (
                isinstance(op, llvm.LoadOp | llvm.StoreOp) and ordering_of_access(op) is not None
            ):
                return False
            case _ if isinstance(op, ext.VolatileLoadOp):
                accesses.translate_load(frame, op, op.ptr, is_volatile=True)
            case _ if isinstance(op, ext.VolatileStoreOp):
                accesses.translate_store(frame, op, op.ptr, op.value, is_volatile=True)
            case _ if effects_of(op).observable and not is_volatile:
                return False
            case interfaces.Load(address=address):
                accesses.translate_load(frame, op, op.operands[address], is_volatile)
            case interfaces.Store(address=address, value=value):
                pointer, stored = op.operands[address], op.operands[value]
                accesses.translate_store(frame, op, pointer, stored, is_volatile)
            case interfaces.Transfer() as transfer:
                return accesses.translate_transfer(frame, op, transfer)
            case _:
                return False
        return True

    def _inline(self, op: Operation, call: interfaces.Call) -> bool:
        code, inlining, name = self.code, self._inlining, call.callee(op) or ""
        callee = code.symbols.ops.get(name)
        if callee is None or name not in inlining.names or len(self._stack) > _DEEPEST_CALL:
            return False
        arguments = call.arguments(op)
        if callee in self._stack or not _fits(op, arguments, callee):
            return False
        if (size := sum(1 for _ in ops_in(callee.regions[0]))) > inlining.room:
            return False
        inlining.room -= size
        inlining.done[name] += 1
        results = {each: self.frame.variables(each) for each in op.results}
        inner = Frame(code, (name, inlining.done[name]), self.frame.origins)
        onward = code.continuation()

        def leave(returning: Operation) -> Edge:
            return Edge(onward, _moves([*results.values()], [inner[v] for v in returning.operands]))

        body = Body(inner, callee, inlining, self._names, self._stack)
        body.translate([self.frame[each] for each in arguments], leave)
        self.frame.values.update(results)  # pyright: ignore[reportArgumentType, reportCallIssue]
        code.block = onward
        return True

    def _translate_exit(self, op: Operation, leave: Callable[[Operation], Edge | Event]) -> None:
        code, frame, graph = self.code, self.frame, self.graph
        how, branch, call = EXIT[type(op)], BRANCH[type(op)], CALL[type(op)]
        if how is Exit.RETURN:
            if has_attribute(self.function, "res_attrs", 0, NO_POISON):
                for lane in (lane for value in op.operands for lane in frame[value]):
                    code.forbid(op, lane.poison, "a result that is poison")
            code.block.exit = leave(op)
        elif how is Exit.UNREACHABLE:
            code.forbid(op, graph.false if code.is_first else graph.true, "unreachable code")
        elif how is Exit.THROW:
            thrown = [lane for value in op.operands for lane in frame[value]]
            arguments = accesses.passed("the exception", thrown)
            code.block.exit = Event(op, "a throw", identity_of(op), arguments, is_understood=False)
        elif branch is None:
            raise Unmodelled(f"'{op.name}' is not registered as a branch")
        elif isinstance(branch, interfaces.Jump):
            code.block.exit = self._edge(op, branch, 0)
        elif call is not None and len(op.successors) == 2:
            threw = graph.variable("whether a call throws", 1)
            translate_call(frame, op, call, None if code.is_for_runs else threw)
            returned, unwound = (self._edge(op, branch, n) for n in range(2))
            code.block.exit = returned if code.is_for_runs else Branch(op, threw, unwound, returned)
        elif isinstance(branch, interfaces.Conditional | interfaces.Switch):
            self._decide(op, branch)
        else:
            raise Unmodelled(f"'{op.name}' is not modelled")

    def _decide(self, op: Operation, branch: interfaces.Conditional | interfaces.Switch) -> None:
        code, graph = self.code, self.graph
        [(bits, poison)] = self.frame[branch.condition(op)]
        code.forbid(op, poison, "a branch on poison")
        if isinstance(branch, interfaces.Conditional):
            code.block.exit = Branch(op, bits, *(self._edge(op, branch, n) for n in range(2)))
            return
        for case, index in sorted((case, n) for n, case in enumerate(branch.cases(op), 1)):
            onward = code.continuation()
            is_case = graph.equal(bits, graph.constant(case, bits.width))
            code.block.exit = Branch(op, is_case, self._edge(op, branch, index), Edge(onward))
            code.block = onward
        code.block.exit = self._edge(op, branch, 0)

    def _edge(self, op: Operation, branch: interfaces.Branch, index: int) -> Edge:
        frame, target = self.frame, op.successors[index]
        given = [frame[each] for each in branch.arguments(op, index)]
        return Edge(self._blocks[target], _moves([frame[each] for each in target.args], given))


def _moves(variables: Sequence[Value], values: Sequence[Value]) -> list[tuple[Node, Node]]:
    lanes = zip(chain(*variables), chain(*values), strict=True)
    return [move for own, given in lanes for move in zip(own, given, strict=True)]


def _symbol_named_by(op: Operation) -> str | None:
    if isinstance(op, ext.ThreadLocalOp):
        return op.global_name.root_reference.data
    name = SYMBOL_ADDRESS[type(op)]
    return name and name(op)


def _fits(call: Operation, arguments: Sequence[SSAValue], callee: Operation) -> bool:
    """Whether the body means the same in place of the call. A `restrict` would be lost."""
    facts, parameters = facts_of(callee), callee.regions[0].blocks[0].args
    is_restricted = any(facts.is_restricted(callee, each.index) for each in parameters)
    if not facts.is_final(callee) or facts.is_variadic(callee) or is_restricted:
        return False
    given = [each.type for each in (*arguments, *call.results)]
    taken = [*(each.type for each in parameters), *(facts.result_types(callee) or ())]
    return len(arguments) == len(parameters) and widths_of(given) == widths_of(taken)
