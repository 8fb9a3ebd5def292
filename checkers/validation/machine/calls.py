"""Calls, tail calls and returns as events."""

from __future__ import annotations

from collections.abc import Iterator

from ....dialects import mach
from ....dialects.mach import DEAD, DEF, IMPLICIT, Clobbers, Opaque, Reg, Value
from ..graph import Graph
from ..nodes import POINTER, Function, Node
from ..program import CALLEE, Argument, Assign, Event, Output, Unmodelled
from .instruction import Instruction
from .version import callee_name

_ROUTINES = ("memcpy", "memmove", "memset")
_OURS = (mach.CALL, mach.TAIL_CALL, mach.INVOKE)
_PLAIN_CALLEES = (None, "riscv-call", "riscv-plt", "x86-plt")


def passed_in(register: str) -> str:
    return f"the value put in {register}"


def on_entry(graph: Graph, root: Node) -> Node:
    return graph.symbol(f"{_name_of(root)} on entry", root.width)


def _name_of(root: Node) -> str:
    return root.data if isinstance(root.data, str) else f"register unit {root.data[1]}"


def _is_use(entry: object) -> bool:
    return not isinstance(entry, Clobbers) and not getattr(entry, "flags", 0) & DEF


def _arguments(instruction: Instruction, start: int) -> Iterator[Argument]:
    shared = instruction.shared
    seen: set[str] = set()
    for position, entry in enumerate(instruction.entries[start:], start):
        if not _is_use(entry) or any(
            p.variable in shared.kept for p in instruction.parts(position)
        ):
            continue
        is_physical = isinstance(entry, Reg) and not entry.is_virtual
        label = passed_in(str(getattr(entry, "name", ""))) if is_physical else f"operand {position}"
        if label not in seen:
            seen.add(label)
            yield Argument(label, instruction.read(position))


def _shown(instruction: Instruction, is_leaving: bool) -> Iterator[Argument]:
    """Without a prologue, a version has yet to keep what its caller owns: it is taken to."""
    shared, graph, function = instruction.shared, instruction.graph, instruction.version.function
    is_framed = shared.frames.is_framed[function]
    for root in shared.shown:
        is_freed = is_leaving and root.data == shared.cpu.stack_pointer
        value = graph.offset(root, shared.frames.freed_on_return(function) if is_freed else 0)
        yield Argument(f"the value left in {root.data}", value)
    for name in shared.callee_saved if is_leaving else ():
        value = instruction.register(name)
        if not is_framed:
            value = graph.substitute(value, {r: on_entry(graph, r) for r in graph.variables(value)})
        yield Argument(f"the value left in {name}", value)


def return_event(instruction: Instruction) -> Event:
    arguments = [*_arguments(instruction, 0), *_shown(instruction, is_leaving=True)]
    return Event(instruction.op, "the return", instruction.name, arguments, writes_memory=False)


def _callee(instruction: Instruction) -> tuple[Node, int]:
    """With the number of operands that say it, which x86-64 may make an address to load from."""
    row = instruction.row
    if row and row.operands and row.operands[0].is_address_part:
        parts = [*map(instruction.read, range(5))]
        return instruction.graph.call(Function("loaded callee"), parts, POINTER), len(parts)
    if not instruction.entries or not _is_use(instruction.entries[0]):
        raise Unmodelled(f"{instruction.name} is not modelled")
    if (found := instruction.relocation(0)) and found[0] in _PLAIN_CALLEES:
        return found[1], 1
    return instruction.read(0), 1


def call_event(instruction: Instruction, is_leaving: bool) -> Event:
    op, shared = instruction.op, instruction.shared
    callee, count = _callee(instruction)
    growth = instruction.entries[count:][:1] if instruction.name.startswith("TCRETURN") else ()
    if any(isinstance(each, int) and each < 0 for each in growth):
        raise Unmodelled("a tail call passes more on the stack than the function was given")
    passed = [*_arguments(instruction, count)]
    arguments = [Argument(CALLEE, callee), *_shown(instruction, is_leaving), *passed]
    mask = op.form.clobbers and op.form.clobbers.name
    event = Event(op, "a call", (None if type(op) in _OURS else instruction.name, mask), arguments)
    name = callee_name(instruction.entries[0])
    if name is not None:
        # A pass may know all that a function of LLVM's own or of this module does.
        is_known = isinstance(instruction.entries[0], Opaque) or instruction.version.is_defined(
            name
        )
        event.is_certain = name in shared.common_callees or not is_known
        if name in _ROUTINES and len(passed) == 3:
            event.routine = name
        elif isinstance(instruction.entries[0], Opaque) and name.startswith("__"):
            event.is_certain = False  # It stands for arithmetic, as `__multi3` does.
    return event


def translate_call(instruction: Instruction) -> Event:
    version, shared, graph = instruction.version, instruction.shared, instruction.graph
    event = call_event(instruction, is_leaving=False)
    mask = instruction.op.form.clobbers
    outputs: dict[Node, Output] = {}
    values: dict[int, Node] = {}
    for position, entry in enumerate(instruction.entries):
        if isinstance(entry, Reg) and entry.flags & DEF and not entry.is_virtual:
            is_junk = bool(entry.flags & DEAD) or entry.name == shared.cpu.link_register
            for root in (part.variable for part in instruction.parts(position)):
                is_kept = root in shared.kept and root.data not in shared.cpu.modes
                if not is_kept and not (is_junk and root in outputs):
                    outputs[root] = Output(root, _name_of(root), is_junk)
        elif isinstance(entry, Reg | Value) and entry.flags & DEF:
            width = sum(part.width for part in instruction.parts(position))
            values[position] = variable = graph.variable(("result", position), width)
            outputs[variable] = Output(variable, f"result {position}", bool(entry.flags & IMPLICIT))
    clobbered = shared.clobbered(mask and mask.name)
    for root, bits in clobbered.items():
        if not bits:
            outputs.setdefault(root, Output(root, _name_of(root), True))
    event.outputs = sorted(outputs.values(), key=lambda each: each.is_junk)
    version.emit_event(event)
    for root, bits in clobbered.items():
        if root not in outputs:
            rest = instruction.junk(root.width - bits)
            version.emit(Assign(instruction.op, root, graph.insert(root, bits, rest)))
    for position, variable in values.items():
        instruction.write(position, variable)
    return event
