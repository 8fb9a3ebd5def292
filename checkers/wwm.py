"""Checks the rules that keep inactive lanes alive, on an allocated AMDGPU function.

A VGPR is *whole-wave* if it carries spilled SGPRs or is written in a strict region. Three rules are
about who may write such a register, and one about where per-lane moves stand. The rest follow each
lane forwards through writes, whole-wave copies, spills and calls.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Block

from ..analysis.cfg import CFG, Edge, edges_into
from ..diagnostics.ir import PassError, error_at
from ..dialects import gcn, mach
from ..dialects.gcn import WWMState, envelope, words_of
from ..dialects.gcn.instructions import S_CBRANCH_EXECNZ, S_CBRANCH_EXECZ
from ..dialects.gcn.lanes import (
    Spilled,
    carrier_of,
    is_return,
    physical_words,
    spill_of,
    with_strictness,
    writes_exec,
)
from ..dialects.gcn.machine import CALLEE_SAVED_SGPRS, CALLEE_SAVED_VGPRS
from ..dialects.mach import DEF, FuncOp, Instr, Reg, Slot


def verify_wwm(function: FuncOp) -> None:
    """Raise an error at an instruction that breaks a rule."""
    for op in function.instructions():
        if op.results or any(each.is_virtual for each in op.form.registers):
            raise _fault(op, "has a virtual register: only an allocated function can be verified")
    cfg = CFG(function.body)
    _check_writers(function, cfg)
    for block in cfg.blocks:
        _check_block_start(block)
    _follow_lanes(function, cfg)


def _fault(op: Instr, cause: str) -> PassError:
    function = op.parent_op()
    assert isinstance(function, FuncOp)
    return error_at(op, f"{op.mir_name or op.name} in {function.sym_name.data} {cause}")


def _written(op: Instr, bank: str) -> list[str]:
    defined = (each for each in op.form.registers if each.flags & DEF)
    return [word for each in defined for word in physical_words(each) if word.startswith(bank)]


def _carrier(op: Instr) -> str | None:
    return str(carrier.name) if isinstance(carrier := carrier_of(op), Reg) else None


def _reads_all_ones(op: Instr) -> bool:
    """Of a scalar move or `or`, whose first source follows its result."""
    _, source, *_ = op.form.data
    return source == -1


def _with_all_lanes(block: Block) -> Iterator[tuple[Instr, bool, bool]]:
    """Each instruction, whether it is in a strict region, and whether `EXEC` was just filled."""
    is_full = False
    for op, is_strict in with_strictness(block):
        yield op, is_strict, is_full
        if writes_exec(op):
            fills = (op.mir_name or "").startswith(("S_MOV_B", "S_OR_SAVEEXEC_B"))
            is_full = fills and _reads_all_ones(op)


def _check_writers(function: FuncOp, cfg: CFG) -> None:
    carriers: dict[str, Instr] = {}
    strict: dict[str, Instr] = {}
    per_lane: dict[str, Instr] = {}
    for block in cfg.blocks:
        for op, is_strict, is_full in _with_all_lanes(block):
            spill = spill_of(op)
            if (carrier := _carrier(op)) is not None:
                carriers.setdefault(carrier, op)
            elif spill is not None:
                writers = per_lane if spill.kind is Spilled.PER_LANE else carriers
                for word in _written(op, "vgpr"):
                    writers.setdefault(word, op)
            elif op.mir_name not in ("IMPLICIT_DEF", "KILL", "WWM_COPY") and not is_full:
                for word in _written(op, "vgpr"):
                    (strict if is_strict else per_lane).setdefault(word, op)
    reserved = {word for each in WWMState.of(function).reserved for word in words_of(each)}
    for word, op in strict.items():
        if word in carriers:
            raise _fault(
                op, f"puts a strict whole-wave value in ${word}, which carries spilled SGPRs"
            )
    for word, op in per_lane.items():
        if word in carriers or word in strict or word in reserved:
            raise _fault(op, f"puts a per-lane value in ${word}, which is a whole-wave register")
    for word, op in (carriers | strict).items():
        if word not in reserved:
            cause = f"writes or reads inactive lanes of ${word}, which is not reserved"
            if not envelope.is_kernel(function):
                cause += ", so that the prologue will not keep the caller's lanes"
            raise _fault(op, cause)


def _rejoins(edge: Edge) -> bool:
    """Whether an edge skips a conditional part, or leaves a loop that lanes left one by one."""
    return (type(edge.terminator), edge.position) in ((S_CBRANCH_EXECZ, 0), (S_CBRANCH_EXECNZ, 1))


def _check_block_start(block: Block) -> None:
    """Where lanes rejoin, a move before `EXEC` is restored misses those that were waiting."""
    if not any(_rejoins(edge) for edge in edges_into(block)):
        return
    early: Instr | None = None
    for op, is_strict, is_full in _with_all_lanes(block):
        name, spill = op.mir_name or "", spill_of(op)
        if writes_exec(op) and name.startswith("S_OR_") and not _reads_all_ones(op):
            if early is not None:
                raise _fault(early, "moves a per-lane value before EXEC is restored")
            return
        moves = type(op) is mach.COPY and bool(_written(op, "vgpr") or _written(op, "agpr"))
        if (moves and not is_full) or (spill and spill.kind is Spilled.PER_LANE):
            early = early or op
        elif is_strict or name.startswith(("V_", "GLOBAL_", "FLAT_", "BUFFER_", "DS_")):
            return


class _Lanes(NamedTuple):
    """What may be true of the lanes of a VGPR or slot, as masks, and who wiped them."""

    written: int = 0
    wiped: int = 0
    wiper: Instr | None = None


_Holder = str | Slot
_Cell = str | tuple[_Holder, int]


@dataclass
class _State:
    lanes: dict[_Holder, _Lanes] = field(default_factory=dict[_Holder, _Lanes])
    callers: dict[_Cell, str] = field(default_factory=dict[_Cell, str])
    """The SGPRs and lanes that on every path hold one of the caller's SGPRs."""

    def copy(self) -> _State:
        return _State(dict(self.lanes), dict(self.callers))

    def absorb(self, other: _State) -> bool:
        """Allow for another path, and tell whether that changed anything."""
        is_changed = False
        for holder, theirs in other.lanes.items():
            ours = self.lanes.get(holder, _Lanes())
            both = _Lanes(
                ours.written | theirs.written, ours.wiped | theirs.wiped, ours.wiper or theirs.wiper
            )
            is_changed |= both != ours
            self.lanes[holder] = both
        common = {
            cell: name for cell, name in self.callers.items() if other.callers.get(cell) == name
        }
        is_changed |= len(common) < len(self.callers)
        self.callers = common
        return is_changed

    def move(self, destination: _Holder, source: _Holder) -> None:
        moved = {
            (destination, cell[1]): name
            for cell, name in self.callers.items()
            if type(cell) is tuple and cell[0] == source
        }
        self._forget(destination)
        self.callers |= moved
        self.lanes[destination] = self.lanes.get(source, _Lanes())

    def wipe(self, holder: _Holder, op: Instr) -> None:
        if holder in self.lanes:
            lanes = self.lanes[holder]
            self.lanes[holder] = _Lanes(0, lanes.written | lanes.wiped, op)
            self._forget(holder)

    def _forget(self, holder: _Holder) -> None:
        self.callers = {
            c: name for c, name in self.callers.items() if type(c) is str or c[0] != holder
        }

    def assign(self, cell: _Cell, source: _Cell | None) -> None:
        if source is not None and source in self.callers:
            self.callers[cell] = self.callers[source]
        else:
            self.callers.pop(cell, None)


