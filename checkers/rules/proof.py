"""A rule at one choice of types, as a question for z3."""

from __future__ import annotations

from dataclasses import dataclass

from ...analysis.terms import Term
from ...dialects import rv
from ...dialects.interfaces import Operator as Op
from ...dialects.interfaces import width_of
from ...dialects.mach import Effect
from ...rewriting.rules.compilation import Compiled
from ...rewriting.rules.instructions import Execute, Fixed
from ...rewriting.rules.nodes import AnyConstant, AnyValue, Apply, Bindings, Call, Kind, Node
from ...rewriting.rules.selection_nodes import OfKind
from ..smt import Expression, bit_vector, z3
from .cases import Counterexample, Types, shown, variables_of
from .meanings import MEANING_OF

_EFFORT = 50_000_000
_NONLINEAR_EFFORT = 4_000_000
"""In z3's own steps, so that a verdict does not depend on the machine."""

_DIVISIONS = (Op.SDIV, Op.UDIV, Op.SREM, Op.UREM)
_NONLINEAR = (*_DIVISIONS, Op.MUL, Op.SMULH, Op.UMULH)
_SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR)


def is_provable(rule: Compiled) -> bool:
    """All its terms are on integers, and its instructions have a meaning that we know."""
    for node in rule.nodes():
        if isinstance(node, Call) or node.type.kind in (Kind.FLOAT, Kind.POINTER):
            return False
        if isinstance(node, Apply) and node.operator is Op.BITCAST:
            return False
        if isinstance(node, Execute) and node.op_class.name not in MEANING_OF:
            return False
        if isinstance(node, Fixed) and node.value != rv.X0:
            return False
    return True


def prove(rule: Compiled, types: Types) -> bool | Counterexample | None:
    """True for a proof, False if the rule never applies at these types, None if z3 gives up."""
    encoder = Encoder(Bindings(types=types), has_poison=not isinstance(rule.source, Execute))
    source = encoder.side(rule.source)
    guards = [encoder.value(guard).bits == 1 for guard in rule.guards]
    target = encoder.side(rule.target)
    effort = effort_for(rule)
    applies = [*guards, *encoder.premises, z3.Not(source.is_undefined)]
    if (answer := solver_for(applies, effort).check()) != z3.sat:
        return False if answer == z3.unsat else None
    denial = solver_for([*applies, z3.Not(_refines(target, source))], effort)
    if (answer := denial.check()) != z3.sat:
        return True if answer == z3.unsat else None
    return _counterexample(rule, encoder, denial.model(), source, target)


def effort_for(rule: Compiled) -> int:
    meanings = [node.meaning for node in rule.nodes() if isinstance(node, OfKind) and node.meaning]
    nodes = [*rule.nodes(), *(node for meaning in meanings for node in meaning.walk())]
    is_nonlinear = any(isinstance(node, Apply) and node.operator in _NONLINEAR for node in nodes)
    return _NONLINEAR_EFFORT if is_nonlinear else _EFFORT


def solver_for(assertions: list[Expression], effort: int) -> Expression:
    solver = z3.SolverFor("QF_BV")
    solver.set(rlimit=effort)
    solver.add(*assertions)
    return solver


@dataclass(frozen=True)
class Symbolic:
    bits: Expression
    is_poison: Expression


@dataclass(frozen=True)
class Side:
    """A source or a target."""

    result: Symbolic
    is_undefined: Expression
    overflows: Expression
    """It divides the least number by -1, which wraps in Java but traps in C."""
    seen: list[Expression]
    """What memory learns from it: an address, and for a store the value."""
    effect: Effect


def _refines(target: Side, source: Side) -> Expression:
    sizes = [[each.size() for each in side.seen] for side in (source, target)]
    if source.effect is not target.effect or sizes[0] != sizes[1]:
        return z3.BoolVal(False)
    is_same = z3.And(z3.Not(target.result.is_poison), target.result.bits == source.result.bits)
    return z3.And(
        z3.Not(target.is_undefined),
        z3.Implies(target.overflows, source.overflows),
        z3.Or(source.result.is_poison, is_same),
        *(old == new for old, new in zip(source.seen, target.seen, strict=True)),
    )


