"""Landing marks, signed return addresses, and the note that tells the linker of them.

They change no register that the code uses, so they are added as a finished function is written.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from xdsl.ir import Operation

from ..diagnostics.ir import error_at
from ..dialects import mach
from ..dialects.ext.abi import CALLS_SETJMP
from ..dialects.ext.hardening import LANDING_MARKS, SHADOW_STACK, SIGNED_RETURN, Scope, scope_of
from ..dialects.mach import DEF, Flow, Instr

_NOTE_OF_PROPERTIES = 5
_TOGGLE_SIGNED = "\t.cfi_negate_ra_state"


@dataclass(frozen=True)
class BranchProtection:
    """One CPU's means."""

    call_mark: str
    jump_mark: str
    property_type: int
    bits: Mapping[str, int]
    """Of that property, by the module's attribute."""
    sign: str | None = None
    authenticate: str | None = None


def property_note(module: Operation, means: BranchProtection | None) -> list[str]:
    stated = [x for x in (LANDING_MARKS, SHADOW_STACK, SIGNED_RETURN) if x in module.attributes]
    if not stated:
        return []
    if means is None or not means.bits.keys() >= set(stated):
        raise error_at(module, f"this CPU cannot give all of {', '.join(stated)}")
    return [
        '\t.section .note.gnu.property, "a", @note',
        "\t.balign 8",
        f"\t.long 4, 16, {_NOTE_OF_PROPERTIES}",
        '\t.asciz "GNU"',
        f"\t.long {means.property_type:#x}, 4, {sum(means.bits[x] for x in stated)}, 0",
    ]


def protecting_lines(
    function: mach.FuncOp, module: Operation, means: BranchProtection | None, is_described: bool
) -> dict[Operation, list[str]]:
    """What goes right before each op. `is_described` says that there is an unwind table."""
    is_marked = LANDING_MARKS in function.attributes or LANDING_MARKS in module.attributes
    scope = scope_of(function, SIGNED_RETURN) or scope_of(module, SIGNED_RETURN)
    if not (is_marked or scope) or not (code := list(function.instructions())):
        return {}
    if means is None or (scope and means.sign is None):
        raise error_at(function, f"{function.target.data} has no such protection of branches")
    lines: dict[Operation, list[str]] = defaultdict(list)
    if is_marked:
        for op in _landings(function, code):
            lines[op].append(f"\t{means.jump_mark}")
        lines[code[0]].append(f"\t{means.call_mark}")
    if scope is Scope.ALL or (scope and _saves_return_address(function, code)):
        toggle = [_TOGGLE_SIGNED] if is_described else []
        lines[code[0]] += [f"\t{means.sign}", *toggle]
        for op, following in zip(code, [*code[1:], None], strict=True):
            if type(op) in (mach.RETURN, mach.TAIL_CALL):
                lines[op] += [f"\t{means.authenticate}", *toggle]
                if following is not None:
                    lines[following][:0] = toggle
    return lines


def _landings(function: mach.FuncOp, code: list[Instr]) -> set[Operation]:
    """Where a jump table, the unwinder or `longjmp` may go."""
    found: set[Operation | None] = set()
    for op in code:
        if op.opcode.flow is Flow.SWITCH:
            found.update(block.first_op for block in op.successors)
        elif op.opcode.flow is Flow.INVOKE:
            found.add(op.successors[1].first_op)
        elif op.opcode.flow is Flow.CALL and CALLS_SETJMP in function.attributes:
            found.add(op.next_op)
    return {op for op in found if op is not None}


def _saves_return_address(function: mach.FuncOp, code: list[Instr]) -> bool:
    link = mach.machine_of(function).return_address
    return any(
        op.opcode.is_call or any(x.name == link and x.flags & DEF for x in op.form.registers)
        for op in code
    )
