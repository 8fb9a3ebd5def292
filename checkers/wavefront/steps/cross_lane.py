"""Instructions that move words between lanes, or between a lane and an SGPR."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..instruction import Instruction, Step, decodes, do_nothing
from ..operands import Operand
from ..semantics.operation import op
from ..semantics.permutations import permlane16_source, swizzle_source
from ..values import UNDEFINED, Column, defined, is_defined, ones
from ..wave import Lanes, Wave
from .computation import Computation, run_together
from .dpp import permuted, written_lanes
from .vector import OP_SEL, modifiers_of

_COUNT_BELOW = op("u32 = u32 u32 u32", lambda mask, below, sum_: (mask & below).bit_count() + sum_)


def _lane(operand: Operand, wave: Wave) -> Lanes:
    return (defined(operand.get(wave), "picks an undefined lane") % wave.size,)


@decodes("SI_SPILL_S32_TO_VGPR|V_WRITELANE_B32")
def _write_lane(instruction: Instruction) -> Step:
    target, source, lane = (instruction.operand(n, bits) for n, bits in enumerate((32, 32, 6)))
    return lambda wave: target.write(wave, _lane(lane, wave), [source.get(wave)])


@decodes("SI_RESTORE_S32_FROM_VGPR|V_READLANE_B32")
def _read_lane(instruction: Instruction) -> Step:
    target, source, lane = (instruction.operand(n, bits) for n, bits in enumerate((32, 32, 6)))
    return lambda wave: target.set(wave, source.read(wave, _lane(lane, wave))[0])


@decodes("V_READFIRSTLANE_B32")
def _read_first_lane(instruction: Instruction) -> Step:
    target, source = instruction.operand(0, 32), instruction.operand(1, 32)
    return lambda wave: target.set(wave, source.read(wave, wave.active[:1] or (0,))[0])


@dataclass(frozen=True)
class _LanesBelow(Operand):
    """Half of the mask of the lanes below each."""

    offset: int
    bits: int = 32

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        return [ones(lane) >> self.offset & ones(32) for lane in lanes]


@decodes("V_MBCNT_(LO|HI)_U32_B32")
def _count_lanes_below(instruction: Instruction) -> Step:
    below = _LanesBelow(32 if "HI" in instruction.name else 0)
    mask = permuted(instruction, "src0").slice(0, 32)
    sources, lanes = [mask, below, instruction.operand("src1", 32)], written_lanes(instruction)
    count = Computation(_COUNT_BELOW, sources, [instruction.operand("vdst", 32)])
    return lambda wave: run_together([count], wave, lanes(wave))


def _gather(
    target: Operand,
    source: Operand,
    selectors: Operand | None,
    origin: Callable[[int, int], int],
    fetches_inactive: bool = False,
    reads_zero: bool = True,
) -> Step:
    """Each lane reads the one that `origin` gives for it and its selector. If that is inactive,
    the lane reads zero or is left alone."""

    def step(wave: Wave) -> None:
        lanes = wave.active
        values, results = source.read(wave, wave.everyone), list(target.read(wave, lanes))
        readable = ones(wave.size) if fetches_inactive else wave.exec
        chosen = selectors.read(wave, lanes) if selectors else [0] * len(lanes)
        for n, (lane, selector) in enumerate(zip(lanes, chosen, strict=True)):
            if not is_defined(selector):
                results[n] = UNDEFINED
            elif readable >> (other := origin(lane, selector)) & 1:
                results[n] = values[other]
            elif reads_zero:
                results[n] = 0
        target.write(wave, lanes, results)

    return step


@decodes("DS_SWIZZLE_B32")
def _swizzle(instruction: Instruction) -> Step:
    target, source = instruction.operand("vdst", 32), instruction.operand("addr", 32)
    pattern = instruction.number("offset") & 0xFFFF
    return _gather(target, source, None, lambda lane, _: swizzle_source(pattern, lane))


def _addressed_lane(instruction: Instruction) -> Callable[[int, int], int]:
    """On gfx10 and gfx11, each half of a wave of 64 permutes by itself."""
    program, offset = instruction.program, instruction.number("offset")
    span = 32 if program.major in (10, 11) else program.wave_size
    return lambda lane, address: lane - lane % span + (address + offset) // 4 % span


@decodes("DS_BPERMUTE(_FI)?_B32")
def _pull(instruction: Instruction) -> Step:
    target, source = instruction.operand("vdst", 32), instruction.operand("data0", 32)
    addresses, origin = instruction.operand("addr", 8), _addressed_lane(instruction)
    return _gather(target, source, addresses, origin, fetches_inactive="_FI" in instruction.name)


@decodes("DS_PERMUTE_B32")
def _push(instruction: Instruction) -> Step:
    target, source = instruction.operand("vdst", 32), instruction.operand("data0", 32)
    addresses, destination = instruction.operand("addr", 8), _addressed_lane(instruction)

    def step(wave: Wave) -> None:
        lanes = wave.active
        sent = zip(lanes, addresses.read(wave, lanes), source.read(wave, lanes), strict=True)
        received = {
            destination(lane, defined(address, "picks an undefined lane")): value
            for lane, address, value in sent
        }
        target.write(wave, lanes, [received.get(lane, 0) for lane in lanes])

    return step


@dataclass(frozen=True)
class _Nibbles(Operand):
    """Of two words, the four bits that belong to each lane's place in its row."""

    low: Operand
    high: Operand
    bits: int = 4

    def read(self, wave: Wave, lanes: Lanes) -> Column:
        words = [self.low, self.high]
        return [words[lane // 8 % 2].slice(4 * (lane % 8), 4).get(wave) for lane in lanes]


@decodes("V_PERMLANEX?16(_VAR)?_B32")
def _permute_rows(instruction: Instruction) -> Step:
    operand, crosses_rows = instruction.operand, "X16" in instruction.name
    if "_VAR" in instruction.name:
        selectors = operand("src1", 4)
    else:
        selectors = _Nibbles(operand("src1", 32), operand("src2", 32))
    return _gather(
        operand("vdst", 32),
        operand("src0", 32),
        selectors,
        lambda lane, selector: permlane16_source(selector, lane, crosses_rows),
        fetches_inactive=bool(modifiers_of(instruction, "src0") & OP_SEL),
        reads_zero=bool(modifiers_of(instruction, "src1") & OP_SEL),
    )


@decodes("V_PERMLANE64_B32")
def _swap_halves(instruction: Instruction) -> Step:
    target, source = instruction.operand("vdst", 32), instruction.operand("src0", 32)
    if instruction.program.wave_size == 32:
        return do_nothing
    return _gather(target, source, None, lambda lane, _: lane ^ 32, fetches_inactive=True)


@decodes("V_PERMLANE(16|32)_SWAP_B32")
def _swap_rows(instruction: Instruction) -> Step:
    """The upper rows of the first register change places with the lower rows of the second."""
    first, second = instruction.operand(0, 32), instruction.operand(1, 32)
    span = 16 if "16" in instruction.name else 32

    def step(wave: Wave) -> None:
        firsts, seconds = first.read(wave, wave.everyone), second.read(wave, wave.everyone)
        upper = tuple(lane for lane in wave.active if lane & span)
        lower = tuple(lane for lane in wave.active if not lane & span)
        first.write(wave, upper, [seconds[lane ^ span] for lane in upper])
        second.write(wave, lower, [firsts[lane ^ span] for lane in lower])

    return step