class Encoder:
    """Encodes the source first: a node that the target shares with it is the same value."""

    def __init__(self, types: Bindings, *, has_poison: bool) -> None:
        """A machine's registers always hold bits, and never poison."""
        self.has_poison = has_poison
        self.types = types
        self.premises: list[Expression] = []
        """What must hold for the rule to fire: its constants have values, and fit their fields."""
        self._values: dict[Node, Symbolic] = {}
        self._undefined: list[Expression] = []
        self._overflows: list[Expression] = []
        self._seen: list[Expression] = []
        self._memory = z3.FreshConst(z3.BitVecSort(64))
        """What a load finds. One will do, as both sides must read at the same address."""
        self._is_source = True

    def side(self, root: Node) -> Side:
        self._undefined, self._overflows, self._seen = [], [], []
        result = self.value(root)
        self._is_source = False
        effect = root.op_class.opcode.effect if isinstance(root, Execute) else Effect.NONE
        return Side(result, z3.Or(self._undefined), z3.Or(self._overflows), self._seen, effect)

    def value(self, node: Node) -> Symbolic:
        if node not in self._values:
            self._values[node] = self._encode(node)
        return self._values[node]

    def _encode(self, node: Node) -> Symbolic:
        width, never = width_of(self.types.type_of(node.type)) or 64, z3.BoolVal(False)
        match node:
            case AnyValue():
                is_poison = z3.Bool(f"{node.name} is poison") if self.has_poison else never
                return Symbolic(z3.BitVec(f"value {node.name}", width), is_poison)
            case AnyConstant():
                return Symbolic(z3.BitVec(f"constant {node.name}", width), never)
            case Apply():
                return self._operator(node, width)
            case OfKind(meaning=Node() as meaning):
                return self.value(meaning)
            case Execute():
                return Symbolic(self._instruction(node), never)
            case Fixed():
                return Symbolic(z3.BitVecVal(0, 64), never)
        return Symbolic(z3.BitVecVal(node.number(self.types), width), never)

    def _operator(self, node: Apply, width: int) -> Symbolic:
        operator, operands = node.operator, [self.value(each) for each in node.operands]
        bits = [each.bits for each in operands]
        result = bit_vector(operator, bits, width)
        poisons = [each.is_poison for each in operands]
        if operator is Op.SELECT:
            poisons = [poisons[0], z3.If(bits[0] == 1, poisons[1], poisons[2])]
        if operator in _SHIFTS:
            poisons.append(z3.UGE(bits[1], width))
        if node.folds:
            by_zero = [bits[1] == 0] if operator in _DIVISIONS else []
            self.premises.append(z3.Not(z3.Or(*poisons, *by_zero, False)))
            return Symbolic(result, z3.BoolVal(False))
        if operator in _DIVISIONS:
            self._undefined.append(z3.Or(bits[1] == 0, operands[1].is_poison))
        if operator in (Op.SDIV, Op.SREM) and width > 1:
            self._overflows.append(z3.And(bits[0] == 1 << width - 1, bits[1] == -1))
        if node.no_signed_wrap:
            poisons.append(_wraps(operator, bits, result))
        if node.is_exact:
            poisons.append(_is_inexact(operator, bits, result))
        if self._is_source and operator is not Op.SELECT:
            poisons.append(z3.FreshBool())  # The op may promise more than the rule asks.
        return Symbolic(result, z3.Or(poisons))

    def _instruction(self, node: Execute) -> Expression:
        opcode = node.op_class.opcode
        inputs: list[Expression] = []
        for operand, kind in zip(node.operands, opcode.kinds[opcode.def_count :], strict=True):
            inputs.append(self.value(operand).bits)
            if operand.is_constant and isinstance(opcode, rv.RVOpcode):
                allowed = rv.IMMEDIATES.get(kind, range(0))
                low, high = max(allowed.start, -1 << 63), min(allowed.stop, 1 << 63) - 1
                self.premises.append(z3.And(inputs[-1] >= low, inputs[-1] <= high))
        inputs.append(self._memory)
        meaning = MEANING_OF[opcode.name]
        self._seen += [encoded(term, inputs) for term in meaning.seen]
        return z3.BitVecVal(0, 64) if meaning.result is None else encoded(meaning.result, inputs)


def encoded(term: Term, inputs: list[Expression]) -> Expression:
    def step(step: Term, operands: list[Expression]) -> Expression:
        assert step.operator is not None
        return bit_vector(step.operator, operands, step.width)

    return term.evaluate(inputs, z3.BitVecVal, step)


def _is_inexact(operator: Op, operands: list[Expression], result: Expression) -> Expression:
    whole, by = operands
    return (result << by if operator in _SHIFTS else result * by) != whole


def _wraps(operator: Op, operands: list[Expression], result: Expression) -> Expression:
    if operator is Op.SHL:
        return result >> operands[1] != operands[0]
    extra = result.size() if operator is Op.MUL else 1
    exact = bit_vector(operator, [z3.SignExt(extra, each) for each in operands], 0)
    return exact != z3.SignExt(extra, result)


def _counterexample(
    rule: Compiled, encoder: Encoder, model: Expression, source: Side, target: Side
) -> Counterexample:
    def holds(condition: Expression) -> bool:
        return z3.is_true(model.eval(condition, model_completion=True))

    def number(bits: Expression) -> int:
        return model.eval(bits, model_completion=True).as_signed_long()

    def value(symbolic: Symbolic, node: Node) -> str:
        known = None if holds(symbolic.is_poison) else number(symbolic.bits)
        return shown(known, encoder.types.type_of(node.type))

    def outcome(side: Side, root: Node) -> str:
        if holds(side.is_undefined) or (holds(side.overflows) and not holds(source.overflows)):
            return "is undefined"
        access = f" and accesses memory with {list(map(number, side.seen))}" if side.seen else ""
        return f"gives {value(side.result, root)}{access}"

    inputs = {node.name: value(encoder.value(node), node) for node in variables_of(rule.source)}
    return Counterexample(inputs, outcome(source, rule.source), outcome(target, rule.target))
