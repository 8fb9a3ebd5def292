"""What the target of a selection rule computes, as terms over 64-bit registers.

In a register an `i1` is 0 or 1, and on RV64 an `i32` is sign-extended. Any other narrow integer has
arbitrary high bits. A rule may rely on that for its operands, and must keep it for its result, even
where the result is poison: `freeze` is only a copy.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...analysis.rv.semantics import MEANINGS, OUTSIDE, ZERO, Meaning
from ...analysis.terms import Term
from ...dialects import a64, rv
from ...dialects.a64.opcode import EXTENSIONS, SHIFTS
from ...dialects.interfaces import Operator as Op
from ...rewriting.rules.compilation import Compiled
from ...rewriting.rules.instructions import Execute, Fixed
from ...rewriting.rules.nodes import Apply, Bindings, Kind, Node
from ...rewriting.rules.selection_nodes import Choose, OfKind, Perform, bits_in
from ...rewriting.rules.terms import Action
from . import a64_meanings
from .x86_meanings import X86_MEANINGS

_X86_IMMEDIATES = {"imm8": range(-128, 128)}


def _meaning(node: Execute) -> Meaning | None:
    name = node.op_class.name
    return X86_MEANINGS.get(name) or MEANINGS.get(name.removeprefix("rv."))


def has_model(rule: Compiled) -> bool:
    """Whether it leads from integers to instructions whose meaning we know."""
    nodes = rule.nodes()
    has_casts = len({node.type for node in rule.source.walk()}) > 1
    if has_casts and not any(isinstance(node, Execute) for node in nodes):
        return False  # It may be right on one CPU and wrong on another, and does not say which.
    return all(map(_is_known, nodes))


def _is_known(node: Node) -> bool:
    match node:
        case Execute() if a64_meanings.has_meaning(node.op_class.opcode):
            return True
        case Execute():
            meaning = _meaning(node)
            result = None if meaning is None else meaning.result
            return result is not None and OUTSIDE.index not in result.inputs
        case Fixed():
            return node.value in (rv.X0, a64.XZR, *SHIFTS, *EXTENSIONS)
        case Perform():
            return isinstance(node.action, Action)
        case OfKind(meaning=None) | Apply(operator=Op.BITCAST):
            return False
    return node.type.kind not in (Kind.FLOAT, Kind.POINTER)


@dataclass(frozen=True)
class Duty:
    """What must hold of a rule's registers, besides the value of its result."""

    holds: Term
    breach: str
    """Finishes the sentence "the target ..."."""


class Registers:
    """A target at one choice of types."""

    def __init__(self, rule: Compiled, types: Bindings) -> None:
        self._types = types
        self._known: dict[Node, Term] = {}
        names = (node.op_class.name for node in rule.nodes() if isinstance(node, Execute))
        self._is_rv = all(name.startswith("rv.") for name in names)
        self.inputs: list[Node] = []
        """The source's values, and the constants. Each input has one in its low bits."""
        self.duties: list[Duty] = []
        self.size = self.size_of(rule.source)
        self.result = self._field(rule.target)
        is_proper = self.result == self._held(self.result, self.size)
        self.duties.append(Duty(is_proper, f"leaves high bits that an i{self.size} may not have"))

    def size_of(self, node: Node) -> int:
        return bits_in(self._types.type_of(node.type))

    def _field(self, node: Node) -> Term:
        if node not in self._known:
            self._known[node] = self._new_field(node)
        return self._known[node]

    def _new_field(self, node: Node) -> Term:
        match node:
            case Execute():
                return self._instruction(node)
            case Perform():
                return self._step(node)
            case Choose():
                return self._field(node.chosen(self._types))
            case Fixed():
                return ZERO
        bits, size = Term(64, index=len(self.inputs)), self.size_of(node)
        self.inputs.append(node)
        return (
            _sign_extended(bits, size) if node.is_constant and size > 1 else self._held(bits, size)
        )

    def _instruction(self, node: Execute) -> Term:
        if isinstance(node.op_class.opcode, a64.A64Opcode):
            return self._a64_instruction(node, node.op_class.opcode)
        opcode, fields = node.op_class.opcode, [self._field(each) for each in node.operands]
        kinds = opcode.kinds[opcode.def_count :]
        for operand, field, kind in zip(node.operands, fields, kinds, strict=True):
            allowed = (rv.IMMEDIATES if self._is_rv else _X86_IMMEDIATES).get(kind)
            if (allowed is not None) != operand.is_constant:
                breach = f"gives {opcode.name} a number for a register, or the reverse"
                self.duties.append(Duty(ZERO != 0, breach))
            elif allowed is not None:
                fits = (field >= allowed.start) & (field <= min(allowed.stop, 1 << 63) - 1)
                self.duties.append(Duty(fits, f"has an immediate that {opcode.name} cannot hold"))
        meaning = _meaning(node)
        assert meaning is not None and meaning.result is not None
        return meaning.result.evaluate(fields, _number, _applied)

    def _a64_instruction(self, node: Execute, opcode: a64.A64Opcode) -> Term:
        """That a sum's or a mask's constant can be encoded is left to the op's verifier."""
        fields: list[Term] = []
        modifier = None
        for each in node.operands:
            while isinstance(each, Choose):
                each = each.chosen(self._types)
            if isinstance(each, Fixed) and isinstance(each.value, str):
                modifier = each.value
            else:
                fields.append(self._field(each))
        result, limits = a64_meanings.outcome_of(opcode, fields, modifier)
        breach = f"has an immediate that {opcode.name} cannot hold"
        self.duties += (Duty(limit, breach) for limit in limits)
        return result

    def _step(self, node: Perform) -> Term:
        operand, *others = node.operands
        register = self._field(operand)
        match node.action:
            case Action.SIGN_EXTENDED:
                return _sign_extended(register, self.size_of(operand))
            case Action.ZERO_EXTENDED:
                return _zero_extended(register, self.size_of(operand))
            case Action.WRAPPED if self.size == 1:
                return register & 1
            case Action.KNOWN_SIGNED | Action.KNOWN_UNSIGNED:
                (size,) = map(self._field, others)
                shift = Op.ASHR if node.action is Action.KNOWN_SIGNED else Op.LSHR
                extension = (register << 64 - size).apply(shift, 64 - size)
                holds = (size > 0) & (size <= 64) & (register == extension)
                self.duties.append(Duty(holds, f"is not extended as {node.action} says"))
        return register

    def _held(self, bits: Term, size: int) -> Term:
        """A register whose low bits are those of `bits`."""
        if size == 1:
            return _zero_extended(bits, size)
        return _sign_extended(bits, size) if size == 32 and self._is_rv else bits


def _sign_extended(bits: Term, size: int) -> Term:
    return bits if size == 64 else bits.low(size).sext()


def _zero_extended(bits: Term, size: int) -> Term:
    return bits if size == 64 else bits.low(size).zext()


def _number(number: int, width: int) -> Term:
    return Term(width, number=number)


def _applied(step: Term, operands: list[Term]) -> Term:
    return Term(step.width, step.operator, tuple(operands))
