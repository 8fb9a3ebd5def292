"""How a MIR block ends.

MIR ends a block with any number of branches, and xDSL with one op. A lone jump, or a conditional
branch with its jump or fall-through, becomes that op. Anything else keeps its instructions as
generic ops, and `mach.leave` holds the edges.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...dialects import mach
from ...dialects.mach import BlockRef, Flow, Instr
from ...dialects.mach.instruction import BUNDLED
from ...dialects.mach.mir import FALLS_THROUGH, GUESSED, spelling_of
from .body import BlockText, Line


@dataclass(frozen=True, slots=True)
class Ending:
    op_class: type[Instr]
    line: Line
    """The terminator's own fields, without the blocks that it names."""
    successors: list[int]
    taken: int = 0
    """How many of the block's last lines it stands for."""
    jump_notes: tuple[str, ...] = ()


def ending_of(block: BlockText, following: BlockText | None, target: str) -> Ending:
    listed = None if block.successors is None else [number for number, _ in block.successors]
    ending = _modelled(block, following, listed, target)
    if ending is not None and not any(_branches(line) for line in _before(block, ending)):
        if listed is None or sorted(listed) == sorted(set(ending.successors)):
            return ending
    if listed is not None:
        return Ending(mach.LEAVE, _nothing(block), listed)
    named = [n for line in block.lines if _branches(line) for n in line.targets]
    stops = ending is not None and ending.taken and FALLS_THROUGH not in ending.line.flags
    if (
        following is not None
        and not (stops or _stops(block, target))
        and _expects(following, block)
    ):
        named.append(following.number)
    return Ending(mach.LEAVE, _nothing(block, GUESSED), list(dict.fromkeys(named)))


def _before(block: BlockText, ending: Ending) -> list[Line]:
    return block.lines[: len(block.lines) - ending.taken]


def _branches(line: Line) -> bool:
    return not line.is_phi and BlockRef in map(type, line.entries)


def _expects(block: BlockText, predecessor: BlockText) -> bool:
    return all(predecessor.number in line.targets for line in block.lines if line.is_phi)


def _nothing(block: BlockText, *flags: str) -> Line:
    return Line(block.lines[-1].number if block.lines else block.line, "", [], flags)


def _without_target(line: Line, *flags: str) -> Line:
    entries = [entry for entry in line.entries if type(entry) is not BlockRef]
    return replace(line, entries=entries, flags=(*line.flags, *flags))


def _modelled(
    block: BlockText, following: BlockText | None, listed: list[int] | None, target: str
) -> Ending | None:
    """The one op that the block's last lines amount to, if they have a shape that we know."""
    spelling = spelling_of(target)
    if spelling.jump is None:
        return None
    lines = [line for line in block.lines[-2:] if BUNDLED not in block.lines[-1].flags]
    jump = lines.pop() if lines and lines[-1].opcode == spelling.jump else None
    if jump is not None and (len(jump.entries) != 1 or not jump.targets):
        return None
    last = lines[-1] if lines and BUNDLED not in lines[-1].flags else None
    op_class = _ending_class(last, target) if last else None
    flow = op_class.opcode.flow if op_class else Flow.NEXT
    onward = jump.targets if jump else [following.number] if following else []

    if last and op_class and flow is Flow.BRANCH:
        if len(last.targets) != 1 or not onward or (jump and jump.flags):
            return None
        if jump is None:
            return Ending(op_class, _without_target(last, FALLS_THROUGH), last.targets + onward, 1)
        return Ending(op_class, _without_target(last), last.targets + onward, 2, jump.notes)
    if jump is not None:
        return Ending(mach.JUMP, _without_target(jump), onward, 1)
    if last and op_class and flow is Flow.EXIT:
        return Ending(op_class, last, [], 1)
    if last and op_class and flow is Flow.SWITCH:
        return Ending(op_class, last, listed or [], 1)
    if listed is None and _may_stop(block, target):
        return None
    if listed == [] or not onward:
        return Ending(mach.UNREACHABLE, _nothing(block), [])
    return Ending(mach.JUMP, _nothing(block, FALLS_THROUGH), onward)


def _ending_class(line: Line, target: str) -> type[Instr] | None:
    spelling = spelling_of(target)
    if not spelling.follows_tables:
        return spelling.by_name.get(line.opcode)
    if (row := _description(line.opcode, target)) is None:
        return None
    op_class = mach.Builder(target, row).op_class
    blocks = [n for n, entry in enumerate(line.entries) if type(entry) is BlockRef]
    is_usual = blocks == ([row.target_position] if op_class is mach.BRANCH else [])
    return op_class if is_usual else None


def _description(opcode: str, target: str) -> mach.Description | None:
    table = mach.opcode_table(target)
    return table and table.get(opcode)


def _last_opcode(block: BlockText) -> str:
    opcodes = (line.opcode for line in reversed(block.lines))
    return next((opcode for opcode in opcodes if not opcode.startswith("DBG_")), "")


def _stops(block: BlockText, target: str) -> bool:
    """Whether control is known not to pass the last real instruction."""
    last = _last_opcode(block)
    row = _description(last, target)
    return last == "G_BR" or (row is not None and row.is_barrier)


def _may_stop(block: BlockText, target: str) -> bool:
    """Without a description, that goes by whether the name is a return's, a tail call's or such."""
    last = _last_opcode(block)
    if spelling_of(target).follows_tables and (row := _description(last, target)):
        return row.is_barrier
    return any(word in last for word in ("RET", "TAIL", "BRIND", "SETPC", "ENDPGM", "Jump"))
