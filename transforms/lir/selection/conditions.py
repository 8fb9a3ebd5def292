"""Compares, and the branches, `setcc`s and `cmov`s that read them.

Every operand is put in its register before the compare, so nothing comes between it and its reader.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ....analysis.cfg import edges_into
from ....dialects import mach
from ....dialects.lir import COMPOUND, GPR, JCC, JUMP_TABLE, OPS, SETCC
from ....dialects.mach import Reg, RegClass
from ...codegen.conditions import Condition, comparison
from ...codegen.selection import is_float, selects, type_name, width
from ...codegen.selector import Destination
from .operands import OperandRules, word

_INTEGER_CODES = {
    **{"eq": "e", "ne": "ne"},
    **{"slt": "l", "sle": "le", "sgt": "g", "sge": "ge"},
    **{"ult": "b", "ule": "be", "ugt": "a", "uge": "ae"},
}
_FLOAT_CODES = {
    **{"ogt": "a", "oge": "ae", "ult": "b", "ule": "be"},
    **{"one": "ne", "ueq": "e", "ord": "np", "uno": "p"},
    **{"oeq": "e_and_np", "une": "ne_or_p"},
}
"""An unordered result sets carry, zero and parity. The other four orders are mirrored."""
_TRIVIAL_CODES = {"_true": "e", "_false": "ne"}
_EXTREMES = {"olt": "min", "ogt": "max"}


def scalar(value: SSAValue) -> str:
    """The suffix of the instructions for a float."""
    return "ss" if type_name(value.type) == "f32" else "sd"


def _zero_extended_arguments(blocks: Sequence[Block]) -> set[SSAValue]:
    """The `i32` block arguments that are zero-extended somewhere, and those that feed them."""
    arguments = {each for block in blocks[1:] for each in block.args if width(each) == 32}
    pending = [a for a in arguments if any(type(use.operation) is llvm.ZExtOp for use in a.uses)]
    found: set[SSAValue] = set(pending)
    while pending:
        argument = pending.pop()
        for edge in edges_into(argument.block):
            source = edge.arguments[argument.index]
            if isinstance(source, BlockArgument) and source in arguments and source not in found:
                found.add(source)
                pending.append(source)
    return found


class ConditionRules(OperandRules):
    _zero_extended: set[SSAValue]
    """Block arguments whose edges clear the upper half, which nearly every instruction does."""

    def declare_blocks(self) -> None:
        super().declare_blocks()
        self._zero_extended = _zero_extended_arguments(self.cfg.blocks if self.optimize else ())
        for argument in self._zero_extended:
            self.note(self.reg(argument), 32, False)

    def destination(self, block: Block, arguments: Sequence[SSAValue] = ()) -> Destination:
        passed = [
            self.extended(value, False)
            if argument in self._zero_extended and not self.is_made_at_each_use(value)
            else value
            for argument, value in zip(block.args, arguments, strict=True)
        ]
        return super().destination(block, passed)

    def compare(self, condition: Condition) -> str:
        """Set the flags, and give the condition code to read."""
        if condition.is_float:
            return self._compare_floats(condition)
        lhs, rhs, bits = condition.lhs, condition.rhs, condition.bits
        if bits == 1 and condition.is_signed:
            lhs = self.extended(lhs, True)
            rhs = -rhs if isinstance(rhs, int) else self.extended(rhs, True)
        bits, constant = max(bits, 8), self.immediate(rhs)
        if constant is None:
            self.add(OPS[f"cmp{bits}rr"], lhs, self.integer(rhs) if isinstance(rhs, int) else rhs)
        elif constant != 0:
            self.add(OPS[f"cmp{bits}ri"], lhs, constant)
        elif (mask := self.foldable(lhs)) is not None and type(mask) is llvm.AndOp:
            first, second = mask.operands
            constant = self.immediate(second)
            shape, operand = ("rr", second) if constant is None else ("ri", constant)
            self.add(OPS[f"test{bits}{shape}"], first, operand)
        else:
            self.add(OPS[f"test{bits}rr"], register := self.reg(lhs), register)
        return _INTEGER_CODES[condition.predicate]

    def _compare_floats(self, condition: Condition) -> str:
        if condition.predicate in _TRIVIAL_CODES:
            self.add(OPS["cmp32ri"], self.integer(0), 0)
            return _TRIVIAL_CODES[condition.predicate]
        if condition.predicate not in _FLOAT_CODES:
            condition = condition.mirrored()
        self.add(OPS[f"ucomi{scalar(condition.lhs)}rr"], condition.lhs, condition.rhs)
        return _FLOAT_CODES[condition.predicate]

    def branch(self, condition: Condition, then: Destination, otherwise: Destination) -> None:
        self.terminate(JCC, self.compare(condition), to=[then, otherwise])

    def jump_table(self, index: SSAValue, entries: mach.Numbers, blocks: Sequence[Block]) -> None:
        self.add(mach.COPY, Reg("r10"), index)
        self.add(JUMP_TABLE, entries, *JUMP_TABLE.opcode.implicit_fields, successors=blocks)

    def truth(self, condition: Condition) -> SSAValue:
        """0 or 1."""
        code = self.compare(condition)
        if code in COMPOUND:
            first, connective, second = code.split("_")
            byte = self.emit(SETCC, GPR, first)
            byte = self.emit(OPS[f"{connective}32rr"], GPR, byte, self.emit(SETCC, GPR, second))
        else:
            byte = self.emit(SETCC, GPR, code)
        return self.note(self.emit(OPS["movzx32_8rr"], GPR, byte), 1, False)

    @selects(llvm.ICmpOp, llvm.FCmpOp)
    def select_comparison(self, op: Operation) -> SSAValue:
        return self.truth(comparison(self, op))

    def chosen(
        self, condition: Condition, yes: SSAValue, no: SSAValue, kind: RegClass = GPR
    ) -> SSAValue:
        """One of two integers, by a conditional move."""
        bits, yes, no = word(yes), self.reg(yes), self.reg(no)
        if condition.predicate in ("oeq", "une"):
            condition = Condition("ne", self.truth(condition), 0)
        result = self.emit(OPS[f"cmov{bits}rr"], kind, no, yes, self.compare(condition))
        return self.note(result, 32, False) if bits == 32 else result

    def merged(self, condition: Condition, yes: SSAValue, no: SSAValue) -> SSAValue:
        """One of two registers, by a branch."""
        join = Block(arg_types=[yes.type])
        self.branch(condition, Destination(join, [yes]), Destination(join, [no]))
        self.enter(join)
        return join.args[0]

    @selects(llvm.SelectOp)
    def select_choice(self, op: Operation) -> SSAValue:
        flag, yes, no = op.operands
        condition = self.condition(flag)
        if not is_float(yes.type):
            return self.chosen(condition, yes, no, self.class_of(yes.type))
        if condition.is_float and condition.lhs is no and condition.rhs is yes:
            condition = condition.mirrored()
        if condition.predicate in _EXTREMES and condition.lhs is yes and condition.rhs is no:
            extreme = OPS[f"{_EXTREMES[condition.predicate]}{scalar(yes)}rr"]
            return self.emit(extreme, self.class_of(yes.type), yes, no)
        return self.merged(condition, self.reg(yes), self.reg(no))
