"""Division, wide multiplication and variable shifts move into the registers that the CPU fixes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from xdsl.ir import Operation

from ...dialects.lir import BARRIER, GPR, OPS, SHORT_LOOP, TARGET, X86Instr
from ...dialects.mach import COPY, Field, FuncOp, Instr, Machine, Reg
from ...ir import operands_of
from ...ir.walking import ops_whose_class
from ...rewriting import Pattern, PatternSet, Rewriter, apply_once
from ..mach.stage import MachinePass
from ..ssa.edit.ops import move_before
from .flags import status_of

_PSEUDOS = {OPS[name]: name for name in OPS.with_column("is_pseudo")}
_SHIFTS = {op: OPS[name[:-1] + "c"] for op, name in _PSEUDOS.items() if op.opcode.def_count == 1}
"""For each shift by a register, the shift by `cl`."""
_PAIRS = {op: OPS[name[:-1]] for op, name in _PSEUDOS.items() if op.opcode.def_count == 2}
"""For each division and wide product, the instruction that works on `rdx:rax`."""
_NEARBY = 8
_SIGN_FILLS = {32: OPS["cdq"], 64: OPS["cqo"]}


def _instruction(op_class: type[X86Instr], *fields: Field) -> Instr:
    return op_class(*fields, *op_class.opcode.implicit_fields)


@dataclass(eq=False, repr=False)
class MergeTwins(Pattern):
    """A quotient and a remainder in one block share a division, as two halves do a product."""

    roots = tuple(_PAIRS)

    positions: Mapping[Operation, int]
    """The order of the instructions that it may merge."""
    _firsts: dict[object, X86Instr] = field(default_factory=dict[object, X86Instr], init=False)

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if op not in self.positions or op.form.registers:
            return
        first = self._firsts.setdefault((op.parent, type(op), op.rs1, op.rs2), op)
        if first.parent is op.parent and self.positions[first] < self.positions[op]:
            rewriter.replace(op, (), first.results)


class TakeLowHalf(Pattern):
    """A product is the low half of a wide one of the same factors, close by."""

    roots = (OPS["mulwide64rr"], OPS["imulwide64rr"])

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if not op.results or op.form.registers:
            return
        factors = set(operands_of(op))
        for is_earlier in (True, False):
            other: Operation | None = op
            for _ in range(_NEARBY):
                other = other and (other.prev_op if is_earlier else other.next_op)
                if other is None or status_of(other).reads:
                    break
                is_product = type(other) is OPS["imul64rr"] and len(operands_of(other)) == 2
                if is_product and set(operands_of(other)) == factors:
                    if is_earlier:
                        move_before(op, other)
                    rewriter.replace(other, (), [op.results[0]])
                    return


class ExpandPair(Pattern):
    """A division or a wide product takes its first source in `rax`, and gives `rax` and `rdx`."""

    roots = tuple(_PAIRS)
    is_required = True

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if not op.results:
            return
        code: list[Instr] = [COPY(Reg("rax"), op.rs1)]
        if op.opcode.mnemonic == "idiv":
            code.append(_instruction(_SIGN_FILLS[op.opcode.bits]))
        elif op.opcode.mnemonic == "div":
            zero = OPS["mov32ri"](GPR, 0)
            code = [zero, *code, COPY(Reg("rdx"), zero.result)]
        low, high = COPY(GPR, Reg("rax")), COPY(GPR, Reg("rdx"))
        code += [_instruction(_PAIRS[type(op)], op.rs2), low, high]
        rewriter.replace(op, code, [low.result, high.result])


class ExpandVariableShift(Pattern):
    """A shift takes its count in `rcx`."""

    roots = tuple(_SHIFTS)
    is_required = True

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        if op.results:
            *fields, count = op.fields
            shift = _SHIFTS[type(op)]
            rewriter.insert_before(COPY(Reg("rcx"), count), op)
            op.become(shift, *fields, *shift.opcode.implicit_fields)
            rewriter.notify_op_modified(op)


class EraseMark(Pattern):
    """Drops what only told earlier passes something, and stands for no code."""

    roots = (BARRIER, SHORT_LOOP)
    is_required = True

    def rewrite(self, op: X86Instr, rewriter: Rewriter) -> None:
        rewriter.erase(op)


_EXPANSIONS = PatternSet([ExpandPair(), ExpandVariableShift(), EraseMark()])


class ExpandPseudos(MachinePass):
    """Expand the three-address divisions, wide products and variable shifts, and drop marks.

    The quotient and the remainder of the same values in one block come from one division.
    """

    name = "lir-expand-pseudos"
    target = TARGET
    patterns = (MergeTwins, TakeLowHalf, *_EXPANSIONS.patterns)

    def run(self, function: FuncOp, machine: Machine) -> None:
        if not (pseudos := ops_whose_class(function.body, _PSEUDOS.__contains__)):
            return
        apply_once([MergeTwins({op: index for index, op in enumerate(pseudos)})], pseudos)
        apply_once([TakeLowHalf()], pseudos)
        apply_once(_EXPANSIONS, pseudos)
