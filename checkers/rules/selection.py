"""An RV64 selection rule at one choice of types: proved, or else run on edge values."""

from __future__ import annotations

import random

from ...analysis.folding import signed, unsigned
from ...rewriting.rules.compilation import Compiled
from ...rewriting.rules.nodes import Bindings, Node
from ..smt import Expression, z3
from .cases import Counterexample, Types, shown, variables_of
from .proof import Encoder, effort_for, encoded, solver_for
from .registers import Registers
from .trial import defined_examples, shown_inputs, value_of


def prove_selection(rule: Compiled, types: Types) -> bool | Counterexample | None:
    """True for a proof, False if the rule never applies at these types, None if z3 gives up."""
    encoder = Encoder(Bindings(types=types), has_poison=True)
    registers = Registers(rule, encoder.types)
    source = encoder.side(rule.source)
    guards = [encoder.value(guard).bits == 1 for guard in rule.guards]
    inputs = [_with_any_high_bits(encoder.value(node).bits) for node in registers.inputs]
    applies = [*guards, *encoder.premises, z3.Not(source.is_undefined)]
    if (answer := solver_for(applies, effort_for(rule)).check()) != z3.sat:
        return False if answer == z3.unsat else None

    result = z3.Extract(registers.size - 1, 0, encoded(registers.result, inputs))
    is_same = z3.Or(source.result.is_poison, result == source.result.bits)
    duties = [encoded(duty.holds, inputs) == 1 for duty in registers.duties]
    denial = solver_for([*applies, z3.Not(z3.And(is_same, *duties))], effort_for(rule))
    if (answer := denial.check()) != z3.sat:
        return True if answer == z3.unsat else None

    def number(bits: Expression) -> int:
        return denial.model().eval(bits, model_completion=True).as_signed_long()

    def value(node: Node) -> str:
        symbolic = encoder.value(node)
        is_poison = z3.is_true(denial.model().eval(symbolic.is_poison, model_completion=True))
        return shown(None if is_poison else number(symbolic.bits), encoder.types.type_of(node.type))

    variables = {node.name: value(node) for node in variables_of(rule.source)}
    outcome = _outcome(registers, list(map(number, inputs)))
    return Counterexample(variables, f"gives {value(rule.source)}", outcome)


def _with_any_high_bits(bits: Expression) -> Expression:
    rest = 64 - bits.size()
    return z3.Concat(z3.FreshConst(z3.BitVecSort(rest)), bits) if rest else bits


def try_selection(rule: Compiled, types: Types) -> bool | Counterexample:
    """True if the sides agree, and False if no edge values pass the guard."""
    registers, noise = Registers(rule, Bindings(types=types)), random.Random(0)

    def with_any_high_bits(node: Node, found: Bindings) -> int:
        size = registers.size_of(node)
        return noise.getrandbits(64) << size | unsigned(int(value_of(node, found) or 0), size)

    applies = False
    for found, expected in defined_examples(rule, types):
        applies = True
        inputs = [with_any_high_bits(node, found) for node in registers.inputs]
        is_same = expected in (None, signed(registers.result.fold(inputs), registers.size))
        if not is_same or not all(duty.holds.fold(inputs) for duty in registers.duties):
            source = f"gives {shown(expected, found.type_of(rule.source.type))}"
            return Counterexample(shown_inputs(rule, found), source, _outcome(registers, inputs))
    return applies


def _outcome(registers: Registers, inputs: list[int]) -> str:
    result = registers.result.fold(inputs)
    breaches = [duty.breach for duty in registers.duties if not duty.holds.fold(inputs)]
    gives = f"gives i{registers.size} {signed(result, registers.size)}"
    return " and ".join([f"{gives} in the register {unsigned(result, 64):#x}", *breaches[:1]])
