"""The stages of the two compilers, from a method to installed code.

Both allocate code under the linker's lock, between `lock_method` and `unlock_method`. JET takes it
first, since it is quick and its callers wait anyway. OPT takes it only once its slow work is done,
so that it never holds up a method's first call.
"""

import ctypes
import os
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from ..runtime.java.tables import encode
from . import jet
from .compiled import LoopCode, MethodCode
from .installing import Installer
from .linker import Linked, Linker
from .options import Mode, Options, Tier
from .pieces import ABSOLUTE, CALL, HERE, METHOD, RELATIVE, Address, Hole, Piece, piece_of
from .profile import RunningProfile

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
    installer: Installer
    profile: RunningProfile
    options: Options
    name: Hashable
    """That of the result in the cache."""
    dump: bool = False
    region: "LoopRegion | None" = None
    """The part of a loop to compile, in place of the whole method."""
    holds_lock: bool = False
    code: MethodCode | LoopCode | None = None

    @property
    def linker(self) -> Linker:
        return self.installer.linker

    def make(self, make: "Callable[[Compilation], MethodCode | LoopCode]") -> None:
        self.code = self.linker.classes.make(self.linked.owner, self.name, lambda: make(self))

    @property
    def dumps_stages(self) -> bool:
        return self.dump and not self.options.dump_after

    def show(self, stage: str, text: object) -> None:
        print(f"// {self.linked}: {self.tier.name} {stage}\n{text!s}", file=sys.stderr)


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


def _baseline(job: Compilation) -> MethodCode:
    counts = job.options.mode is not Mode.JET
    return jet.compile_method(job.linked.method, job.linker.symbolic(), counts)


def emit_baseline(job: Compilation) -> None:
    job.make(_baseline)


def _machine_code(job: Compilation) -> "MachineCode":
    from .opt import machine_code

    observe, after_pass = job.show if job.dumps_stages else None, None
    if job.dump and job.options.dump_after:
        from .dumps import PassDumps

        loop = f", the loop at {job.region.header.offset}" if job.region else ""
        class_path = [os.path.abspath(each) for each in job.linker.classes.class_path]
        after_pass = PassDumps(f"{job.linked}{loop}", class_path, job.options).after_pass
    return machine_code(
        job.linker.classes.layout,
        job.region or job.linked.method,
        job.profile,
        observe,
        after_pass,
        job.options,
    )


def _piece(code: "MachineCode", linker: Linker, ways_out: Mapping[str, Address]) -> Piece:
    symbolic, calls = linker.symbolic(), dict(code.direct_calls)
    holes: list[Hole] = []
    data, relocations = code.unlinked()
    for each in relocations:
        address = (ways_out.get(each.symbol) or symbolic.named(each.symbol)) + each.addend
        is_patched = each.offset in calls and address.symbol[0] == METHOD
        filling = CALL if is_patched else RELATIVE if each.is_relative else ABSOLUTE
        holes.append(address.hole(each.offset, filling))
    return piece_of(encode(code.table(Address.of(HERE))), data, holes)


def _optimized_method(job: Compilation) -> MethodCode:
    bytecode = job.linked.method.code
    assert bytecode is not None
    return MethodCode(_piece(_machine_code(job), job.linker, {}), len(bytecode.bytecode))


def _optimized_loop(job: Compilation) -> LoopCode:
    from .jet.replacement import way_in, ways_out

    code, region, linker = _machine_code(job), job.region, job.linker
    assert region is not None
    counters, frame_size = job.installer.tallies[job.linked].counters, code.table(0).frame_size
    out, exits = ways_out(region, linker.symbolic(), counters, frame_size)
    return LoopCode(
        _piece(code, linker, exits),
        region.size,
        region.header.offset,
        frozenset(block.offset for block in region.blocks),
        [block.offset for block in region.exits],
        way_in(region, linker.symbolic(), counters, frame_size),
        out if exits else None,
    )


def optimize(job: Compilation) -> None:
    job.make(_optimized_method if job.region is None else _optimized_loop)


def install(job: Compilation) -> None:
    code, installer = job.code, job.installer
    assert code is not None
    if isinstance(code, LoopCode):
        address = installer.install_loop(installer.tallies[job.linked], code)
    else:
        address = installer.install_method(job.linked, code, job.tier)
    if job.dumps_stages:
        from .listing import disassemble

        job.show("code", disassemble(ctypes.string_at(address, code.piece.code_size), address))


JET = (lock_method, emit_baseline, install, unlock_method)
OPT = (optimize, lock_method, install, unlock_method)
OPT_ON_FIRST_CALL = (lock_method, optimize, install, unlock_method)
"""Every caller waits for this anyway, so it locks first and no work is done twice."""


def run(stages: Sequence[Stage], job: Compilation) -> Status:
    try:
        for stage in stages:
            if stage(job) is Status.COMPILATION_FINISHED:
                return Status.COMPILATION_FINISHED
    finally:
        unlock_method(job)
    return Status.CONTINUE
