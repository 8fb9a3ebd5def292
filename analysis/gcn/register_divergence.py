"""Divergence after SSA form, where the graph is that of the wave and the code itself sets `EXEC`.

A forward analysis over the parts of registers. What an instruction makes agree does so in the lanes
that ran it, and so only until `EXEC` gains lanes, unless all the function's lanes were there. That
is known at the entry, and again wherever a saved copy of that mask is put back.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from heapq import heappop, heappush
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from ...dialects import gcn
from ...dialects.gcn.subtarget import Subtarget
from ...dialects.mach import DEF, IMPLICIT, Flagged, FuncOp, Instr, Reg
from ..liveness import Liveness, instructions_of
from .lane_rules import branches_by_mask, is_scalar, sources_of

_EXEC = ("exec", "exec_lo")
_NARROWS = re.compile(r"V_CMPX|S_AND(N1)?_SAVEEXEC|SI_(IF$|LOOP|KILL|DEMOTE)")
_CONJUNCTION = re.compile(r"S_AND(N2)?_B")
_SAVES = re.compile(r".*_SAVEEXEC|ENTER_STRICT|SI_IF$")
_MOVES = re.compile(r"COPY$|S_MOV_B|EXIT_STRICT")
_ADDS = re.compile(r"S_OR_B|SI_END_CF")
_REGROUPS = re.compile(r"COPY$|S_(MOV|AND|OR|XOR|ANDN2)_(B|SAVEEXEC)|SI_(END_CF|ELSE)")
"""With registers as operands, these only choose among the lanes that the function was given."""


class _Lanes(IntEnum):
    ALL = 0
    SOME = 1
    ANY = 2
    """Also those that were inactive at the entry, as in whole-wave mode."""


class _Step(NamedTuple):
    """An instruction's places."""

    op: Instr
    sources: frozenset[int] | None
    results: frozenset[int]
    reads: frozenset[int]
    writes: frozenset[int]


@dataclass
class _State:
    lanes: _Lanes
    here: set[int]
    """The places that agree in the active lanes."""
    everywhere: set[int]
    """Those that agree in all the function's lanes."""
    entry_masks: set[int]
    """Those that hold `EXEC` as it was at the entry."""

    def within(self, places: frozenset[int]) -> _State:
        sets = (self.here, self.everywhere, self.entry_masks)
        return _State(self.lanes, *(each & places for each in sets))

    def meet(self, other: _State) -> _State:
        return _State(
            max(self.lanes, other.lanes),
            self.here & other.here,
            self.everywhere & other.everywhere,
            self.entry_masks & other.entry_masks,
        )


class _Answer(NamedTuple):
    agreeing_reads: frozenset[int]
    results_agree: bool
    lanes: _Lanes


_UNKNOWN = _Answer(frozenset(), False, _Lanes.ANY)


def _operands(op: Instr) -> list[object]:
    return list(op.form.data[op.form.explicit_defs : op.form.explicit_count])


def _is_exec(field: object) -> bool:
    return isinstance(field, Reg) and field.name in _EXEC


def _only_narrows(op: Instr) -> bool:
    name = op.mir_name or ""
    if (conjunction := _CONJUNCTION.match(name)) is None:
        return _NARROWS.match(name) is not None
    kept = _operands(op)[:1] if conjunction[1] else _operands(op)
    return any(map(_is_exec, kept))


