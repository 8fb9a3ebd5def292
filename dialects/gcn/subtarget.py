"""A function's GPU: its wave size, and how many vector registers the function may use.

A SIMD's register file is shared among its waves, so the budget follows from the fewest waves that
must fit: those of one work-group, or as many as `amdgpu-waves-per-eu` asks for.
See https://llvm.org/docs/AMDGPUUsage.html#llvm-ir-attributes
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from xdsl.dialects.builtin import StringAttr

from ...diagnostics.ir import error_at
from ..mach import FuncOp
from ..mach.mir import EMBEDDED_IR

CPU = "gcn.cpu"
"""A function's attribute that names its GPU, where no embedded LLVM IR does."""

VGPR_COUNT = AGPR_COUNT = 256
_AGPR_ALIGNMENT = 4
"""In a unified file, AGPRs start at a multiple of this after the VGPRs."""
_DYNAMIC_BLOCKS = 8
_SIMDS = 4
_LARGEST_GROUP = 1024


@dataclass(frozen=True)
class Generation:
    """Register counts are for waves of 64. A wave of 32 takes half the room."""

    major: int
    file_size: int
    granule: int
    most_waves: int
    default_wave_size: int = 64
    has_agprs: bool = False
    shares_file_with_agprs: bool = False
    aligns_tuples: bool = False
    """Whether a tuple must start at an even register."""
    vgpr_count: int = VGPR_COUNT
    has_half_units: bool = False
    """Whether `cumode` leaves a work-group two of the four SIMDs."""

    @property
    def copies_agprs_through_vgpr(self) -> bool:
        """LLVM then keeps the highest VGPR for those copies."""
        return self.has_agprs and not self.shares_file_with_agprs


_GFX9 = Generation(9, 256, 4, 10)
_GFX10 = Generation(10, 512, 8, 16, 32, has_half_units=True)
_LARGER_FILE = replace(_GFX10, file_size=768, granule=12)
_GENERATIONS = {
    "900 902 904 906 909 90c 9-generic": _GFX9,
    "908": replace(_GFX9, has_agprs=True),
    "90a 942 950 9-4-generic": Generation(
        9, 512, 8, 8, has_agprs=True, shares_file_with_agprs=True, aligns_tuples=True
    ),
    "1010 1011 1012 1013 10-1-generic": replace(_GFX10, granule=4, most_waves=20),
    "1030 1031 1032 1033 1034 1035 1036 10-3-generic": _GFX10,
    "1102 1103 1150 1152 1153 11-generic": replace(_GFX10, major=11),
    "1100 1101 1151": replace(_LARGER_FILE, major=11),
    "1200 1201 12-generic": replace(_LARGER_FILE, major=12),
    "1250 1251": Generation(12, 512, 8, 16, 32, aligns_tuples=True, vgpr_count=1024),
}
GENERATIONS = {f"gfx{n}": row for names, row in _GENERATIONS.items() for n in names.split()}

_DEFINITION = re.compile(r'^\s*define\b([^@\n]*)@("[^"\n]*"|[\w.$-]+)\((.*)$', re.M)
_GROUP = re.compile(r"^\s*attributes (#\d+) = (.*)$", re.M)
_PAIR = re.compile(r'"([\w-]+)"="([^"]*)"')
_REPLACEABLE = re.compile(r"\b(?:linkonce|weak|available_externally)")
_CONVENTION = re.compile(r"\bamdgpu_\w+")


@lru_cache(maxsize=4)
def _ir_attributes(text: str) -> dict[str, dict[str, str]]:
    """The string attributes of each defined function, its convention as `cc`, and its `head`."""
    groups = dict(_GROUP.findall(text))
    found: dict[str, dict[str, str]] = {}
    for head, name, rest in _DEFINITION.findall(text):
        listed = " ".join([rest, *(groups.get(group, "") for group in re.findall(r"#\d+", rest))])
        convention = _CONVENTION.search(head)
        found[name.strip('"')] = {
            "cc": convention[0] if convention else "c",
            "head": head,
            **dict(_PAIR.findall(listed)),
        }
    return found


def _named_in(function: FuncOp) -> Mapping[str, str]:
    module = function.parent_op()
    text = module.attributes.get(EMBEDDED_IR) if module else None
    by_name = _ir_attributes(text.data) if isinstance(text, StringAttr) else {}
    attributes = by_name.get(function.sym_name.data, {})
    given = function.attributes.get(CPU)
    return {**attributes, "target-cpu": given.data} if isinstance(given, StringAttr) else attributes


