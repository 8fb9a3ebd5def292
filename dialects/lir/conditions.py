"""Condition codes, by the suffix that they give `j`, `set` and `cmov`."""

_OPPOSITES = (
    ("e", "ne"),
    ("l", "ge"),
    ("le", "g"),
    ("b", "ae"),
    ("be", "a"),
    ("s", "ns"),
    ("o", "no"),
    ("p", "np"),
    ("e_and_np", "ne_or_p"),
)

NEGATED = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}

COMPOUND = frozenset({"e_and_np", "ne_or_p"})
"""Equality of floats takes two flags. Only a branch can test both."""
