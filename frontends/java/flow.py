"""The first pass of both compilers: blocks, handler regions, and the kinds of locals and slots.

Kinds are inferred as the JVM's verifier infers them, and code that misuses one is refused. The
classes of references are left to `verifier`. A frame is a string with a kind for each slot.
`NOTHING` stands for the upper half of a `long` or `double`, and for a local that cannot be read.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from heapq import heappop, heappush

from .bytecode import Instruction, branch_targets, decode, falls_through
from .classes import Code, Malformed, Method, Number
from .descriptors import THROWABLE, kind_of
from .opcodes import Family

NOTHING = "-"

_ENDS_BLOCK = {Family.IF, Family.GOTO, Family.SWITCH, Family.RETURN, Family.THROW}
_NEVER_THROWS = {
    *(Family.NOP, Family.LOAD, Family.STORE, Family.INCREMENT, Family.SHUFFLE, Family.CONVERT),
    *(Family.COMPARE, Family.IF, Family.GOTO, Family.SWITCH, Family.RETURN),
}


@dataclass(eq=False)
class BasicBlock:
    """Instructions that run in sequence, all under the same handlers."""

    offset: int
    instructions: list[Instruction] = field(default_factory=list[Instruction])
    successors: list[BasicBlock] = field(default_factory=list["BasicBlock"])
    """For an `if`, the target and then the next block; for a switch, the default and each case."""
    handlers: list[tuple[str | None, BasicBlock]] = field(default_factory=lambda: [])
    """Each class caught here (`None` is all) with its handler, in order; none if nothing throws."""
    locals: str = ""
    """The kinds of the locals on entry; `stack` is likewise, with its top last."""
    stack: str = ""
    live_locals: int = 0
    """A bit for each local whose value on entry may be read, here or in a handler."""
    written_locals: int = 0
    is_loop_header: bool = False
    """Whether an edge comes to it from itself or from a later block of `Flow.blocks`."""

    def targets(self) -> Iterator[BasicBlock]:
        yield from self.successors
        for _, handler in self.handlers:
            yield handler


@dataclass(frozen=True, eq=False)
class Flow:
    method: Method
    code: Code
    blocks: list[BasicBlock]
    """The reachable blocks in reverse postorder; the first is the entry."""


@cache
def slots_of(kinds: str) -> str:
    """Kinds of values, as the slots that they fill."""
    return kinds.replace("J", "J" + NOTHING).replace("D", "D" + NOTHING)


def can_throw(instruction: Instruction) -> bool:
    opcode = instruction.opcode
    if opcode.family is Family.ARITHMETIC:
        return opcode.variant in ("div", "rem") and opcode.pushes in "IJ"
    if opcode.family is Family.CONSTANT:
        return not isinstance(instruction.operand, Number | str | None)
    return opcode.family not in _NEVER_THROWS


def frame_after(instruction: Instruction, locals: str, stack: str) -> tuple[str, str]:
    """The kinds of the locals and the stack after an instruction, given those before it."""
    opcode, operand = instruction.opcode, instruction.operand
    family = opcode.family
    if family is Family.SHUFFLE:
        count, order = operand
        taken = stack[-count:]
        # The copied slots, and those that they pass, must each hold whole values.
        if len(taken) < count or NOTHING in (taken[0], taken[order[0] if order else 0]):
            raise Malformed(f"{opcode.mnemonic} cannot apply to the stack [{stack}]")
        return locals, stack[:-count] + "".join(taken[slot] for slot in order)
    pops = slots_of(instruction.pops)
    if not stack.endswith(pops):
        raise Malformed(f"{opcode.mnemonic} needs [{pops}] on the stack, which holds [{stack}]")
    if family is Family.STORE:
        if operand + len(pops) > len(locals):
            raise Malformed(f"there is no local {operand}")
        before = locals[:operand]
        if before.endswith(("J", "D")):
            before = before[:-1] + NOTHING
        locals = before + pops + locals[operand + len(pops) :]
    elif family is Family.LOAD or family is Family.INCREMENT:
        local, kind = (operand, opcode.pushes) if family is Family.LOAD else (operand[0], "I")
        if locals[local : local + 1] != kind:
            raise Malformed(f"local {local} holds no value for {opcode.mnemonic}")
    return locals, stack[: len(stack) - len(pops)] + slots_of(instruction.pushes)


def _successors(instruction: Instruction, following: int) -> list[int]:
    targets = branch_targets(instruction)
    return [*targets, following] if falls_through(instruction) else targets


def _find_blocks(method: Method, code: Code) -> BasicBlock:
    """Cut the code into linked blocks, and give the first."""
    instructions = decode(method)
    size = len(code.bytecode)
    offsets = [instruction.offset for instruction in instructions]
    following = dict(zip(offsets, [*offsets[1:], size], strict=True))
    leaders = {0}
    for instruction in instructions:
        if instruction.opcode.family in _ENDS_BLOCK:
            leaders.add(following[instruction.offset])
            leaders.update(branch_targets(instruction))
    for handler in code.handlers:
        bounds = (handler.start, handler.target, handler.end if handler.end != size else 0)
        if handler.start >= handler.end or any(offset not in following for offset in bounds):
            raise method.error("a handler's range or target is not on an instruction")
        leaders.update(bounds)

    blocks = {offset: BasicBlock(offset) for offset in leaders if offset in following}
    block = blocks[0]
    for instruction in instructions:
        block = blocks.get(instruction.offset, block)
        block.instructions.append(instruction)
    for block in blocks.values():
        last = block.instructions[-1]
        for target in _successors(last, following[last.offset]):
            if target not in blocks:
                raise method.error(f"there is no instruction at {target} to go to", last.offset)
            block.successors.append(blocks[target])
        if code.handlers and any(map(can_throw, block.instructions)):
            _attach_handlers(block, code, blocks)
    return blocks[0]


def _attach_handlers(block: BasicBlock, code: Code, blocks: dict[int, BasicBlock]) -> None:
    for handler in code.handlers:
        if handler.start <= block.offset < handler.end:
            catches = None if handler.catches == THROWABLE else handler.catches
            block.handlers.append((catches, blocks[handler.target]))
            if catches is None:
                return


def _reverse_postorder(entry: BasicBlock) -> list[BasicBlock]:
    def later_first(block: BasicBlock) -> Iterator[BasicBlock]:
        return iter(sorted(block.targets(), key=lambda target: -target.offset))

    order: list[BasicBlock] = []
    on_path = {entry: True}
    path = [(entry, later_first(entry))]
    while path:
        block, targets = path[-1]
        target = next(targets, None)
        if target is None:
            on_path[block] = False
            order.append(path.pop()[0])
        elif target not in on_path:
            on_path[target] = True
            path.append((target, later_first(target)))
        elif on_path[target]:
            target.is_loop_header = True
    return order[::-1]


def _infer_kinds(flow: Flow) -> None:
    method, code = flow.method, flow.code
    position = {block: index for index, block in enumerate(flow.blocks)}
    reached: set[BasicBlock] = set()
    waiting: set[BasicBlock] = set()
    queue: list[int] = []

    def reach(block: BasicBlock, locals: str, stack: str) -> None:
        if block in reached:
            if stack != block.stack:
                raise Malformed(f"offset {block.offset} gets both [{stack}] and [{block.stack}]")
            if locals != block.locals:
                pairs = zip(locals, block.locals, strict=True)
                locals = "".join(new if new == old else NOTHING for new, old in pairs)
            if locals == block.locals:
                return
        reached.add(block)
        block.locals, block.stack = locals, stack
        if block not in waiting:
            waiting.add(block)
            heappush(queue, position[block])

    parameters = slots_of(method.parameter_kinds)
    if len(parameters) > code.max_locals:
        raise method.error("there are more parameters than locals")
    reach(flow.blocks[0], parameters.ljust(code.max_locals, NOTHING), "")
    result = kind_of(method.signature.result)
    while queue:
        block = flow.blocks[heappop(queue)]
        waiting.remove(block)
        locals, stack = block.locals, block.stack
        instruction = block.instructions[0]
        try:
            for instruction in block.instructions:
                if block.handlers and can_throw(instruction):
                    for _, handler in block.handlers:
                        reach(handler, locals, "L")
                locals, stack = frame_after(instruction, locals, stack)
                if max(len(stack), len(block.stack)) > code.max_stack:
                    raise Malformed(f"the stack outgrows its {code.max_stack} slots")
            if instruction.opcode.family is Family.RETURN and instruction.pops != result:
                raise Malformed(f"{instruction.opcode.mnemonic} does not fit the method's result")
            for successor in block.successors:
                reach(successor, locals, stack)
        except Malformed as fault:
            raise method.error(str(fault), instruction.offset) from None


def _find_live_locals(blocks: list[BasicBlock]) -> None:
    for block in blocks:
        for instruction in block.instructions:
            family = instruction.opcode.family
            if family is Family.LOAD:
                block.live_locals |= 1 << instruction.operand & ~block.written_locals
            elif family is Family.STORE:
                block.written_locals |= 1 << instruction.operand
            elif family is Family.INCREMENT:
                block.live_locals |= 1 << instruction.operand[0] & ~block.written_locals
                block.written_locals |= 1 << instruction.operand[0]
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            live = block.live_locals
            for successor in block.successors:
                live |= successor.live_locals & ~block.written_locals
            for _, handler in block.handlers:
                live |= handler.live_locals
            changed |= live != block.live_locals
            block.live_locals = live


def analyse(method: Method) -> Flow:
    """The flow of a method that has code."""
    code = method.code
    assert code is not None
    flow = Flow(method, code, _reverse_postorder(_find_blocks(method, code)))
    _infer_kinds(flow)
    _find_live_locals(flow.blocks)
    return flow
