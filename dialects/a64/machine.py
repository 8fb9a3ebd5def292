"""AArch64 and its procedure call standard, as selection and the `mach-*` passes see them."""

from __future__ import annotations

from collections.abc import Sequence

from ..mach import VOLATILE, Effect, Flow, Instr, Reg, Slot
from ..mach.calling import CallingConvention, LongDoubles
from ..mach.frame_steps import FrameStep, RegisterSum, Store, Sum
from ..mach.machine import Convention, Machine, RegisterClass
from . import instructions as a64
from .immediates import is_arithmetic, is_offset, move_steps
from .opcode import NEGATED
from .registers import FPR, GPR, SCRATCH, SP, VECTOR, XZR
from .vectors import CONSTANT_2D, CONSTANT_V, EOR_V, MOV_V


def _integers(*numbers: int) -> tuple[str, ...]:
    return tuple(f"x{number}" for number in numbers)


def _floats(*numbers: int) -> tuple[str, ...]:
    return tuple(f"v{number}" for number in numbers)


_SAVED_INTEGERS = _integers(*range(19, 30))
_SAVED_FLOATS = _floats(*range(8, 16))
_TEMPORARY_FLOATS = _floats(*range(16, 32), *reversed(range(8)))

AAPCS64 = CallingConvention(
    clobbers="c",
    integers=_integers(*range(8)),
    floats=_floats(*range(8)),
    integer_results=_integers(*range(8)),
    float_results=_floats(*range(8)),
    result_pointer="x8",
    stack_closes_registers=True,
    aligns_fixed_pairs=True,
    long_doubles=LongDoubles.IN_A_FLOAT_REGISTER,
)

_OPPOSITE_BRANCHES = {
    a[bits]: b[bits]
    for pair in ((a64.CBZ, a64.CBNZ), (a64.TBZ, a64.TBNZ))
    for a, b in (pair, pair[::-1])
    for bits in a
}
_COSTS = {
    **dict.fromkeys((a64.ADRP, a64.FRAME_ADDRESS), 1),
    **dict.fromkeys((a64.ADDRESS, a64.GOT_ADDRESS, CONSTANT_V, *a64.FCONSTANT.values()), 2),
    **dict.fromkeys((CONSTANT_2D, *a64.FLITERAL.values()), 2),
    a64.TLS_ADDRESS: 4,
}
_CONSTANT_BITS = {kind: bits for bits, kind in a64.CONSTANT.items()}
_SIGNS = {a64.ADD[64]: 1, a64.SUB[64]: -1}


def _view(register: str, size: int = 8) -> str:
    return "q" if size == 16 else "d" if register[0] == "v" else "x"


def add_constant(destination: Reg, source: Reg, amount: int) -> list[Instr]:
    kind, size = (a64.ADD if amount >= 0 else a64.SUB)[64], abs(amount)
    if is_arithmetic(size):
        return [kind(destination, source, size)]
    if size < 1 << 24:
        return [
            kind(destination, source, size & ~0xFFF),
            kind(destination, destination, size & 0xFFF),
        ]
    return [a64.CONSTANT[64](SCRATCH, size), kind(destination, source, SCRATCH)]


def _access_steps(op: Instr, forms: a64.Access, names: list[str], amount: int) -> list[FrameStep]:
    *values, base = names if type(op) is forms.plain or forms.is_load else names[1:]
    start = 0 if type(op) is forms.post else amount
    stores = [Store(name, base, start + forms.size * at) for at, name in enumerate(values)]
    steps: list[FrameStep] = [] if forms.is_load else [*stores]
    return steps if type(op) is forms.plain else [*steps, Sum(base, base, amount)]


