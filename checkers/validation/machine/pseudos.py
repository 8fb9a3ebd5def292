"""The opcodes that LLVM has on every CPU."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import OpResult

from ....dialects.mach import Instr, Opaque, Reg, Slot
from ..nodes import MEMORY, Function, Node
from ..program import Assign, Promise, Store, Unmodelled
from .architecture import Rest
from .instruction import Instruction

_NO_CODE = ("DBG_", "CFI_INSTRUCTION", "BUNDLE", "PSEUDO_PROBE", "FAKE_USE")
_CLEARED = "a claim that upper bits are zeros"
_MAY_BE_NO_CODE = ("COPY", "IMPLICIT_DEF", "EXTRACT_SUBREG", "INSERT_SUBREG")


def translate_pseudo(instruction: Instruction) -> bool:
    name = instruction.name
    if name.startswith(_NO_CODE):
        return True
    if name.startswith("ADJCALLSTACK"):
        _adjust_stack(instruction)
    elif translate := _PSEUDOS.get(name):
        translate(instruction)
    else:
        return False
    return True


def _adjust_stack(instruction: Instruction) -> None:
    shared, amount = instruction.shared, instruction.entries[0]
    if isinstance(amount, int) and amount and not shared.frames.has_room_for_arguments:
        [pointer] = shared.physical.roots(shared.cpu.stack_pointer)
        moved = instruction.graph.offset(pointer, -amount if "DOWN" in instruction.name else amount)
        instruction.version.emit(Assign(instruction.op, pointer, moved))
    instruction.overwrite_implicit(keep=shared.kept)


def _copy(instruction: Instruction) -> None:
    """One that stays in its physical register becomes no code, and so clears no upper bits."""
    to, source = instruction.parts(0), instruction.parts(1)
    is_physical = isinstance(getattr(instruction.entries[0], "name", None), str)
    if not is_physical and to and to[0].rest is Rest.ZEROS:
        value = instruction.graph.resize(instruction.read(1, to[0].width), to[0].variable.width)
        instruction.promise(Promise(_CLEARED, instruction.graph.true), value)
    if not (is_physical and to and to == source):
        instruction.write(0, instruction.read(1))


def _kill(instruction: Instruction) -> None:
    first = instruction.entries[0] if instruction.entries else None
    if instruction.op.results or (isinstance(first, Reg) and first.is_virtual):
        if instruction.op.form.explicit_defs and len(instruction.entries) > 1:
            _copy(instruction)


def _undefined(instruction: Instruction) -> None:
    width = sum(part.width for part in instruction.parts(0))
    parts = instruction.parts(0)
    if len(parts) == 1 and parts[0].rest is not Rest.KEPT:
        variable = parts[0].variable
        undefined = instruction.graph.undefined(variable.width)
        instruction.version.emit(Assign(instruction.op, variable, undefined))
    elif width:
        instruction.write(0, instruction.graph.undefined(width))


def _span(instruction: Instruction, position: int) -> tuple[int, int]:
    index = instruction.entries[position]
    if not isinstance(index, Opaque) or not index.text.startswith("%subreg."):
        raise Unmodelled(f"{instruction.name} has a subregister index without a name")
    low, width = instruction.shared.physical.span(index.text.removeprefix("%subreg."))
    whole = 1 if instruction.name == "EXTRACT_SUBREG" else 0
    if low + width > sum(part.width for part in instruction.parts(whole)):
        raise Unmodelled(f"a register has no part {index.text}")
    return low, width


def _inserted(instruction: Instruction, whole: Node, position: int) -> Node:
    """`position` is of the part, which its index follows."""
    low, width = _span(instruction, position + 1)
    return instruction.graph.insert(whole, low, instruction.read(position, width))


def _result_width(instruction: Instruction) -> int:
    return sum(part.width for part in instruction.parts(0))


def _insert(instruction: Instruction) -> None:
    whole = instruction.read(1, _result_width(instruction))
    instruction.write(0, _inserted(instruction, whole, 2))


def _extract(instruction: Instruction) -> None:
    instruction.write(0, instruction.graph.extract(instruction.read(1), *_span(instruction, 2)))


def _widen(instruction: Instruction) -> None:
    """It only says that the upper bits are zeros, which a copy before it may not have made them."""
    graph, source = instruction.graph, instruction.fields[2]
    value = _inserted(instruction, graph.constant(0, _result_width(instruction)), 2)
    maker = source.op if isinstance(source, OpResult) else None
    is_sure = isinstance(maker, Instr) and maker.mir_name not in _MAY_BE_NO_CODE
    if not is_sure:
        instruction.promise(Promise(_CLEARED, graph.true), value)
    instruction.write(0, value)


def _sequence(instruction: Instruction) -> None:
    whole = instruction.graph.undefined(_result_width(instruction))
    for position in range(1, instruction.op.form.explicit_count - 1, 2):
        whole = _inserted(instruction, whole, position)
    instruction.write(0, whole)


def _lifetime(instruction: Instruction) -> None:
    """It leaves the slot undefined. Once the markers are dropped, nothing can rely on that."""
    if instruction.shared.has_lifetimes and isinstance(instruction.entries[0], Slot):
        graph = instruction.graph
        effect = graph.call(Function(instruction.name), [graph.false], MEMORY)
        instruction.version.emit(Store(instruction.op, instruction.read(0), effect))


_PSEUDOS: dict[str, Callable[[Instruction], None]] = {
    "COPY": _copy,
    "KILL": _kill,
    "IMPLICIT_DEF": _undefined,
    "INIT_UNDEF": _undefined,
    "INSERT_SUBREG": _insert,
    "EXTRACT_SUBREG": _extract,
    "SUBREG_TO_REG": _widen,
    "REG_SEQUENCE": _sequence,
    "LIFETIME_START": _lifetime,
    "LIFETIME_END": _lifetime,
}
