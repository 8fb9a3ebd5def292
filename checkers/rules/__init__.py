"""Checks that a rule's target may stand for its source.

It may if, for all inputs on which the guard holds and the source is defined, the target is defined
too, and gives the source's value unless that is poison. Poison comes from an input, a broken
promise such as `nsw`, or a shift by the width or more. Dividing by zero or poison is undefined.
"""

from ...diagnostics import Error
from ...rewriting.rules import Rule
from .cases import Counterexample, Verdict, typings
from .proof import is_provable, prove
from .trial import try_edge_values

__all__ = ["Counterexample", "Verdict", "check_rule"]


def check_rule(rule: Rule) -> Verdict:
    """Prove it at each choice of widths where z3 can finish, and test it at the rest."""
    verdict, can_prove = Verdict(), is_provable(rule.compiled)
    for types in typings(rule.compiled):
        outcome = prove(rule.compiled, types) if can_prove else None
        results = verdict.proved
        if outcome is None:
            can_prove, results = False, verdict.tested  # Wider types come later, and are harder.
            outcome = try_edge_values(rule.compiled, types)
        if isinstance(outcome, Counterexample):
            verdict.counterexample = outcome
            return verdict
        if outcome:
            results.append(types)
    if not verdict.proved and not verdict.tested:
        raise Error(f"the rule '{rule.name}' never applies: nothing passes its guard", rule.place)
    return verdict