class A64Machine(Machine):
    classes = (
        RegisterClass(
            GPR.data,
            (*_integers(*range(8, 16), 17, 18, *reversed(range(8))), *_SAVED_INTEGERS, "x30"),
        ),
        RegisterClass(FPR.data, (*_TEMPORARY_FLOATS, *_SAVED_FLOATS)),
        RegisterClass(VECTOR.data, (*_TEMPORARY_FLOATS, *_SAVED_FLOATS), spill_size=16),
    )
    conventions = {"c": Convention((*_SAVED_INTEGERS, *_SAVED_FLOATS))}
    half_saved = _SAVED_FLOATS
    stack_pointer = "sp"
    saving_size = 1
    frame_pointer = "x29"
    return_address = "x30"
    saving_cost = 1  # They go in pairs.
    most_unprobed = 1024
    frame_scratch = ("x16",)
    exception_registers = ("x0", "x1")

    def dwarf_number(self, register: str) -> int:
        if register == "sp":
            return 31
        return int(register[1:]) + (64 if register[0] == "v" else 0)

    def frame_steps(self, op: Instr) -> Sequence[FrameStep]:
        kind, names = type(op), [str(each.name) for each in op.form.registers]
        if kind is a64.MOV:
            return [Sum(names[0], names[1], 0)]
        if op.form.explicit_count != len(op.opcode.kinds) or not op.opcode.kinds:
            return ()  # It shifts or extends an operand.
        amount = op.form.data[op.form.explicit_count - 1]
        if type(amount) is not int:
            is_sum = kind in _SIGNS and type(amount) is Reg
            return [RegisterSum(names[0], names[1], names[2], _SIGNS[kind])] if is_sum else ()
        if kind in _SIGNS:
            return [Sum(names[0], names[1], _SIGNS[kind] * amount)]
        if kind in a64.ACCESSES:
            return _access_steps(op, a64.ACCESSES[kind], names, amount)
        return [Sum(names[0], None, amount)] if kind is a64.CONSTANT[64] else ()

    def rematerialization_cost(self, op: Instr) -> int | None:
        kind = type(op)
        if kind in _CONSTANT_BITS and isinstance(number := op.immediate, int):
            return 1 + len(move_steps(number, _CONSTANT_BITS[kind])[1])
        return None if op.flags else _COSTS.get(kind)

    def copy(self, destination: str, source: str) -> Sequence[Instr]:
        if destination[0] == "v":
            kind = MOV_V if source[0] == "v" else a64.FMOV_TO[64]
        else:
            kind = a64.FMOV_FROM[64] if source[0] == "v" else a64.MOV
        return [kind(Reg(destination), Reg(source))]

    def spill(self, register: str, slot: Slot, size: int) -> Sequence[Instr]:
        return [a64.STR[_view(register, size)].plain(Reg(register), slot, 0)]

    def reload(self, register: str, slot: Slot, size: int) -> Sequence[Instr]:
        return [a64.LDR[_view(register, size)].plain(Reg(register), slot, 0)]

    def swap(self, first: str, second: str) -> Sequence[Instr] | None:
        if first[0] == "v":  # The scratch register could not hold a vector.
            a, b = Reg(first), Reg(second)
            return [EOR_V(x, x, y) for x, y in ((a, b), (b, a), (a, b))]
        scratch = str(SCRATCH.name)
        return [*self.copy(scratch, first), *self.copy(first, second), *self.copy(second, scratch)]

    def may_read_flags(self, op: Instr) -> bool:
        is_plain = op.opcode.effect is Effect.NONE or type(op) in a64.ACCESSES
        return "condition" in op.opcode.kinds or not (is_plain or op.opcode.flow is not Flow.NEXT)

    def inverted(self, branch: Instr) -> Instr:
        if type(branch) is a64.B_COND:
            return branch.derive(a64.B_COND, NEGATED[branch.condition])
        return branch.derive(_OPPOSITE_BRANCHES[type(branch)], *branch.fields)

    def address_slot(self, op: Instr, position: int, base: str, offset: int) -> Sequence[Instr]:
        fields = op.flagged_fields
        before: list[Instr] = []
        displacement = fields[position + 1]
        assert isinstance(displacement, int)
        offset += displacement
        if type(op) is a64.FRAME_ADDRESS:
            if not is_arithmetic(abs(offset)):
                before, base, offset = add_constant(SCRATCH, Reg(base), offset), "x16", 0
        else:
            size = a64.ACCESSES[type(op)].size
            if not is_offset(offset, size):
                low = offset & 0xFFF if offset % size == 0 else 0
                before, base, offset = add_constant(SCRATCH, Reg(base), offset - low), "x16", low
        fields[position : position + 2] = Reg(base), offset
        op.set_fields(fields)
        return before

    def adjust_stack(self, amount: int) -> Sequence[Instr]:
        return add_constant(SP, SP, amount)

    def probe(self) -> Instr:
        return a64.STR["x"].plain(XZR, SP, 0, flags=[VOLATILE])

    def frame_record(self, others: Sequence[str]) -> tuple[Sequence[str], int]:
        return ("x29", "x30", *others), 0

    def save(self, registers: Sequence[str], offset: int) -> Sequence[Instr]:
        return [
            a64.STR[_view(register)].plain(Reg(register), SP, offset + 8 * index)
            for index, register in enumerate(registers)
        ]

    def restore(self, registers: Sequence[str], offset: int) -> Sequence[Instr]:
        """The lowest pair comes last, where it can take the step of the stack pointer with it."""
        code = [
            a64.LDR[_view(register)].plain(Reg(register), SP, offset + 8 * index)
            for index, register in enumerate(registers)
        ]
        return [*code[2:], *code[:2]]


MACHINE = A64Machine()
