"""Launches a grid of work-groups, as the HSA runtime and the hardware would.

See https://llvm.org/docs/AMDGPUUsage.html#initial-kernel-execution-state
"""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from numbers import Integral
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ...diagnostics import Error
from .arguments import Arguments, bytes_of
from .functions import aligned
from .interpreter import Interpreter
from .memory import PRIVATE_BASE, SHARED_BASE, Region
from .operands import EXEC, Operand, physical
from .program import Program
from .semantics.integers import trailing_zeros
from .steps.calls import enter
from .values import WORD, ones
from .wave import Group, Wave

_LARGEST_GROUP = 1024
_LARGEST_LDS = 320 << 10
_HIDDEN_SIZE = 256
_SCRATCH_DESCRIPTOR = PRIVATE_BASE | WORD << 64


class Extent(NamedTuple):
    x: int
    y: int = 1
    z: int = 1

    @staticmethod
    def of(sizes: int | Sequence[int], what: str) -> Extent:
        listed = list(sizes) if isinstance(sizes, Sequence) else [sizes]
        are_valid = all(isinstance(size, Integral) and 0 < int(size) < 1 << 16 for size in listed)
        if not (0 < len(listed) <= 3 and are_valid):
            raise Error(f"{what} must be one to three numbers from 1 to 65535")
        return Extent(*map(int, listed))

    def points(self) -> list[tuple[int, int, int]]:
        """With X changing fastest."""
        return [(x, y, z) for z, y, x in product(range(self.z), range(self.y), range(self.x))]


def run_kernel(
    module: ModuleOp,
    arguments: Sequence[Any],
    kernel: str | None = None,
    threads: int | Sequence[int] = 64,
    most_steps: int = 1_000_000,
    *,
    groups: int | Sequence[int] = 1,
    dynamic_lds: int = 0,
    variables: Mapping[str, Any] | None = None,
) -> list[Any]:
    """Run `groups` work-groups of `threads` each, and give the arguments that are buffers.

    An array is changed in place, and a list of words is copied. `kernel` may be left out if there
    is only one. A wave that takes `most_steps` is an error.
    """
    program = Program(module, kernel)
    program.bind({name: bytes_of(each, f"`{name}`") for name, each in (variables or {}).items()})
    grid, group = Extent.of(groups, "the groups"), Extent.of(threads, "the threads")
    launch = _Launch(program, arguments, grid, group, dynamic_lds)
    interpreter = Interpreter(program, most_steps)
    for z in range(grid.z):
        for y, x in product(range(grid.y), range(grid.x)):
            where = f" of work-group {x}, {y}, {z}" if prod(grid) > 1 else ""
            interpreter.run_group(*launch.start((x, y, z)), where)
    return launch.arguments.buffers()


