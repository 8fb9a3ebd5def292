"""Whether each `monitorexit` of a method is sure to find its lock held.

`javac` keeps the object in a local from `dup, astore, monitorenter` to `aload, monitorexit`, and
nests such pairs. Other code may unlock what it does not hold, which throws.
"""

from .flow import BasicBlock, Flow, can_throw
from .opcodes import Family

_Held = tuple[int, ...]
"""The locals whose objects are locked, innermost last."""


class _Unpaired(Exception):
    pass


def _held_after(block: BasicBlock, index: int, held: _Held) -> _Held:
    instruction, before = block.instructions[index], block.instructions[max(index - 2, 0) : index]
    families = [each.opcode.family for each in before]
    match instruction.opcode.family:
        case Family.MONITOR_ENTER:
            if families != [Family.SHUFFLE, Family.STORE] or before[0].opcode.mnemonic != "dup":
                raise _Unpaired
            return (*held, before[-1].operand)
        case Family.MONITOR_EXIT:
            if families[-1:] != [Family.LOAD] or held[-1:] != (before[-1].operand,):
                raise _Unpaired
            return held[:-1]
        case Family.STORE if instruction.operand in held:
            raise _Unpaired
        case _:
            return held


def has_paired_monitors(flow: Flow) -> bool:
    on_entry: dict[BasicBlock, _Held] = {flow.blocks[0]: ()}

    def reach(block: BasicBlock, held: _Held) -> None:
        if on_entry.setdefault(block, held) != held:
            raise _Unpaired

    try:
        for block in flow.blocks:  # Each comes after a block that leads to it.
            held = on_entry[block]
            for index, instruction in enumerate(block.instructions):
                for _, handler in block.handlers if can_throw(instruction) else ():
                    reach(handler, held)
                held = _held_after(block, index, held)
            for successor in block.successors:
                reach(successor, held)
    except _Unpaired:
        return False
    return True
