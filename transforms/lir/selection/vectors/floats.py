"""Arithmetic, comparisons and choices on lanes of floats."""

from __future__ import annotations

import math

from xdsl.ir import SSAValue

from .....dialects import ext
from .....dialects.ext import Intrinsic, build
from .....dialects.ext.lanes import has_float_lanes, lane_type, number_of
from ....ext.vectors.unit import uniform_bits
from ..float_rules import BY_CURRENT_MODE, DOWN, TOWARD_ZERO, UP
from ..fused import fused
from .code import FLOATS, LANES, Code, Forms, one

FORMS = Forms()

for _name in ("add", "sub", "mul"):
    FORMS.add(f"f{_name}", one(_name + "{kind}"), FLOATS)
FORMS.add("fdiv", one("div{kind}"), FLOATS, cost=8)
FORMS.add("sqrt", one("sqrt{kind}"), FLOATS, cost=10)
for _name, _mode in {
    "floor": DOWN,
    "ceil": UP,
    "trunc": TOWARD_ZERO,
    "rint": BY_CURRENT_MODE,
}.items():
    FORMS.add(_name, one("round{kind}", _mode), FLOATS, "sse4.1", cost=2)

_PREDICATES = {"oeq": 0, "olt": 1, "ole": 2, "uno": 3, "une": 4, "uge": 5, "ugt": 6, "ord": 7}
_MIRRORED = {"ogt": "olt", "oge": "ole", "ule": "uge", "ult": "ugt"}
for _name, _number in _PREDICATES.items():
    FORMS.add(f"f{_name}", one("cmp{kind}", _number), FLOATS)
for _name, _mirror in _MIRRORED.items():
    FORMS.add(f"f{_name}", one("cmp{kind}", _PREDICATES[_mirror], swapped=True), FLOATS)
for _name, _number in {"ueq": 8, "one": 12}.items():
    FORMS.add(f"f{_name}", one("cmp{kind}", _number), FLOATS, "avx")


@FORMS.on("fneg", FLOATS)
def _negate(v: Code, value: SSAValue) -> SSAValue:
    return v("xorps", value, v.word(1 << v.bits - 1))


@FORMS.on(Intrinsic.FMA, FLOATS, "fma")
def _fuse(v: Code, a: SSAValue, b: SSAValue, c: SSAValue) -> SSAValue:
    mnemonic, operands = fused(v.selector, a, b, c)
    return v(mnemonic + v.kind, *operands)


def _unordered(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    return v(f"cmp{v.kind}", a, b, _PREDICATES["uno"])


def _bound(value: SSAValue) -> float | None:
    """The number in all lanes of a constant, unless it is a NaN."""
    bits = uniform_bits(value)
    number = math.nan if bits is None else number_of(bits, lane_type(value.type))
    return None if math.isnan(number) else number


def _extreme(v: Code) -> str:
    """It gives its second source unless the first is strictly beyond that."""
    assert isinstance(v.op, ext.IntrinsicOp)
    return v.op.intrinsic.value[:3] + v.kind


@FORMS.on("minnum maxnum", FLOATS, cost=3)
def _extreme_number(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    a, b = (b, a) if _bound(a) is not None else (a, b)
    chosen = v(_extreme(v), a, b)
    return chosen if _bound(b) is not None else v.blend(_unordered(v, b, b), a, chosen)


@FORMS.on("minimum maximum", FLOATS, cost=4)
def _extreme_or_nan(v: Code, a: SSAValue, b: SSAValue) -> SSAValue:
    a, b = (b, a) if _bound(a) is not None else (a, b)
    mnemonic, bound = _extreme(v), _bound(b)
    is_least = mnemonic.startswith("min")
    if bound is not None:
        loses_ties = bound != 0 or (math.copysign(1, bound) > 0) == is_least
        if loses_ties:
            return v(mnemonic, b, a)
        if not is_least:
            return v(f"add{v.kind}", v(mnemonic, b, a), b)  # This makes 0.0 of -0.0.
    merged = v("orps" if is_least else "andps", v(mnemonic, a, b), v(mnemonic, b, a))
    return v.blend(_unordered(v, a, b), v(f"add{v.kind}", a, b), merged)


def _is_same(first: SSAValue, second: SSAValue) -> bool:
    bits = build.constant_bits(first)
    is_equal = bits is not None and bits == build.constant_bits(second)
    return first is second or (is_equal and first.type == second.type)


def _as_extreme(mask: SSAValue, if_set: SSAValue, if_clear: SSAValue) -> str | None:
    test = mask.owner
    if type(test) is not ext.CompareOp or test.predicate.data not in ("olt", "ogt"):
        return None
    is_less = test.predicate.data == "olt"
    if _is_same(test.lhs, if_set) and _is_same(test.rhs, if_clear):
        return "min" if is_less else "max"
    if _is_same(test.lhs, if_clear) and _is_same(test.rhs, if_set):
        return "max" if is_less else "min"
    return None


@FORMS.on("blend", LANES, "avx")
@FORMS.on("blend", LANES, cost=3)
def _blend(v: Code, mask: SSAValue, if_set: SSAValue, if_clear: SSAValue) -> SSAValue:
    if has_float_lanes(if_set.type) and (extreme := _as_extreme(mask, if_set, if_clear)):
        return v(extreme + v.kind, if_set, if_clear)
    if uniform_bits(if_clear) == 0:
        return v("andps", mask, if_set)
    if uniform_bits(if_set) == 0:
        return v("andnps", mask, if_clear)
    return v.blend(mask, if_set, if_clear)
