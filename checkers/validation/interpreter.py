"""Runs an RV64 function on numbers, and yields what the outside can see of it.

A value is None wherever a right pass could change it, or we cannot compute it: undefined, poison,
a float. The run ends early at anything that it cannot be sure of, so all it yields is certain.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from xdsl.ir import Block, SSAValue

from ...analysis.facts import Facts
from ...analysis.folding import signed
from ...analysis.rv.code import is_integer
from ...analysis.rv.semantics import MEANINGS
from ...analysis.rv.values import ANY, Values, promised
from ...dialects import mach, rv
from ...dialects.mach import DEF, Effect, Flow, FuncOp, Instr, Reg, Slot, Symbol, Value
from .execution import access_width, name_of
from .memory import Address, Memory
from .world import Arrival, World

Datum: TypeAlias = int | Address | None

_MOST_STEPS = 4000
_WHOLE = re.compile(r"x\d+")
_KEPT_BY_CALLS = ("x2", "x3", "x4")
_RESULTS = ("x10", "x11")
_MARKERS = ("DBG_", "ADJCALLSTACK", "LIFETIME_", "CFI_INSTRUCTION")
_FROM_IR = re.compile(r"%ir\.|@|!")
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "sll": lambda a, b: a << b % 64,
}


class Kind(Enum):
    CALL = "a call"
    RETURN = "the return"
    LOAD = "a volatile load"
    STORE = "a volatile store"


@dataclass(frozen=True, slots=True)
class Observation:
    op: Instr
    kind: Kind
    numbers: dict[str, tuple[Datum, Instr]]
    """By what it is: each value that the outside gets, and the instruction that supplied it."""
    callee: Hashable = None


class _Unsure(Exception):
    """The run cannot go on."""


def _is_poison(op: Instr, sources: Sequence[int], result: int) -> bool:
    """Whether the operands may break the promise of a flag such as `nsw`."""
    if len(sources) != 2 or not op.flags:
        return False
    (a, b), name, size = sources, name_of(op)[:3], 2**64
    if exactly := _ARITHMETIC.get(name):
        if "nsw" in op.flags and exactly(a, b) != result:
            return True
        return "nuw" in op.flags and exactly(a % size, b % size) != result % size
    if "exact" in op.flags:
        return (result * b if name == "div" else result << b % 64) % size != a % size
    return "disjoint" in op.flags and a & b != 0


class Run:
    """Calls return what the world says, and leave memory as it is."""

    def __init__(self, function: FuncOp, world: World, analysis: Values | None) -> None:
        """Only the first version has an `analysis`: its word on what arrives is believed."""
        self.function = function
        self.world = world
        self.analysis = analysis
        self.memory = Memory(world)
        self.path: list[Block] = []
        self._values: dict[SSAValue | int, Datum] = {}
        self._registers: dict[str, Datum | Arrival] = {f"x{n}": Arrival(f"x{n}") for n in range(32)}
        self._registers["x2"] = Address(("sp",), 0)
        self._writers: dict[str, Instr] = {}
        self._calls = 0

    def observations(self) -> Iterator[Observation]:
        block, steps = self.function.body.first_block, 0
        try:
            while block is not None and steps < _MOST_STEPS:
                self.path.append(block)
                for op in block.ops:
                    steps += 1
                    if isinstance(op, Instr):
                        yield from self._step(op)
                    elif type(op) is not mach.LabelOp:
                        return
                block = self._follow(block.last_op)
        except _Unsure:
            return

    def _follow(self, op: object) -> Block | None:
        if not isinstance(op, Instr) or op.opcode.flow not in (Flow.JUMP, Flow.BRANCH):
            return None
        position = 0
        if op.opcode.flow is Flow.BRANCH:
            numbers, meaning = _numbers(self._sources(op)), MEANINGS.get(name_of(op))
            if numbers is None or meaning is None:
                return None
            position = 0 if meaning.seen[0].fold(numbers) else 1
        target = op.successors[position]
        label = mach.label_of(target)
        is_exact = label is None or not label.block.has_inexact_inputs
        passed = [self._values.get(value) if is_exact else None for value in op.arguments[position]]
        self._values.update(zip(target.args, passed, strict=True))
        return target

    def _step(self, op: Instr) -> Iterator[Observation]:
        flow, mir_name = op.opcode.flow, op.mir_name or ""
        if flow in (Flow.JUMP, Flow.BRANCH) or mir_name.startswith(_MARKERS):
            return
        if type(op) is mach.RETURN:
            yield Observation(op, Kind.RETURN, self._passed(op))
        elif type(op) in (mach.CALL, mach.TAIL_CALL):
            yield Observation(op, Kind.CALL, self._passed(op), self._callee(op))
            self._return_from(op)
        elif mir_name in ("PseudoMovAddr", "PseudoLLA"):
            self._define(op, _sum(self._sources(op)))
        elif flow is not Flow.NEXT or op.opcode.effect is Effect.UNKNOWN:
            raise _Unsure
        elif op.opcode.effect is Effect.NONE:
            self._define(op, self._compute(op))
        else:
            yield from self._access(op)

    def _sources(self, op: Instr) -> list[Datum]:
        return [
            self._read(op, entry, field)
            for entry, field in zip(op.form.data, op.fields, strict=True)
            if not (isinstance(entry, Reg | Value) and entry.flags & (DEF | mach.IMPLICIT))
        ]

    def _read(self, op: Instr, entry: mach.Entry, field: mach.Field) -> Datum:
        match entry:
            case Reg() | Value() if entry.sub or entry.flags & mach.UNDEF:
                return None
            case Value() if isinstance(field, SSAValue):
                return self._values.get(field)
            case Reg(name=int(number)):
                return self._values.get(number)
            case Reg(name=str(name)):
                held = 0 if rv.is_zero(entry) else self._registers.get(name)
                return self._arrive(op, held) if isinstance(held, Arrival) else held
            case int():
                return entry
            case Slot(index, offset, fixed):
                return Address((index, fixed), 0) + offset
            # The high part stands for the symbol and the low for the offset: their sum is right.
            case Symbol(name, _, "riscv-hi"):
                return Address(name, 0)
            case Symbol(_, offset, "riscv-lo"):
                return offset
            case Symbol(name, offset, None):
                return Address(name, 0) + offset
            case _:
                return None

    def _arrive(self, op: Instr, arrival: Arrival) -> int:
        """A register from outside, which must keep what its callers or callees guarantee."""
        promises: list[Facts | None] = []
        if self.analysis is not None and type(op) is mach.COPY and op.results:
            if extension := rv.extension_in(op.flags):
                promises.append(promised(extension))
            if (calls := self.analysis.calls) and calls.inputs(op.result):
                promises.append(self.analysis[op.result])
        _, low, high = (promises[-1] or ANY).range if promises else ANY.range
        number = self.world.register(arrival, low, high)
        if not all(_describes(facts, number) for facts in promises):
            raise _Unsure
        return number

    def _define(self, op: Instr, datum: Datum) -> None:
        self._values.update(dict.fromkeys(op.results, datum))
        for register in op.form.registers:
            name = register.name
            known = None if register.flags & mach.IMPLICIT or register.sub else datum
            if not register.flags & DEF:
                continue
            if isinstance(name, int):
                self._values[name] = known
            elif _WHOLE.fullmatch(name):
                self._registers[name], self._writers[name] = known, op
            elif name.startswith("x"):
                raise _Unsure

    def _compute(self, op: Instr) -> Datum:
        name, sources = name_of(op), self._sources(op)
        if name in ("copy", "add", "addi", "lui") and any(type(s) is Address for s in sources):
            return _sum(sources)
        meaning, numbers = MEANINGS.get(name), _numbers(sources)
        if numbers is None or meaning is None or meaning.result is None:
            return None
        if -1 in meaning.result.inputs or not all(map(is_integer, op.results)):
            return None
        result = meaning.result.fold(numbers)
        return None if _is_poison(op, numbers, result) else result

    def _access(self, op: Instr) -> Iterator[Observation]:
        sources, width = self._sources(op), access_width(op)
        is_store, is_volatile = op.opcode.effect is Effect.WRITE, mach.VOLATILE in op.flags
        place = _sum(sources[-2:])
        if width is None or (place is None and (is_store or is_volatile)):
            raise _Unsure
        address = Address(None, 0) + place if isinstance(place, int) else place
        meaning, described = MEANINGS.get(name_of(op)), " ".join(op.words("memory"))
        pointer: Hashable = op.base if _FROM_IR.search(described) else None
        stored = sources[0] if is_store and meaning else None
        stored = stored % 2**width if isinstance(stored, int) else None
        if is_volatile:
            seen: dict[str, tuple[Datum, Instr]] = {
                "the width in bits of a volatile access": (width, op),
                "the address of a volatile access": (place, op),
                "the value stored": (stored, op),
            }
            yield Observation(op, Kind.STORE if is_store else Kind.LOAD, seen)
        if address is not None and is_store:
            self.memory.store(address, width // 8, stored, pointer)
        elif address is None or meaning is None or meaning.result is None or "!range" in described:
            self._define(op, None)
        else:
            loaded = self.memory.load(address, width // 8, pointer)
            self._define(op, None if loaded is None else meaning.result.fold([loaded]))

    def _passed(self, op: Instr) -> dict[str, tuple[Datum, Instr]]:
        return {
            f"the value put in {register.name}": (
                self._read(op, register, register),
                self._writers.get(str(register.name), op),
            )
            for register in op.form.registers
            if register.flags & mach.IMPLICIT and not register.flags & DEF
        }

    def _callee(self, call: Instr) -> Hashable:
        callee = call.form.data[0]
        if isinstance(callee, Reg | Value):
            callee = self._read(call, callee, call.callee)
        if callee is None:
            raise _Unsure
        return callee

    def _return_from(self, call: Instr) -> None:
        # LLVM knows what the callees that it adds itself do, such as `&memset`, and we do not.
        if isinstance(call.callee, mach.Opaque):
            raise _Unsure
        self._calls += 1
        self._registers = {name: self._registers[name] for name in _KEPT_BY_CALLS}
        self._writers.clear()
        for register in call.form.registers:
            if register.flags & DEF and register.name in _RESULTS:
                self._registers[str(register.name)] = Arrival(str(register.name), self._calls)


def _describes(facts: Facts | None, number: int) -> bool:
    if facts is None:
        return False
    (_, low, high), (_, zeros, ones) = facts.range, facts.bits
    return low <= number <= high and (number ^ ones) & (zeros | ones) % 2**64 == 0


def _numbers(data: Sequence[Datum]) -> list[int] | None:
    numbers = [datum for datum in data if isinstance(datum, int)]
    return numbers if len(numbers) == len(data) else None


def _sum(data: Sequence[Datum]) -> Datum:
    addresses = [datum for datum in data if isinstance(datum, Address)]
    if None in data or len(addresses) > 1:
        return None
    total = sum(datum for datum in data if isinstance(datum, int))
    return addresses[0] + total if addresses else signed(total, 64)
