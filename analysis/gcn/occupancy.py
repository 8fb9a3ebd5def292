"""How many waves of a function fit in a SIMD, given its registers, its LDS and its work-groups.

Each SIMD shares its registers among its waves. A compute unit shares its LDS and its barriers among
work-groups, which it takes only whole.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp

from ...dialects import gcn, mach
from ...dialects.gcn.envelope import INFO
from ...dialects.gcn.subtarget import AGPR_COUNT, Subtarget
from ...dialects.mach import FuncOp, mir_yaml

_LDS_BYTES = {"gfx950": 160 << 10, "gfx1250": 320 << 10, "gfx1251": 320 << 10}
_USUAL_LDS_BYTES = 64 << 10
_BARRIERS = 16
_WAVES_BY_SGPRS = {80: 10, 88: 9, 100: 8}
"""Before gfx10, the most SGPRs for so many waves. Since then each wave has a set of its own."""
_WAVES_WITH_ALL_SGPRS = 7
_ARCHITECTED_SCRATCH = ("gfx942", "gfx950", "gfx9-4-generic")
_BANKS = ("sgpr", "vgpr", "agpr")


def _physical_words(function: FuncOp) -> set[str]:
    registers = (each for op in function.instructions() for each in op.form.registers)
    names = {each.name for each in registers if isinstance(each.name, str)}
    return {word for name in names for word in gcn.words_of(name)}


def _with_callees(function: FuncOp) -> list[FuncOp]:
    """Those in its module that it names, and that they name."""
    module = function.parent_op()
    siblings = mach.functions(module) if isinstance(module, ModuleOp) else ()
    others = {each.sym_name.data: each for each in siblings if each is not function}
    reached = [function]
    for caller in reached:
        names = (each.name for op in caller.instructions() for each in op.form.symbols)
        reached += [others.pop(name) for name in names if name in others]
    return reached


def registers_used(function: FuncOp) -> Counter[str]:
    """After allocation, what it and its callees take of each bank: all up to the highest."""
    used = Counter[str]()
    for word in set[str]().union(*map(_physical_words, _with_callees(function))):
        bank, number = word[:4], word[4:]
        if bank in _BANKS and number.isdecimal():
            used[bank] = max(used[bank], int(number) + 1)
    return used


class Occupancy:
    """The counts are by bank, as `RegisterPressure` and `registers_used` give them."""

    def __init__(self, function: FuncOp) -> None:
        self.function = function
        self.subtarget = Subtarget.of(function)
        stated = str(mir_yaml.read(function, INFO, "ldsSize"))
        self.lds = int(stated) if stated.isdecimal() else 0
        """The bytes of a work-group, without any that the launch adds."""

    def limits(
        self, sgpr: int = 0, vgpr: int = 0, agpr: int = 0, lds: int | None = None
    ) -> dict[str, int]:
        """The waves that each thing alone allows. `vgpr` stands for AGPRs too."""
        return {
            "sgpr": self._by_sgprs(sgpr),
            "vgpr": self.subtarget.occupancy(vgpr, agpr),
            "groups": self._by_groups(self.lds if lds is None else lds),
            "attribute": self._by_attribute(),
        }

    def waves(self, sgpr: int = 0, vgpr: int = 0, agpr: int = 0, lds: int | None = None) -> int:
        return min(self.limits(sgpr, vgpr, agpr, lds).values())

    def _by_attribute(self) -> int:
        """llc keeps to `amdgpu-waves-per-eu` by claiming VGPRs, as far as there are any."""
        gpu = self.subtarget
        agprs = AGPR_COUNT if gpu.generation.has_agprs else 0
        return max(gpu.wave_range[1], gpu.occupancy(gpu.generation.vgpr_count, agprs))

    def _by_sgprs(self, count: int) -> int:
        generation = self.subtarget.generation
        if generation.major >= 10:
            return generation.most_waves
        count += self._special_sgprs
        fitting = (waves for most, waves in _WAVES_BY_SGPRS.items() if count <= most)
        return min(next(fitting, _WAVES_WITH_ALL_SGPRS), generation.most_waves)

    @cached_property
    def _special_sgprs(self) -> int:
        """`VCC`, the replay mask and the scratch base follow a wave's own SGPRs, in this order."""
        words = _physical_words(self.function)
        is_set_up = mir_yaml.read(self.function, INFO, "argumentInfo", "flatScratchInit")
        has_calls = any(op.form.clobbers for op in self.function.instructions())
        needs_scratch = is_set_up and (has_calls or "flat_scr_lo" in words)
        if needs_scratch or self.subtarget.cpu in _ARCHITECTED_SCRATCH:
            return 6
        features = self.subtarget.attributes.get("target-features", "").split(",")
        # Until allocation is done, any lane mask may yet be given `VCC`.
        return 2 if "-xnack" in features else 4

    def _by_groups(self, lds: int) -> int:
        """Where the size of a work-group is a range, it is taken to be a favourable one."""
        gpu = self.subtarget
        most = gpu.generation.most_waves
        is_double_unit = gpu.generation.has_half_units and not gpu.has_feature("cumode")
        units = 2 if is_double_unit else 1
        slots = most * gpu.simds
        by_lds = _LDS_BYTES.get(gpu.cpu, _USUAL_LDS_BYTES) * units // max(lds, 1)

        def groups(waves: int) -> int:
            by_barriers = slots if waves == 1 else _BARRIERS * units
            return min(slots // waves, by_barriers, by_lds)

        smallest, largest = (max(-(-size // gpu.wave_size), 1) for size in gpu.group_sizes)
        if smallest * groups(smallest) > largest * groups(largest):
            held = groups(smallest) * min(slots // groups(smallest), largest)
        else:
            held = largest * groups(largest)
        return min(max(-(-held // gpu.simds), 1), most)
