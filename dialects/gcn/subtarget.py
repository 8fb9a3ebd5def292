"""A function's GPU: its wave size, and how many VGPRs the function may use.

A SIMD's register file is shared among its waves, so the budget follows from the fewest waves that
must fit: those of one work-group, or as many as `amdgpu-waves-per-eu` asks for.
See https://llvm.org/docs/AMDGPUUsage.html#llvm-ir-attributes
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from xdsl.dialects.builtin import StringAttr

from ...diagnostics.ir import error_at
from ..mach import FuncOp
from ..mach.mir import EMBEDDED_IR

CPU = "gcn.cpu"
"""A function's attribute that names its GPU, where no embedded LLVM IR does."""

VGPR_COUNT = 256
_SIMDS = 4
_LARGEST_GROUP = 1024


@dataclass(frozen=True)
class Generation:
    """Register counts are for waves of 64. A wave of 32 takes half the room."""

    file_size: int
    granule: int
    most_waves: int
    default_wave_size: int = 64
    shares_file_with_agprs: bool = False
    copies_agprs_through_vgpr: bool = False
    """LLVM then keeps the highest VGPR for those copies."""


_GENERATIONS = {
    "900 902 904 906 909 90c": Generation(256, 4, 10),
    "908": Generation(256, 4, 10, copies_agprs_through_vgpr=True),
    "90a 942 950": Generation(512, 8, 8, shares_file_with_agprs=True),
    "1010 1011 1012 1013": Generation(512, 4, 20, 32),
    "1030 1031 1032 1033 1034 1035 1036": Generation(512, 8, 16, 32),
    "1103 1150 1152 1153": Generation(512, 8, 16, 32),
    "1101 1151 1200 1201": Generation(768, 12, 16, 32),
}
GENERATIONS = {f"gfx{n}": row for names, row in _GENERATIONS.items() for n in names.split()}

_DEFINITION = re.compile(r'^\s*define\b([^@\n]*)@("[^"\n]*"|[\w.$-]+)\((.*)$', re.M)
_GROUP = re.compile(r"^\s*attributes (#\d+) = (.*)$", re.M)
_PAIR = re.compile(r'"([\w-]+)"="([^"]*)"')
_CONVENTION = re.compile(r"\bamdgpu_\w+")


@lru_cache(maxsize=4)
def _ir_attributes(text: str) -> dict[str, dict[str, str]]:
    """The string attributes of each defined function, and its convention as `cc`."""
    groups = dict(_GROUP.findall(text))
    found: dict[str, dict[str, str]] = {}
    for head, name, rest in _DEFINITION.findall(text):
        listed = " ".join([rest, *(groups.get(group, "") for group in re.findall(r"#\d+", rest))])
        convention = _CONVENTION.search(head)
        found[name.strip('"')] = {
            "cc": convention[0] if convention else "c",
            **dict(_PAIR.findall(listed)),
        }
    return found


@dataclass(frozen=True)
class Subtarget:
    cpu: str
    generation: Generation
    attributes: Mapping[str, str]

    @staticmethod
    def of(function: FuncOp) -> Subtarget:
        module = function.parent_op()
        text = module.attributes.get(EMBEDDED_IR) if module else None
        by_name = _ir_attributes(text.data) if isinstance(text, StringAttr) else {}
        attributes = by_name.get(function.sym_name.data, {})
        given = function.attributes.get(CPU)
        cpu = given.data if isinstance(given, StringAttr) else attributes.get("target-cpu")
        if cpu is None:
            cause = (
                f"{function.sym_name.data} names no GPU: give the pass an option such as cpu=gfx900"
            )
            raise error_at(function, cause)
        if cpu not in GENERATIONS:
            raise error_at(
                function, f"the GPU `{cpu}` is not supported; these are: {' '.join(GENERATIONS)}"
            )
        return Subtarget(cpu, GENERATIONS[cpu], attributes)

    @property
    def convention(self) -> str:
        return self.attributes.get("cc", "c")

    def _has(self, feature: str) -> bool:
        return f"+{feature}" in self.attributes.get("target-features", "").split(",")

    def _numbers(self, attribute: str) -> list[int]:
        return [int(word) for word in re.findall(r"\d{1,9}", self.attributes.get(attribute, ""))]

    @property
    def wave_size(self) -> int:
        return 64 if self._has("wavefrontsize64") else self.generation.default_wave_size

    @property
    def _file_size(self) -> int:
        return self.generation.file_size * 64 // self.wave_size

    @property
    def _granule(self) -> int:
        return self.generation.granule * 64 // self.wave_size

    def occupancy(self, vgprs: int) -> int:
        """How many waves of a function with this many VGPRs fit in a SIMD."""
        taken = max(-(-vgprs // self._granule), 1) * self._granule
        return min(self._file_size // taken, self.generation.most_waves)

    def _share(self, waves: int) -> int:
        return self._file_size // waves // self._granule * self._granule

    def _waves(self) -> tuple[int, int]:
        """The fewest and the most waves that a SIMD is to hold."""
        is_shader = self.convention not in ("c", "amdgpu_kernel", "amdgpu_cs", "amdgpu_gfx")
        default = self.wave_size if is_shader else _LARGEST_GROUP
        group = [*self._numbers("amdgpu-flat-work-group-size")[1:2], default][0]
        simds = (
            _SIMDS // 2
            if self._has("cumode") and self.generation.default_wave_size == 32
            else _SIMDS
        )
        fewest, most = max(-(-group // (self.wave_size * simds)), 1), self.generation.most_waves
        asked = self._numbers("amdgpu-waves-per-eu") or [fewest]
        low, high = asked[0], asked[1] if len(asked) > 1 else most
        return (low, high) if fewest <= low <= high <= most else (min(fewest, most), most)

    @property
    def vgpr_budget(self) -> int:
        """The function may use the VGPRs below this one."""
        unified = self.generation.shares_file_with_agprs
        addressable = VGPR_COUNT * (1 + unified)
        fewest, most = self._waves()
        budget = min(self._share(fewest), addressable)
        if asked := self._numbers("amdgpu-num-vgpr"):
            # Fewer registers than would allow one more wave than is wanted gain nothing.
            is_capped = self._share(most) > self._share(self.generation.most_waves)
            floor = (
                min(self._share(most) - self._granule, self._share(most + 1)) + 1
                if is_capped
                else 0
            )
            budget = min(max(asked[0] * (1 + unified), floor), budget)
        if unified:
            agprs = self._numbers("amdgpu-agpr-alloc")
            budget -= min(agprs[0] + -agprs[0] % 4, budget) if agprs else budget // 2
        return min(budget, VGPR_COUNT) - self.generation.copies_agprs_through_vgpr
