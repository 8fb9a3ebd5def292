"""The conditional selects of AArch64. Each follows the compare that sets the flags for it."""

from collections.abc import Callable

from xdsl.ir import SSAValue

from ...analysis.terms import Term
from ...dialects.a64 import CMP, XZR
from ...dialects.a64.opcode import NEGATED
from ...rewriting.rules import *
from ...rewriting.rules.selection import *
from ..codegen.selector import Selector
from .conditions import code_if_set
from .forms import a64, floating, general
from .operands import or_zero, size

CSEL, CSINC, CSINV, CSNEG = map(general, ("csel", "csinc", "csinv", "csneg"))


def _code_if_clear(selector: Selector, value: SSAValue) -> str:
    return NEGATED[code_if_set(selector, value)]


def _code_if_not_negative(selector: Selector, value: SSAValue) -> str:
    selector.add(CMP[size(value)], value, 0)
    return "ge"


def _is_foldable(selector: Selector, value: SSAValue) -> bool:
    return selector.foldable(value) is not None


if_set, if_clear = step(code_if_set, flag), step(_code_if_clear, flag)
kept = step(or_zero, x)
is_number = bits(x) > 1


def _changing(side: str, choice: Callable[[Term | int], Term], code: Term) -> list[Rule]:
    """The selects of `x` and another value, which the instruction makes where `code` fails."""
    negated, next_, inverted = map(single_use, (-y, y + 1, ~y))
    return [
        rule(f"a64-select-one-{side}", choice(1), CSINC(kept, XZR, code)),
        rule(f"a64-select-ones-{side}", choice(-1), CSINV(kept, XZR, code), when=is_number),
        rule(f"a64-select-negated-{side}", choice(negated), CSNEG(kept, y, code), when=is_number),
        rule(f"a64-select-next-{side}", choice(next_), CSINC(kept, y, code), when=is_number),
        rule(f"a64-select-inverted-{side}", choice(inverted), CSINV(kept, y, code), when=is_number),
    ]


a, b = float_value("a"), float_value("b")

AND, BIC, ADD = map(general, ("and", "bic", "add"))


def _by_sign(name: str, test: Term, is_negative: bool) -> list[Rule]:
    """The sign, spread over a register, is a mask that needs no compare."""
    sign, when = (z, "asr", bits(z) - 1), (bits(z) >= 32, bits(x) == bits(z))
    held, failed = (AND, BIC) if is_negative else (BIC, AND)
    return [
        rule(f"a64-keep-if-{name}", select(test, x, 0), held(x, *sign), when),
        rule(f"a64-clear-if-{name}", select(test, 0, x), failed(x, *sign), when),
    ]


RULES = [
    *_by_sign("negative", slt(z, 0), is_negative=True),
    *_by_sign("not-negative", sgt(z, -1), is_negative=False),
    rule(
        "a64-add-if-negative",
        select(slt(x, 0), single_use(x + y), x),
        ADD(x, AND(in_register(y), x, "asr", bits(x) - 1)),
        when=bits(x) >= 32,
    ),
    rule(
        "a64-clear-unless-positive",
        select(sgt(x, 0), x, 0),
        BIC(x, x, "asr", bits(x) - 1),
        bits(x) >= 32,
    ),
    rule(
        "a64-spread-flag",
        sext(flag),
        known_signed(a64.csinv_x(XZR, XZR, if_clear), 1),
        when=(bits(flag) == 1, hint(_is_foldable, flag)),
    ),
    rule("a64-select-float", select(flag, a, b), floating("fcsel")(a, b, if_set)),
    *_changing("second", lambda other: select(flag, x, other), if_set),
    *_changing("first", lambda other: select(flag, other, x), if_clear),
    rule("a64-select", select(flag, x, y), CSEL(kept, step(or_zero, y), if_set), bits(x) <= 64),
    rule("a64-abs", abs_(x), CSNEG(x, x, step(_code_if_not_negative, x)), when=bits(x) >= 32),
]

ADD_FLAG = rule(
    "a64-add-flag",
    x + single_use(zext(flag)),
    CSINC(x, x, if_clear),
    when=(bits(flag) == 1, hint(_is_foldable, flag)),
)
NEGATE_FLAG = rule(
    "a64-negate-flag",
    -single_use(zext(flag)),
    CSINV(XZR, XZR, if_clear),
    when=(bits(flag) == 1, hint(_is_foldable, flag)),
)
"""These two take their turn among the sums."""