def _follow_lanes(function: FuncOp, cfg: CFG) -> None:
    kept = () if envelope.is_kernel(function) else CALLEE_SAVED_SGPRS
    states = {0: _State(callers={name: name for name in kept})}
    pending = {0}
    while pending:
        pending.remove(node := min(pending))
        state = states[node].copy()
        for op, _, is_full in _with_all_lanes(cfg.blocks[node]):
            _step(op, state, is_full)
        for successor in cfg.succs[node]:
            if successor not in states:
                states[successor] = state.copy()
                pending.add(successor)
            elif states[successor].absorb(state):
                pending.add(successor)
    for node, state in sorted(states.items()):
        for op, _, is_full in _with_all_lanes(cfg.blocks[node]):
            _check(op, state, kept)
            _step(op, state, is_full)


def _step(op: Instr, state: _State, is_full: bool) -> None:
    spill = spill_of(op)
    match op.form.data:
        case [Reg(str(carrier)), Reg(str(source)), int(lane), *_] if type(op) is gcn.SPILL_LANE:
            old = state.lanes.get(carrier, _Lanes())
            state.lanes[carrier] = _Lanes(
                old.written | 1 << lane, old.wiped & ~(1 << lane), old.wiper
            )
            state.assign((carrier, lane), source)
        case [Reg(str(target)), Reg(str(carrier)), int(lane), *_] if type(op) is gcn.RESTORE_LANE:
            state.assign(target, (carrier, lane))
        case [Reg(str(register)), Slot() as slot, *_] if spill and spill.kind is Spilled.WHOLE_WAVE:
            state.move(*((slot, register) if spill.saves else (register, slot)))
        case [Reg(str(target)), Reg(str(source)), *_] if op.mir_name == "WWM_COPY" or (
            is_full and type(op) is mach.COPY
        ):
            state.move(target, source)
        case _ if op.mir_name != "KILL":
            for word in _written(op, "vgpr"):
                state.wipe(word, op)
            for word in _written(op, "sgpr"):
                state.assign(word, None)
            for holder in list(state.lanes) if op.form.clobbers else ():
                if isinstance(holder, str) and holder not in CALLEE_SAVED_VGPRS:
                    state.wipe(holder, op)
        case _:
            pass


def _check(op: Instr, state: _State, kept: tuple[str, ...]) -> None:
    if type(op) is gcn.RESTORE_LANE and type(lane := op.lane) is int:
        carrier = _carrier(op) or ""
        lanes = state.lanes.get(carrier, _Lanes())
        if lanes.wiped >> lane & 1:
            assert lanes.wiper is not None
            raise _fault(lanes.wiper, f"wipes ${carrier} while its lane {lane} is live")
        if not lanes.written >> lane & 1:
            raise _fault(op, f"reads lane {lane} of ${carrier}, which nothing has written")
    elif is_return(op):
        for register in kept:
            if state.callers.get(register) != register:
                raise _fault(op, f"does not leave the callee-saved ${register} as it was")
