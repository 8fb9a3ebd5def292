"""The stages of the two compilers, from a method to installed code.

Both allocate code under the linker's lock, between `lock_method` and `unlock_method`. JET takes it
first, since it emits for a known address. OPT takes it only once its slow work is done, so that it
never holds up a method's first call.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from ..runtime.java.tables import CodeTable
from . import jet
from .linker import Linked, Linker
from .native import write_words
from .options import Mode, Options, Tier
from .profile import Counters, RunningProfile

if TYPE_CHECKING:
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
    holds_lock: bool = False
    machine_code: "MachineCode | None" = None
    size: int = 0
    """Of the installed code."""

    def install(
        self, code: bytes | bytearray, table: CodeTable, calls: list[tuple[int, Linked]]
    ) -> None:
        address = self.linker.add_code(code, table, calls)
        self.size = len(code)
        if self.dump:
            from .listing import disassemble

            self.show("code", disassemble(bytes(code), address))
        self.linker.install(self.linked, address, self.tier)

    def show(self, stage: str, text: object) -> None:
        print(f"// {self.linked.method}: {self.tier.name} {stage}\n{text}", file=sys.stderr)


Stage = Callable[[Compilation], Status | None]


def lock_method(job: Compilation) -> Status:
    job.linker.lock.acquire()
    if job.linked.tier >= job.tier:
        job.linker.lock.release()
        return Status.COMPILATION_FINISHED
    job.holds_lock = True
    return Status.CONTINUE


def unlock_method(job: Compilation) -> None:
    if job.holds_lock:
        job.holds_lock = False
        job.linker.lock.release()


def _new_counters(job: Compilation) -> Counters | None:
    method, options = job.linked.method, job.options
    if options.mode is not Mode.TIERED or method.name == "<clinit>":
        return None
    address = job.linker.runtime.allocate(8)
    write_words(address, (options.hot_entries, options.hot_back_edges))
    job.profile.counters[method] = Counters(address, address + 4)
    return job.profile.counters[method]


def emit_baseline(job: Compilation) -> None:
    result = jet.compile_method(job.linked.method, job.linker, _new_counters(job))
    job.install(result.code, result.table, result.calls)


def optimize(job: Compilation) -> None:
    from .opt import machine_code

    observe = job.show if job.dump else None
    job.machine_code = machine_code(
        job.linker.layout,
        job.linked.method,
        job.profile,
        observe,
        job.options.insertions,
        job.options.march,
    )


def link_optimized(job: Compilation) -> None:
    code, linker = job.machine_code, job.linker
    assert code is not None
    address = linker.cache.methods.top
    named = ((offset, linker.method_named(symbol)) for offset, symbol in code.direct_calls)
    calls = [(offset, callee) for offset, callee in named if callee]
    job.install(code.linked(address, linker.resolve), code.table(address), calls)


JET = (lock_method, emit_baseline, unlock_method)
OPT = (optimize, lock_method, link_optimized, unlock_method)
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
