"""Which locals JET also keeps in registers, in the innermost loops that call no method.

A store goes to both the register and the frame. So the frame is always right, for handlers, the
collector and on-stack replacement alike, and a way out of the loop has nothing to do. The registers
are filled on the way in, and again after the runtime may have moved objects.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ...frontends.java.bytecode import Instruction
from ...frontends.java.flow import BasicBlock, Flow
from ...frontends.java.opcodes import Family
from .assembler import R8, R9, R13, R14

GENERAL_PINS = (R8, R9, R13, R14)
_VECTOR_PINS = tuple(range(2, 8))
_LARGEST_SHUFFLE = 4
"""The operand stack is left with so many general registers."""
_MATH = ("java/lang/Math", "java/lang/StrictMath")
_EXPANDED = {
    *(("sqrt", "(D)D"), ("abs", "(D)D"), ("abs", "(F)F"), ("abs", "(I)I"), ("abs", "(J)J")),
    *(("min", "(II)I"), ("max", "(II)I"), ("min", "(JJ)J"), ("max", "(JJ)J")),
}


@dataclass(frozen=True)
class Pin:
    local: int
    kind: str
    register: int


Pins = tuple[Pin, ...]


def is_expanded(call: Instruction) -> bool:
    """Whether JET has a few instructions in place of the call."""
    ref = call.operand
    return ref.owner in _MATH and (ref.name, ref.descriptor) in _EXPANDED


def _innermost_loops(flow: Flow) -> Iterator[set[BasicBlock]]:
    """Those that only their header lets control into, and by no exception."""
    position = {block: index for index, block in enumerate(flow.blocks)}
    handlers = {handler for block in flow.blocks for _, handler in block.handlers}
    sources: dict[BasicBlock, list[BasicBlock]] = defaultdict(list)
    for block in flow.blocks:
        for target in block.targets():
            sources[target].append(block)
    for header in (block for block in flow.blocks if block.is_loop_header):
        body = {header}
        pending = [block for block in sources[header] if position[block] >= position[header]]
        while pending:
            if (block := pending.pop()) not in body:
                if block.is_loop_header or position[block] < position[header]:
                    break
                body.add(block)
                pending += sources[block]
        else:
            if handlers.isdisjoint(body):
                yield body


def _needs_every_register(instruction: Instruction) -> bool:
    if instruction.opcode.family is Family.SHUFFLE:
        _, order = instruction.operand
        return len(order) > _LARGEST_SHUFFLE
    return instruction.opcode.family is Family.INVOKE and not is_expanded(instruction)


def _choose(body: set[BasicBlock]) -> Pins:
    uses: Counter[int] = Counter()
    kinds: dict[int, set[str]] = defaultdict(set)
    for block in sorted(body, key=lambda block: block.offset):
        for instruction in block.instructions:
            family, operand = instruction.opcode.family, instruction.operand
            if family is Family.LOAD:
                uses[operand] += 1
                kinds[operand].add(instruction.pushes)
            elif family is Family.STORE:
                kinds[operand].add(instruction.pops)
            elif family is Family.INCREMENT:
                uses[operand[0]] += 2
                kinds[operand[0]].add("I")
            elif _needs_every_register(instruction):
                return ()
    general, vector = iter(GENERAL_PINS), iter(_VECTOR_PINS)
    pins: list[Pin] = []
    for local, _ in uses.most_common():
        kind, *others = kinds[local]
        if not others and (register := next(vector if kind in "FD" else general, None)):
            pins.append(Pin(local, kind, register))
    return tuple(pins)


def pins_by_block(flow: Flow) -> dict[BasicBlock, Pins]:
    """The blocks of one loop share one tuple."""
    found: dict[BasicBlock, Pins] = {}
    if any(block.is_loop_header for block in flow.blocks):
        for body in _innermost_loops(flow):
            if pins := _choose(body):
                found |= dict.fromkeys(body, pins)
    return found