class RegisterDivergence:
    def __init__(self, function: FuncOp) -> None:
        liveness = Liveness(function)
        cfg = liveness.cfg
        self.branches = set(filter(branches_by_mask, cfg.blocks))
        self._accesses = liveness.accesses
        gpu = Subtarget.if_known(function)
        self._is_wave32 = gpu is not None and gpu.wave_size == 32
        self._answers: dict[Operation | None, _Answer] = {}
        steps = [self._steps(instructions_of(block)) for block in cfg.blocks]
        entering = {0: _State(_Lanes.ALL, set(), set(), set())} if cfg.blocks else {}
        pending, waiting = list(entering), set(entering)
        while pending:
            waiting.remove(node := heappop(pending))
            state = entering[node].within(liveness.live_in[cfg.blocks[node]])
            for step in steps[node]:
                self._run(step, state)
            for target in cfg.succs[node]:
                new = state.within(liveness.live_in[cfg.blocks[target]])
                old = entering.get(target)
                entering[target] = new if old is None else new.meet(old)
                if entering[target] != old and target not in waiting:
                    waiting.add(target)
                    heappush(pending, target)

    def agrees(self, field: SSAValue | Reg | Flagged, reader: Operation | None) -> bool:
        known = self._answers.get(reader, _UNKNOWN).agreeing_reads
        return known.issuperset(self._accesses.places(field))

    def results_agree(self, op: Instr) -> bool:
        return self._answers.get(op, _UNKNOWN).results_agree

    def has_all_lanes(self, op: Instr) -> bool:
        return self._answers.get(op, _UNKNOWN).lanes is _Lanes.ALL

    def _steps(self, ops: list[Instr]) -> list[_Step]:
        """The head of a bundle only sums up the instructions that follow it."""
        return [self._step(op) for op in ops if op.mir_name != "BUNDLE"]

    def _step(self, op: Instr) -> _Step:
        sources = sources_of(op)
        fields = None if sources is None else [each.field for each in sources]
        results = (each for each in op.form.registers if self._is_result(op, each))
        reads, _, writes = self._accesses[op]
        needed = None if fields is None else self._places(fields)
        return _Step(op, needed, self._places(results), reads, writes)

    def _places(self, fields: Iterable[Reg | Flagged]) -> frozenset[int]:
        return frozenset(place for each in fields for place in self._accesses.places(each))

    def _is_result(self, op: Instr, register: Reg) -> bool:
        if not register.flags & DEF:
            return False
        if not is_scalar(register):
            # An implicit definition is of a tuple, of which the op writes only a part.
            return not register.flags & IMPLICIT
        if register.flags & IMPLICIT and not isinstance(op, gcn.VALU):
            return False
        # Two halves of a mask may each agree, and not with each other.
        name = register.name
        is_half = len(gcn.words_of(name)) == 1 if isinstance(name, str) else bool(register.sub)
        return self._is_wave32 or not is_half

    def _run(self, step: _Step, state: _State) -> None:
        op = step.op
        agree = step.sources is not None and step.sources <= state.here
        self._answers[op] = _Answer(step.reads & state.here, agree, state.lanes)
        name = op.mir_name or ""
        saves = _SAVES.match(name) and state.lanes is _Lanes.ALL
        reads_entry_mask = any(self._is_entry_mask(each, state) for each in _operands(op))
        for known in (state.here, state.everywhere, state.entry_masks):
            known -= step.writes
        if saves or (reads_entry_mask and _MOVES.match(name)):
            state.entry_masks |= step.results
        if agree:
            state.here |= step.results
            if state.lanes is _Lanes.ALL:
                state.everywhere |= step.results
        if gcn.EXEC in gcn.writes(op):
            self._change_lanes(op, state, reads_entry_mask)

    def _is_entry_mask(self, field: object, state: _State) -> bool:
        if _is_exec(field):
            return state.lanes is _Lanes.ALL
        return isinstance(field, Reg) and state.entry_masks.issuperset(self._accesses.places(field))

    @staticmethod
    def _change_lanes(op: Instr, state: _State, reads_entry_mask: bool) -> None:
        if _only_narrows(op):
            state.lanes = max(state.lanes, _Lanes.SOME)
            return
        name = op.mir_name or ""
        regroups = _REGROUPS.match(name) and all(type(each) is not int for each in _operands(op))
        stays_inside = regroups and state.lanes is not _Lanes.ANY
        if reads_entry_mask and (_MOVES.match(name) or (stays_inside and _ADDS.match(name))):
            state.lanes = _Lanes.ALL
        else:
            state.lanes = _Lanes.SOME if stays_inside else _Lanes.ANY
        state.here = set() if state.lanes is _Lanes.ANY else set(state.everywhere)
