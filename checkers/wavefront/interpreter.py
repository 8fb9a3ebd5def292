"""Runs the waves of a work-group, each up to the next barrier and then the next wave."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import Instr
from .instruction import Instruction, Step, decode, do_nothing, opcode_of
from .origins import Origins
from .program import Program
from .races import Races
from .steps.control import edge_step
from .values import Fault, UndefinedUse
from .wave import Group, State, Wave


class _Stopped(Exception):
    def __init__(self, error: Error, may_be_race: bool) -> None:
        self.error = error
        self.may_be_race = may_be_race


class Interpreter:
    def __init__(self, program: Program, most_steps: int) -> None:
        self.program = program
        self.most_steps = most_steps
        self._steps: dict[Operation, Step] = {}

    def run_group(self, group: Group, waves: Sequence[Wave], where: str) -> None:
        """`where` says which group this is, if there are several."""
        origins = {wave: Origins() for wave in waves}
        has_several = len(waves) > 1 or bool(where)
        while waves := [wave for wave in waves if wave.state is not State.ENDED]:
            stops: list[_Stopped] = []
            ready = waves
            while ready:
                for wave in ready:
                    context = f" (in wave {wave.number}{where})" if has_several else ""
                    try:
                        self._run(wave, origins[wave], context)
                    except _Stopped as stop:
                        wave.state = State.ENDED
                        stops.append(stop)
                        # The wave that was to write an undefined word may be yet to run.
                        if not stop.may_be_race:
                            break
                ready = [] if stops else [wave for wave in ready if wave.state is State.YIELDING]
            group.races.check()
            if stops:
                raise stops[0].error
            group.races = Races()

    def _run(self, wave: Wave, origins: Origins, context: str) -> None:
        wave.state = State.RUNNING
        steps = self._steps
        while wave.state is State.RUNNING:
            if (op := wave.next) is None:
                wave.state = State.ENDED
                return
            if wave.steps >= self.most_steps:
                cause = f"a wave is still running after {self.most_steps} steps"
                raise _Stopped(error_at(op, cause), may_be_race=False)
            wave.steps += 1
            wave.next = op.next_op
            try:
                (steps.get(op) or self._decode(op, wave))(wave)
            except Fault as fault:
                raise self._stop(op, wave, origins, fault, context) from None
            is_traced = origins.loads or wave.undefined_load or wave.undefined_stores
            if is_traced and isinstance(op, Instr):
                origins.follow(op, wave)

    def _decode(self, op: Operation, wave: Wave) -> Step:
        step = do_nothing
        if isinstance(op, Instr):
            function = wave.frames[-1].function
            step = edge_step(op) or decode(Instruction.of(op, function, self.program))
        self._steps[op] = step
        return step

    def _stop(
        self, op: Operation, wave: Wave, origins: Origins, fault: Fault, context: str
    ) -> _Stopped:
        assert isinstance(op, Instr)
        function = op.parent_op()
        assert isinstance(function, mach.FuncOp)
        cause = f"{opcode_of(op)} in {function.sym_name.data} {fault.cause}{context}"
        is_undefined = isinstance(fault, UndefinedUse)
        if is_undefined and (origin := origins.of(op, wave)):
            cause += f"; that comes from {origin}"
        return _Stopped(error_at(op, cause), may_be_race=is_undefined)