class _Launch:
    def __init__(
        self, program: Program, values: Sequence[Any], grid: Extent, group: Extent, dynamic_lds: int
    ) -> None:
        self.program, self.grid, self.group = program, grid, group
        kernel = program.kernel
        limits = program.subtarget.attributes.get("amdgpu-flat-work-group-size", "")
        most = min(_LARGEST_GROUP, *map(int, re.findall(r",(\d{1,9})", limits) or [_LARGEST_GROUP]))
        if prod(group) > most:
            raise Error(f"{kernel.name} is compiled for at most {most} threads, not {prod(group)}")
        if not isinstance(dynamic_lds, Integral) or dynamic_lds < 0:
            raise Error("the dynamic LDS must be a number of bytes")
        static_lds = kernel.number(kernel.info("ldsSize"))
        start = aligned(static_lds, kernel.number(kernel.info("dynLDSAlign")))
        self.arguments = Arguments(program, values, start + int(dynamic_lds))
        if not 0 <= self.arguments.lds_size <= _LARGEST_LDS:
            raise Error(f"a work-group has at most {_LARGEST_LDS} bytes of LDS")
        self.dimensions = max(n + 1 for n in range(3) if n == 0 or grid[n] * group[n] > 1)
        self.segment = self._argument_segment(self.arguments.lds_size - static_lds)
        segment_address = program.memory.add(self.segment)
        self.inputs = {
            "kernargSegmentPtr": segment_address,
            "dispatchPtr": program.memory.add(self._dispatch_packet(segment_address)),
            "dispatchID": 0,
            "privateSegmentBuffer": _SCRATCH_DESCRIPTOR,
            "privateSegmentWaveByteOffset": 0,
            "flatScratchInit": 0,
        }
        self.threads = group.points()

    def _argument_segment(self, dynamic_lds: int) -> Region:
        """The hidden arguments follow the kernel's own. Those of the runtime's services, such as
        `printf` and the heap, are left undefined."""
        start = aligned(len(self.arguments.data), 8)
        hidden = {0: bytes(24)}  # The global offsets.
        if self.program.ir.code_object_version >= 5:
            hidden = {
                0: struct.pack("<3I6H", *self.grid, *self.group, 0, 0, 0),
                40: struct.pack("<3QH", 0, 0, 0, self.dimensions),
                120: struct.pack("<I", dynamic_lds),
                192: struct.pack("<2I", PRIVATE_BASE >> 32, SHARED_BASE >> 32),
            }
        fields = {0: self.arguments.data} | {start + at: data for at, data in hidden.items()}
        return _constant_region("the kernel's arguments", start + _HIDDEN_SIZE, fields)

    def _dispatch_packet(self, segment_address: int) -> Region:
        threads = (count * size for count, size in zip(self.grid, self.group, strict=True))
        fields = {
            2: struct.pack("<5H3I", self.dimensions, *self.group, 0, *threads),
            28: struct.pack("<I", self.arguments.lds_size),
            40: struct.pack("<Q", segment_address),
        }
        return _constant_region("the dispatch packet", 64, fields)

    def start(self, place: tuple[int, int, int]) -> tuple[Group, list[Wave]]:
        group = Group(self.program.memory, Region.unwritten("LDS", self.arguments.lds_size))
        size = self.program.wave_size
        count = aligned(len(self.threads), size) // size
        waves = [Wave(group, number, size, self.program.kernel) for number in range(count)]
        for wave in waves:
            self._set_scalars(wave, place)
            self._set_thread_ids(wave)
            enter(wave, self.program.kernel, self.program)
        return group, waves

    def _register(self, *path: str) -> Operand | None:
        name = self.program.kernel.info(*path)
        is_real = isinstance(name, str) and name.startswith(("$sgpr", "$vgpr"))
        return physical(name[1:]) if is_real else None

    def _set_scalars(self, wave: Wave, place: tuple[int, int, int]) -> None:
        def set_words(register: Operand | None, value: int) -> None:
            for at in range(0, register.bits if register else 0, 32):
                assert register is not None
                register.slice(at, 32).set(wave, value >> at & WORD)

        kernel, (x, y, z) = self.program.kernel, place
        EXEC.set(wave, ones(min(len(self.threads) - wave.number * wave.size, wave.size)))
        inputs = self.inputs | {"workGroupIDX": x, "workGroupIDY": y, "workGroupIDZ": z}
        for name, value in inputs.items():
            set_words(self._register("argumentInfo", name, "reg"), value)
        if not kernel.has_prologue:
            set_words(self._register("scratchRSrcReg"), _SCRATCH_DESCRIPTOR)
        if self.program.major >= 12:
            wave.scalars |= {
                "ttmp6": 0,
                "ttmp7": z << 16 | y,
                "ttmp8": wave.number << 25,
                "ttmp9": x,
            }
        if first := kernel.info("argumentInfo", "firstKernArgPreloadReg", "reg"):
            start = kernel.number(str(first).removeprefix("$sgpr"))
            for n in range(min(kernel.number(kernel.info("numKernargPreloadSGPRs")), 32)):
                wave.scalars[f"sgpr{start + n}"] = self.segment.load(4 * n, 4)

    def _set_thread_ids(self, wave: Wave) -> None:
        """From gfx90a on, the three share a register."""
        kernel, lanes = self.program.kernel, wave.active
        threads = self.threads[wave.number * wave.size :]
        columns: dict[Operand, list[int]] = {}
        for axis, letter in enumerate("XYZ"):
            name = f"workItemID{letter}"
            if register := self._register("argumentInfo", name, "reg"):
                shift = trailing_zeros(
                    kernel.number(kernel.info("argumentInfo", name, "mask")) or 1
                )
                column = columns.setdefault(register, [0] * len(lanes))
                for lane in lanes:
                    column[lane] |= threads[lane][axis] << shift
        for register, column in columns.items():
            register.write(wave, lanes, column)


def _constant_region(name: str, size: int, fields: Mapping[int, bytes | bytearray]) -> Region:
    region = Region.unwritten(name, size)
    for start, data in fields.items():
        for offset, byte in enumerate(data, start):
            region.store(offset, 1, byte)
    region.is_writable = False
    return region
