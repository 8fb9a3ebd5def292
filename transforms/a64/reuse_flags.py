"""Compares that arithmetic can make on the side, or that have been made already."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import cast

from xdsl.ir import Block, Operation

from ...analysis.cfg import edges_into
from ...analysis.kept import cfg_of
from ...dialects import a64, mach
from ...dialects.mach import Effect, Field, Flow, Instr
from ...ir import ops_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..mach.stage import MachinePass
from .registers import as_read, written_by

_WINDOW = 12
"""How many instructions may lie between a compare and the one that takes it over."""

_TESTS = (a64.CMP, a64.CMN, a64.TST, a64.FCMP, a64.FCMP_ZERO)
_COMPARES = frozenset(kind for forms in _TESTS for kind in forms.values())
_CMP, _CMN = tuple(a64.CMP.values()), tuple(a64.CMN.values())
_SETTING = {
    plain[bits]: setting[bits]
    for plain, setting in ((a64.ADD, a64.ADDS), (a64.SUB, a64.SUBS), (a64.AND, a64.ANDS))
    for bits in plain
}
_TWINS = {
    compare[bits]: plain[bits]
    for compare, plain in ((a64.CMP, a64.SUB), (a64.CMN, a64.ADD), (a64.TST, a64.AND))
    for bits in plain
}
"""For each compare, the instruction that keeps the result which it drops."""

Codes = Mapping[str, str]
"""For the conditions that other flags can answer too, their new names."""

_BY_SIGN_AND_ZERO = {"eq": "eq", "ne": "ne", "lt": "mi", "ge": "pl"}
_AFTER_AND = {code: code for code in ("eq", "ne", "lt", "ge", "gt", "le")}
_BY_CARRY = {"lo": "hs", "hs": "lo"}
_BY_BORROW = {"eq": "lo", "ne": "hs"}
_WITH_GREATER_CONSTANT = {"gt": "ge", "le": "lt", "hi": "hs", "ls": "lo"}
_WITH_LESSER_CONSTANT = {new: old for old, new in _WITH_GREATER_CONSTANT.items()}


@cache
def _reads_flags(kind: type[Operation]) -> bool:
    return issubclass(kind, Instr) and "condition" in kind.opcode.kinds


@cache
def _keeps_flags(kind: type[Operation]) -> bool:
    if not issubclass(kind, Instr) or kind.opcode.flow not in (Flow.NEXT, Flow.JUMP, Flow.BRANCH):
        return False
    return kind.opcode.effect is not Effect.UNKNOWN or kind.opcode.is_terminator


def _inherits_flags(block: Block) -> bool:
    for op in ops_of(block):
        if _reads_flags(type(op)) or not _keeps_flags(type(op)):
            return _reads_flags(type(op))
    return False


def _sources(op: Instr) -> list[Field]:
    return [as_read(each) for each in op.fields[op.opcode.def_count :]]


def _readers(compare: Instr) -> list[Instr]:
    found: list[Instr] = []
    op = compare.next_op
    while isinstance(op, Instr):
        if _reads_flags(type(op)):
            found.append(op)
        if not _keeps_flags(type(op)):
            break
        op = op.next_op
    return found


def _neighbours(compare: Instr, *, is_before: bool) -> Iterator[Instr]:
    """The arithmetic that could set the flags, with nothing between that has to do with them."""
    op = compare
    for _ in range(_WINDOW):
        op = op.prev_op if is_before else op.next_op
        if not isinstance(op, Instr) or _reads_flags(type(op)) or not _keeps_flags(type(op)):
            return
        if type(op) in _SETTING and op.results and not op.flags:
            yield op


class _IntoArithmetic(Pattern):
    """In SSA form, where a register that is equal holds an equal value."""

    def take_over(self, op: Instr, compare: Instr, codes: Codes | None, rewriter: Rewriter) -> bool:
        readers = [] if codes is None else _readers(compare)
        if compare.form.registers or op.opcode.kinds[0] != compare.opcode.kinds[0]:
            return False
        if codes is not None:
            if any(reader.condition not in codes for reader in readers):
                return False
            for reader in readers:
                reader.condition = codes[reader.condition]
                rewriter.notify_op_modified(reader)
        setting = op.derive(_SETTING[type(op)], *op.flagged_fields)
        setting.result.name_hint = op.result.name_hint
        rewriter.replace(op, setting)
        rewriter.erase(compare)
        return True


class CompareBySubtracting(_IntoArithmetic):
    """`a - b` and `cmp a, b` are one `subs`, also if constants differ by 1. Likewise
    `cmn` and `tst` become `adds` and `ands`."""

    roots = tuple(_TWINS)

    def rewrite(self, op: Instr, rewriter: Rewriter, /) -> None:
        sources = _sources(op)
        for other in (*_neighbours(op, is_before=True), *_neighbours(op, is_before=False)):
            if type(other) is _TWINS[type(op)]:
                theirs = _sources(other)
                codes = None if theirs == sources else self._moved(op, sources, theirs)
                if codes != {} and self.take_over(other, op, codes, rewriter):
                    return

    def _moved(self, op: Instr, own: Sequence[Field], theirs: Sequence[Field]) -> Codes:
        match own, theirs:
            case [a, int(old)], [b, int(new)] if a == b and type(op) in _CMP:
                return {1: _WITH_GREATER_CONSTANT, -1: _WITH_LESSER_CONSTANT}.get(new - old, {})
            case _:
                return {}


class CompareResultInPassing(_IntoArithmetic):
    """Arithmetic sets the flags that say if its result is zero, negative or has wrapped."""

    roots = (*_CMP, *_CMN)

    def rewrite(self, op: Instr, rewriter: Rewriter, /) -> None:
        tested, *bound = _sources(op)
        for other in _neighbours(op, is_before=True):
            if other.result is tested and (codes := self._codes(op, bound, other)):
                self.take_over(other, op, codes, rewriter)
                return

    def _codes(self, compare: Instr, bound: list[Field], maker: Instr) -> Codes | None:
        kind, sources = type(maker), _sources(maker)
        if type(compare) in _CMN:
            is_decrement = kind in a64.SUB.values() and sources[1:] == [1]
            return _BY_BORROW if is_decrement and bound == [1] else None
        if bound == [0]:
            return _AFTER_AND if kind in a64.AND.values() else _BY_SIGN_AND_ZERO
        is_plain_sum = kind in a64.ADD.values() and len(sources) == 2
        return _BY_CARRY if is_plain_sum and len(bound) == 1 and bound[0] in sources else None


def _is_same(first: Instr | None, second: Instr | None) -> bool:
    if first is None or second is None:
        return False
    return type(first) is type(second) and _sources(first) == _sources(second)


class Repeats:
    """The compares whose answer the flags hold. That passes into a block whose edges agree."""

    def __init__(self, blocks: Sequence[Block], *, across_blocks: bool) -> None:
        self.found: dict[Operation, None] = {}
        at_end: dict[Block, Instr | None] = {}
        for block in blocks:
            edges = edges_into(block) if across_blocks and block is not blocks[0] else ()
            first, *others = [at_end.get(edge.source) for edge in edges] or [None]
            is_agreed = all(_is_same(first, other) for other in others)
            at_end[block] = self._walk(block, first if is_agreed else None)

    def _walk(self, block: Block, last: Instr | None) -> Instr | None:
        for op in ops_of(block):
            kind = type(op)
            if kind in _COMPARES:
                assert isinstance(op, Instr)
                if _is_same(last, op):
                    self.found[op] = None
                last = op
            elif last is not None:
                is_kept = isinstance(op, Instr) and _keeps_flags(kind)
                if not is_kept or not written_by(cast(Instr, op)).isdisjoint(_sources(last)):
                    last = None
        return last


@dataclass(eq=False, repr=False)
class EraseSecondCompare(Pattern):
    """Erases a compare that is the same as the one before it."""

    roots = tuple(_COMPARES)

    repeats: Repeats

    def rewrite(self, op: Instr, rewriter: Rewriter, /) -> None:
        if op in self.repeats.found:
            rewriter.erase(op)


class ReuseFlags(MachinePass):
    """Remove a compare that repeats the last one, or that `adds`, `subs` or `ands` can make.

    In SSA form it looks within blocks. On final code it only removes repeats, but also across
    blocks, after which the flags live longer than other passes allow.
    """

    name = "a64-reuse-flags"
    target = a64.TARGET
    patterns = (EraseSecondCompare, CompareBySubtracting, CompareResultInPassing)

    def run(self, function: mach.FuncOp, machine: mach.Machine) -> None:
        blocks = cfg_of(function.body).blocks
        compares = [op for block in blocks for op in ops_of(block) if type(op) in _COMPARES]
        if not compares:
            return
        is_final = mach.FRAME_SIZE in function.attributes
        repeats = Repeats(blocks, across_blocks=is_final)
        apply_once([EraseSecondCompare(repeats)], repeats.found)
        if not is_final and not any(map(_inherits_flags, blocks)):
            apply_once([CompareBySubtracting(), CompareResultInPassing()], compares)
