"""Two vector instructions in SSA form that are one, where only the second uses the first."""

from __future__ import annotations

from xdsl.ir import BlockArgument, OpResult

from ....dialects import a64
from ....dialects.a64 import VECTOR
from ....dialects.a64.arrangements import Arranged, Arrangement, whole
from ....dialects.mach import Field, Instr
from ....rewriting import Pattern, Rewriter

_Kinds = dict[type[Instr], type[Instr]]
_SAME, _BY_ELEMENT, _HALVES = a64.LANEWISE, a64.BY_ELEMENT, a64.TWO_WIDTHS


def _multiplying(plain: str, long: str) -> _Kinds:
    return {
        _SAME["mul"]: _SAME[plain],
        _BY_ELEMENT["mul"]: _BY_ELEMENT[plain],
        **{a: b for s in "su" for a, b in zip(_HALVES[f"{s}mull"], _HALVES[s + long], strict=True)},
    }


def _adding(sign: str) -> _Kinds:
    names = {"shr": "sra", "rshr": "rsra", "abd": "aba"}
    return {
        **{_SAME[sign + term]: _SAME[sign + total] for term, total in names.items()},
        **dict(zip(_HALVES[f"{sign}abdl"], _HALVES[f"{sign}abal"], strict=True)),
        a64.PAIRWISE[f"{sign}addlp"]: a64.PAIRWISE[f"{sign}adalp"],
    }


_ACCUMULATING: dict[type[Instr], _Kinds] = {
    _SAME["add"]: _multiplying("mla", "mlal") | _adding("s") | _adding("u"),
    _SAME["sub"]: _multiplying("mls", "mlsl"),
}
_AFTER_SHIFT: dict[type[Instr], _Kinds] = {
    _HALVES[narrowing].low: {
        _SAME[sign + shift]: _HALVES[fused.format(shift)].low
        for sign in signs
        for shift in ("shr", "rshr")
    }
    for narrowing, signs, fused in (
        ("xtn", "su", "{}n"),
        ("sqxtn", "s", "sq{}n"),
        ("uqxtn", "u", "uq{}n"),
        ("sqxtun", "s", "sq{}un"),
    )
}
_HIGH_FORMS = {low: high for low, high in _HALVES.values() if low.opcode.kinds[0] == "low"}
_OF_PAIRS = {_SAME[name[:-1]]: kind for name, kind in a64.PAIRWISE.items() if name[:-1] in _SAME}


def _feeding(field: Field, user: Instr) -> Instr | None:
    """The instruction that makes `field` for `user` alone, in its block."""
    if type(field) is not OpResult or not field.has_one_use() or field.op.parent is not user.parent:
        return None
    return field.op if isinstance(field.op, Instr) and not field.op.flags else None


def _result_of(op: Arranged) -> Arrangement:
    own = op.arrangement
    match op.opcode.kinds[0]:
        case "wide":
            return whole(2 * own.bits)
        case "pairs":
            return Arrangement(own.lanes // 2, 2 * own.bits)
        case _:
            return own


def _covers(op: Arranged, wanted: Arrangement) -> bool:
    """A bitcast is no instruction, so the lanes of the two may differ."""
    made = _result_of(op)
    return made.bits == wanted.bits and made.lanes >= wanted.lanes


def _fuse(rewriter: Rewriter, op: Instr, fused: Instr, *absorbed: Instr) -> None:
    rewriter.replace(op, fused)
    for each in absorbed:
        rewriter.erase(each)


class AccumulateLanes(Pattern):
    """A product, a distance or a shift is added in the instruction that makes it."""

    roots = tuple(_ACCUMULATING)

    def rewrite(self, op: Arranged, rewriter: Rewriter, /) -> None:
        lhs, rhs = op.sources
        for total, term in ((lhs, rhs), (rhs, lhs)) if type(op) is _SAME["add"] else ((lhs, rhs),):
            inner = _feeding(term, op)
            if isinstance(inner, Arranged) and _covers(inner, op.arrangement):
                if (kind := _ACCUMULATING[type(op)].get(type(inner))) is not None:
                    fused = kind(VECTOR, total, *inner.sources, str(inner.arrangement))
                    return _fuse(rewriter, op, fused, inner)


class ShiftAndNarrow(Pattern):
    """A narrowing takes over the right shift before it."""

    roots = tuple(_AFTER_SHIFT)

    def rewrite(self, op: Arranged, rewriter: Rewriter, /) -> None:
        inner, own = _feeding(op.rs1, op), op.arrangement
        if isinstance(inner, Arranged) and (kind := _AFTER_SHIFT[type(op)].get(type(inner))):
            vector, count = inner.sources
            if inner.arrangement.bits == 2 * own.bits and count in range(own.bits + 1):
                _fuse(rewriter, op, kind(VECTOR, vector, count, str(own)), inner)


class NarrowIntoHighHalf(Pattern):
    """A narrowing whose result goes above another writes it there itself."""

    roots = (a64.PERMUTATIONS["zip1"],)

    def rewrite(self, op: Arranged, rewriter: Rewriter, /) -> None:
        low, high = op.sources
        inner = _feeding(high, op)
        if op.arrangement == whole(64) and isinstance(inner, Arranged):
            if (kind := _HIGH_FORMS.get(type(inner))) is not None:
                _fuse(
                    rewriter, op, kind(VECTOR, low, *inner.sources, str(inner.arrangement)), inner
                )


class JoinNeighbouringLanes(Pattern):
    """An op on the even and the odd lanes of two registers is its pairwise form."""

    roots = tuple(_OF_PAIRS)

    def rewrite(self, op: Arranged, rewriter: Rewriter, /) -> None:
        own, (even, odd) = op.arrangement, (_feeding(each, op) for each in op.sources)
        family = "uzp" if own.lanes > 2 else "zip"
        if not (isinstance(even, Arranged) and isinstance(odd, Arranged)):
            return
        kinds = [a64.PERMUTATIONS[family + part] for part in "12"]
        is_alike = even.sources == odd.sources and even.arrangement == odd.arrangement == own
        if [type(even), type(odd)] == kinds and is_alike:
            _fuse(rewriter, op, _OF_PAIRS[type(op)](VECTOR, *even.sources, str(own)), even, odd)


class LoadIntoEachLane(Pattern):
    """A scalar that is loaded only to be repeated is loaded with `ld1r`."""

    roots = (a64.DUP_W, a64.DUP_LANE)

    def rewrite(self, op: Arranged, rewriter: Rewriter, /) -> None:
        (scalar, *lane), own = op.sources, op.arrangement
        load = _feeding(scalar, op)
        forms = None if load is None else a64.ACCESSES.get(type(load))
        if load is None or forms is None or type(load) is not forms.plain or any(lane):
            return
        match load.fields:
            case [_, OpResult() | BlockArgument() as base, 0] if 8 * forms.size == own.bits:
                rewriter.insert_before(fused := a64.LD1R(VECTOR, base, str(own)), load)
                rewriter.replace(op, (), fused.results)
                rewriter.erase(load)
            case _:
                pass


PATTERNS = (
    *(AccumulateLanes, ShiftAndNarrow, NarrowIntoHighHalf),
    *(JoinNeighbouringLanes, LoadIntoEachLane),
)