@dataclass(frozen=True)
class Subtarget:
    cpu: str
    generation: Generation
    attributes: Mapping[str, str]

    @staticmethod
    def of(function: FuncOp) -> Subtarget:
        if (found := Subtarget.if_known(function)) is not None:
            return found
        if (cpu := _named_in(function).get("target-cpu")) is None:
            cause = (
                f"{function.sym_name.data} names no GPU: give the pass an option such as cpu=gfx900"
            )
        else:
            cause = f"the GPU `{cpu}` is not supported; these are: {' '.join(GENERATIONS)}"
        raise error_at(function, cause)

    @staticmethod
    def if_known(function: FuncOp) -> Subtarget | None:
        attributes = _named_in(function)
        cpu = attributes.get("target-cpu", "")
        return Subtarget(cpu, GENERATIONS[cpu], attributes) if cpu in GENERATIONS else None

    @property
    def is_only_definition(self) -> bool:
        """Whether the IR shows that the linker will not put another function in its place."""
        return "head" in self.attributes and not _REPLACEABLE.search(self.attributes["head"])

    @property
    def convention(self) -> str:
        return self.attributes.get("cc", "c")

    def has_feature(self, feature: str) -> bool:
        return f"+{feature}" in self.attributes.get("target-features", "").split(",")

    def _numbers(self, attribute: str) -> list[int]:
        return [int(word) for word in re.findall(r"\d{1,9}", self.attributes.get(attribute, ""))]

    @property
    def wave_size(self) -> int:
        return 64 if self.has_feature("wavefrontsize64") else self.generation.default_wave_size

    @property
    def has_dual_issue(self) -> bool:
        """Whether two vector instructions can be issued as one."""
        return self.generation.major >= 11 and self.wave_size == 32

    @property
    def _file_size(self) -> int:
        return self.generation.file_size * 64 // self.wave_size

    @property
    def _dynamic_block(self) -> int:
        """If not zero, a wave asks for VGPRs as it runs, this many at a time."""
        return [*self._numbers("amdgpu-dynamic-vgpr-block-size"), 0][0]

    @property
    def _granule(self) -> int:
        return self._dynamic_block or self.generation.granule * 64 // self.wave_size

    def occupancy(self, vgprs: int, agprs: int = 0) -> int:
        """How many waves of a function with this many vector registers fit in a SIMD."""
        if agprs and self.generation.shares_file_with_agprs:
            count = vgprs + -vgprs % _AGPR_ALIGNMENT + agprs
        else:
            count = max(vgprs, agprs)
        taken = max(-(-count // self._granule), 1) * self._granule
        return min(max(self._file_size // taken, 1), self.generation.most_waves)

    def limits_for(self, waves: int) -> list[tuple[int, int]]:
        """Each way to share out the VGPRs and the AGPRs that this many waves leave to one."""
        share = self._share(waves)
        if not self.generation.shares_file_with_agprs:
            return [(share, share)]
        return [(vgprs, share - vgprs) for vgprs in range(share, 0, -_AGPR_ALIGNMENT)]

    def _share(self, waves: int) -> int:
        return self._file_size // waves // self._granule * self._granule

    @property
    def simds(self) -> int:
        """Those over which a work-group is spread."""
        is_half = self.has_feature("cumode") and self.generation.has_half_units
        return _SIMDS // 2 if is_half else _SIMDS

    @property
    def group_sizes(self) -> tuple[int, int]:
        """The fewest and the most threads that a work-group may have."""
        if len(asked := self._numbers("amdgpu-flat-work-group-size")) == 2:
            return asked[0], asked[1]
        is_shader = self.convention not in ("c", "amdgpu_kernel", "amdgpu_cs", "amdgpu_gfx")
        return 1, self.wave_size if is_shader else _LARGEST_GROUP

    @property
    def wave_range(self) -> tuple[int, int]:
        """The fewest and the most waves that a SIMD is to hold."""
        fewest = max(-(-self.group_sizes[1] // (self.wave_size * self.simds)), 1)
        most = self.generation.most_waves
        asked = self._numbers("amdgpu-waves-per-eu") or [fewest]
        low, high = asked[0], asked[1] if len(asked) > 1 else most
        return (low, high) if fewest <= low <= high <= most else (min(fewest, most), most)

    @property
    def _vector_budget(self) -> int:
        """Of both kinds together where they share a file, and else of each."""
        unified = self.generation.shares_file_with_agprs
        addressable = self.generation.vgpr_count + (AGPR_COUNT if unified else 0)
        addressable = self._dynamic_block * _DYNAMIC_BLOCKS or addressable
        fewest, most = self.wave_range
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
        return budget

    @property
    def _budgets(self) -> tuple[int, int]:
        """`amdgpu-agpr-alloc` has the AGPRs that are set aside, and the most that may be used."""
        total, generation = self._vector_budget, self.generation
        if not generation.shares_file_with_agprs:
            return total, total if generation.has_agprs else 0
        if asked := self._numbers("amdgpu-agpr-alloc"):
            fewest = min(asked[0] + -asked[0] % _AGPR_ALIGNMENT, AGPR_COUNT, total)
            most = max(fewest, [*asked, AGPR_COUNT][1])
        else:
            fewest = most = total // 2
        vgprs = min(total - fewest, VGPR_COUNT)
        return vgprs, min(total - vgprs, most, AGPR_COUNT)

    @property
    def vgpr_budget(self) -> int:
        """The function may use the VGPRs below this one."""
        return self._budgets[0] - self.generation.copies_agprs_through_vgpr

    @property
    def agpr_budget(self) -> int:
        return self._budgets[1]
