"""Points in llc's pipeline, and those at which our passes take the place of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...diagnostics import Error


@dataclass(frozen=True)
class Point:
    """Just before or just after one run of a pass."""

    name: str
    is_after: bool = False
    earlier_runs: int = 0

    def __str__(self) -> str:
        run = f":{self.earlier_runs + 1}" if self.earlier_runs else ""
        return f"{self._side} {self.name}{run}"

    @property
    def _side(self) -> str:
        return "after" if self.is_after else "before"

    def flag(self, verb: str) -> str:
        """The flag that makes llc `start` or `stop` here."""
        run = f",{self.earlier_runs}" if self.earlier_runs else ""
        return f"-{verb}-{self._side}={self.name}{run}"

    def position(self, passes: Sequence[str]) -> int:
        """How many of llc's passes precede it."""
        runs = [index for index, name in enumerate(passes) if name == self.name]
        if self.earlier_runs >= len(runs):
            raise Error(f"llc cannot be cut {self}: with these flags it runs no such pass")
        return runs[self.earlier_runs] + self.is_after

    def rank(self, passes: Sequence[str]) -> tuple[int, bool]:
        """For sorting. What follows one pass comes ahead of what precedes the next."""
        return self.position(passes), not self.is_after


@dataclass(frozen=True)
class Split:
    """A replacement of the passes between two points."""

    stop: Point
    passes: str
    """Ours, which run in the gap."""
    resume: Point
    way_out: str | None = None
    """What a user can do when our passes refuse a function."""
    switches: Mapping[str, str] = field(default_factory=dict[str, str])
    """For a pass of ours: the flag that turns LLVM's off, when the pipeline holds ours."""


NO_SEXTW_REMOVAL = "-riscv-disable-sextw-removal"
_SEXTW = Point("riscv-opt-w-instrs")
_RESERVE = "amdgpu-reserve-wwm-regs"

# LLVM's pass still runs, for its other work: it drops `W` suffixes that nothing needs.
SEXTW_REMOVAL = Split(_SEXTW, "sextw-removal", _SEXTW, switches={"sextw-removal": NO_SEXTW_REMOVAL})
RESERVE_WWM_REGS = Split(Point(_RESERVE), _RESERVE, Point(_RESERVE, is_after=True))


def _wwm_regalloc(level: str) -> Split:
    """At -O0 llc's allocator rewrites as it goes, so there is no rewriter to resume after."""
    last_rewriter = Point("virtregrewriter", is_after=True, earlier_runs=2)
    return Split(
        Point("si-lower-sgpr-spills"),
        "amdgpu-wwm-regalloc",
        Point("si-fix-vgpr-copies") if level == "0" else last_rewriter,
        way_out="--reserve-only keeps LLVM's allocators",
    )


def split_for(architecture: str, level: str, reserve_only: bool = False) -> Split | None:
    """None where llc runs none of the passes that we replace."""
    if architecture in ("riscv64", "riscv64be"):
        return None if level == "0" else SEXTW_REMOVAL
    if architecture == "amdgcn":
        return RESERVE_WWM_REGS if reserve_only else _wwm_regalloc(level)
    raise Error(
        f"lowerdeck llc has passes for riscv64 and amdgcn, not for {architecture}; "
        "--insert-after runs your own on aarch64 and x86_64 too"
    )
