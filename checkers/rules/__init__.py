"""Checks that a rule's target may stand for its source.

It may if, for all inputs on which the guard holds and the source is defined, the target is defined
too, and gives the source's value unless that is poison. Poison comes from an input, a broken
promise such as `nsw`, or a shift by the width or more. Dividing by zero or poison is undefined.
`registers` says what more is asked of a rule that selects RV64 instructions.
"""

from ...diagnostics import Error
from ...rewriting.rules import Rule
from ...rewriting.rules.compilation import Compiled
from ...rewriting.rules.instructions import Execute
from ...rewriting.rules.nodes import Call
from .cases import Counterexample, Verdict, typings
from .proof import is_provable, prove
from .registers import has_model
from .selection import prove_selection, try_selection
from .trial import try_edge_values

__all__ = ["Counterexample", "Verdict", "check_rule"]


_NO_MODEL = "what its instructions compute has no model, so only running them can tell"


def check_rule(rule: Rule) -> Verdict:
    """Prove it at each choice of widths where z3 can finish, and test it at the rest."""
    compiled = rule.compiled
    verdict = _check_selection(compiled) if compiled.is_selection else _check_identity(compiled)
    if verdict == Verdict():
        raise Error(f"the rule '{rule.name}' never applies: nothing passes its guard", rule.place)
    return verdict


def _check_identity(rule: Compiled) -> Verdict:
    verdict, can_prove = Verdict(), is_provable(rule)
    for types in typings(rule):
        if can_prove and (outcome := prove(rule, types)) is not None:
            verdict.add(outcome, types, is_proof=True)
        elif any(isinstance(node, Execute) for node in rule.nodes()):
            return Verdict(obstacle="z3 could not finish" if can_prove else _NO_MODEL)
        else:
            can_prove = False  # Wider types come later, and are harder.
            verdict.add(try_edge_values(rule, types), types, is_proof=False)
        if verdict.counterexample is not None:
            break
    return verdict


def _check_selection(rule: Compiled) -> Verdict:
    """z3 is asked at every width, as a division is easiest at the instruction's own."""
    if not has_model(rule):
        return Verdict(obstacle=_NO_MODEL)
    verdict, can_prove = Verdict(), not any(isinstance(node, Call) for node in rule.nodes())
    for types in typings(rule):
        if can_prove and (outcome := prove_selection(rule, types)) is not None:
            verdict.add(outcome, types, is_proof=True)
        else:
            verdict.add(try_selection(rule, types), types, is_proof=False)
        if verdict.counterexample is not None:
            break
    return verdict
