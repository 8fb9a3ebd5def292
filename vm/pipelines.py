"""The stages of the two compilers, from a method to installed code.

Both allocate code under the linker's lock, between `lock_method` and `unlock_method`. JET takes it
first, since it emits for a known address. OPT takes it only once its slow work is done, so that it
never holds up a method's first call.
"""

import sys
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from ..runtime.java.tables import CodeTable
from . import jet
from .linker import Linked, Linker
from .options import Mode, Options, Tier
from .profile import RunningProfile, Spot

if TYPE_CHECKING:
    from ..frontends.java.loop_region import LoopRegion
    from ..targets.x86.encoding import MachineCode


class Status(Enum):
    CONTINUE = auto()
    COMPILATION_FINISHED = auto()
    """Another thread has compiled the method at this tier, or a higher one."""


@dataclass
class Compilation:
    """One method on its way through a pipeline."""

    linked: Linked
    tier: Tier
    linker: Linker
    profile: RunningProfile
    options: Options
    dump: bool = False
    region: "LoopRegion | None" = None
    """The part of a loop to compile, in place of the whole method."""
    holds_lock: bool = False
    machine_code: "MachineCode | None" = None
    size: int = 0
    """Of the installed code."""

    def add(
        self, code: bytes | bytearray, table: CodeTable, calls: list[tuple[int, Linked]]
    ) -> int:
        address = self.linker.add_code(code, table, calls)
        self.size = len(code)
        if self.dump:
            from .listing import disassemble

            self.show("code", disassemble(bytes(code), address))
        return address

    def install(
        self, code: bytes | bytearray, table: CodeTable, calls: list[tuple[int, Linked]]
    ) -> None:
        self.linker.install(self.linked, self.add(code, table, calls), self.tier)

    def show(self, stage: str, text: object) -> None:
        print(f"// {self.linked.method}: {self.tier.name} {stage}\n{text}", file=sys.stderr)


Stage = Callable[[Compilation], Status | None]


def lock_method(job: Compilation) -> Status:
    job.linker.lock.acquire()
    if job.linked.tier >= job.tier and job.region is None:
        job.linker.lock.release()
        return Status.COMPILATION_FINISHED
    job.holds_lock = True
    return Status.CONTINUE


def unlock_method(job: Compilation) -> None:
    if job.holds_lock:
        job.holds_lock = False
        job.linker.lock.release()


def emit_baseline(job: Compilation) -> None:
    profile = None if job.options.mode is Mode.JET else job.profile
    result = jet.compile_method(job.linked.method, job.linker, profile)
    job.install(result.code, result.table, result.calls)


def optimize(job: Compilation) -> None:
    from .opt import machine_code

    observe = job.show if job.dump else None
    job.machine_code = machine_code(
        job.linker.layout,
        job.region or job.linked.method,
        job.profile,
        observe,
        job.options.insertions,
        job.options.march,
    )


def _direct_calls(
    code: "MachineCode", linker: Linker, unnamed: Container[str] = ()
) -> list[tuple[int, Linked]]:
    calls = (call for call in code.direct_calls if call[1] not in unnamed)
    named = ((offset, linker.method_named(symbol)) for offset, symbol in calls)
    return [(offset, callee) for offset, callee in named if callee]


def link_optimized(job: Compilation) -> None:
    code, linker = job.machine_code, job.linker
    assert code is not None
    address, calls = linker.cache.methods.top, _direct_calls(code, linker)
    job.install(code.linked(address, linker.resolve), code.table(address), calls)


def link_loop(job: Compilation) -> None:
    """Place the ways out, the function and the way in, and then send JET's code there."""
    from .jet.replacement import way_in, ways_out

    code, linker, region, method = job.machine_code, job.linker, job.region, job.linked.method
    assert code is not None and region is not None
    counters, frame_size = job.profile.counters[method], code.table(0).frame_size
    alarms = [job.profile.new_alarm(Spot(method, region.header.offset)) for _ in region.exits]
    offsets = (block.offset for block in region.exits)
    counters.resumptions += zip(offsets, alarms, strict=True)
    out, exits = ways_out(region, linker, counters, alarms, frame_size)
    if exits:
        linker.add_code(out.code, out.table, [])
    address, calls = linker.cache.methods.top, _direct_calls(code, linker, exits)
    linked = code.linked(address, lambda symbol: exits.get(symbol) or linker.resolve(symbol))
    job.add(linked, code.table(address), calls)
    entry = way_in(region, linker, counters, address, frame_size)
    hook = counters.hooks[region.header.offset]
    linker.cache.redirect(hook.start, linker.add_code(entry.code, entry.table, []))


JET = (lock_method, emit_baseline, unlock_method)
OPT = (optimize, lock_method, link_optimized, unlock_method)
OSR = (optimize, lock_method, link_loop, unlock_method)
OPT_ON_FIRST_CALL = (lock_method, optimize, link_optimized, unlock_method)
"""Every caller waits for this anyway, so it locks first and no work is done twice."""


def run(stages: Sequence[Stage], job: Compilation) -> Status:
    try:
        for stage in stages:
            if stage(job) is Status.COMPILATION_FINISHED:
                return Status.COMPILATION_FINISHED
    finally:
        unlock_method(job)
    return Status.CONTINUE
