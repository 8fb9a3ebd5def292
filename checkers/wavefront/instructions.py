"""The effect of each instruction that stays within its block, found by its name."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache

from ...dialects.gcn.lanes import Spilled, spill_of
from ...dialects.mach import Entry, Instr, Reg, Slot
from .operations import BITWISE, RELATIONS, SCALAR, SCALAR_CHOICES, VECTOR, Flag, dpp_source, signed
from .wave import Fault, Lanes, Memory, Wave, Word, cells_of, is_vector

_SUFFIX = re.compile(r"(_e32|_e64|_term|_ec|_IMM_PSEUDO|_PSEUDO)+$")
_SCC = Reg("scc")

Handler = Callable[["Executor", Instr, Sequence[Entry], re.Match[str]], None]
_HANDLERS: list[tuple[re.Pattern[str], Handler]] = []


def _runs(pattern: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _HANDLERS.append((re.compile(pattern), handler))
        return handler

    return register


@cache
def _handler_of(opcode: str) -> tuple[Handler, re.Match[str]] | None:
    name = _SUFFIX.sub("", opcode)
    return next(
        ((h, match) for pattern, h in _HANDLERS if (match := pattern.fullmatch(name))), None
    )


def _number(entry: Entry) -> int:
    if not isinstance(entry, int):
        raise Fault("needs a constant")
    return entry


def _register(entry: Entry) -> Reg:
    if not isinstance(entry, Reg):
        raise Fault("needs a register")
    return entry


def _apply(compute: Callable[..., int], operands: Sequence[Lanes]) -> list[Word]:
    return [None if None in each else compute(*each) for each in zip(*operands, strict=True)]


class Executor:
    def __init__(self, wave: Wave, memory: Memory) -> None:
        self.wave = wave
        self.memory = memory

    def run(self, op: Instr) -> None:
        found = _handler_of(op.mir_name or op.name)
        if found is None:
            raise Fault("is an opcode that the interpreter lacks")
        try:
            found[0](self, op, op.form.data[: op.form.explicit_count], found[1])
        except NotImplementedError as missing:
            raise Fault(f"has {missing}, which the interpreter lacks") from None
        except (IndexError, ValueError):
            raise Fault("has the wrong operands") from None

    def _bits(self, entry: Entry) -> Lanes:
        mask = self.wave.mask(entry)
        return [None if mask is None else mask >> n & 1 for n in range(self.wave.size)]

    def _set_bits(self, entry: Entry, truths: Sequence[int | None]) -> None:
        """Inactive lanes give zeros."""
        active = [(n, truth) for n, truth in enumerate(truths) if self.wave.exec >> n & 1]
        is_known = all(truth is not None for _, truth in active)
        self.wave.set_scalar(entry, sum(1 << n for n, t in active if t) if is_known else None)

    # Moves

    @_runs(r"KILL|DBG_\w+|ADJCALLSTACK(UP|DOWN)|S_NOP|S_WAITCNT\w*|WAVE_BARRIER|BUNDLE")
    def _nothing(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        pass

    @_runs(r"(WWM_)?COPY")
    def _copy(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, (target, source) = self.wave, map(_register, fields)
        if _SCC.name in (target.name, source.name):
            raise NotImplementedError("SCC as an operand")
        cells = list(zip(cells_of(target), cells_of(source), strict=True))
        if not is_vector(target):
            wave.scalars.update([(cell, wave.scalars.get(other)) for cell, other in cells])
            return
        words = [
            wave.word(c) if is_vector(source) else [wave.scalars.get(c)] * wave.size
            for _, c in cells
        ]
        for (cell, _), values in zip(cells, words, strict=True):
            wave.set_word(cell, values, wave.everyone if name[1] else wave.exec)

    @_runs(r"SI_SPILL_\w+_(SAVE|RESTORE)")
    def _spill(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, spill, slot = self.wave, spill_of(op), fields[1]
        if spill is None or not isinstance(slot, Slot):
            raise NotImplementedError("a kind of spill")
        offset = _number(fields[3]) // 4 if len(fields) > 3 else 0
        mask = wave.everyone if spill.kind is Spilled.WHOLE_WAVE else wave.exec
        for index, cell in enumerate(cells_of(_register(fields[0]))):
            word = slot, offset + index
            if spill.kind is not Spilled.SCALAR:
                target, source = (word, cell) if spill.saves else (cell, word)
                wave.set_word(target, wave.word(source), mask)
            elif spill.saves:
                wave.frames[-1].scalar_slots[word] = wave.scalars.get(cell)
            else:
                wave.scalars[cell] = wave.frames[-1].scalar_slots.get(word)

    def _lane(self, entry: Entry) -> int:
        if (lane := self.wave.scalar(entry)) is None:
            raise Fault("picks an undefined lane")
        return lane % self.wave.size

    @_runs(r"SI_SPILL_S32_TO_VGPR|V_WRITELANE_B32")
    def _write_lane(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        self.wave.set_lanes(fields[0], self.wave.lanes(fields[1]), 1 << self._lane(fields[2]))

    @_runs(r"SI_RESTORE_S32_FROM_VGPR|V_READLANE_B32")
    def _read_lane(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        self.wave.set_scalar(fields[0], self.wave.lanes(fields[1])[self._lane(fields[2])])

    @_runs(r"V_READFIRSTLANE_B32")
    def _read_first_lane(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        mask = self.wave.exec or 1
        self.wave.set_scalar(fields[0], self.wave.lanes(fields[1])[(mask & -mask).bit_length() - 1])

    # Scalar arithmetic and EXEC

    @_runs("|".join(SCALAR))
    def _scalar(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, operation = self.wave, SCALAR[name[0]]
        operands = [wave.scalar(*each) for each in zip(fields[1:], operation.widths, strict=True)]
        operands += [wave.scalar(_SCC)] * operation.takes_carry
        result = None if None in operands else operation.compute(*operands)
        wave.set_scalar(fields[0], result)
        if operation.flag is not Flag.UNCHANGED:
            kept = wave.scalar(fields[0], 64)
            flags = {
                Flag.NONZERO: kept != 0,
                Flag.CARRY: kept != result,
                Flag.OVERFLOW: signed(kept or 0) != result,
            }
            wave.set_scalar(_SCC, None if result is None else int(flags[operation.flag]))

    @_runs("|".join(SCALAR_CHOICES))
    def _scalar_choice(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        first, second = (self.wave.scalar(each) for each in fields[1:])
        choice = (
            None if first is None or second is None else int(SCALAR_CHOICES[name[0]](first, second))
        )
        self.wave.set_scalar(fields[0], None if choice is None else first if choice else second)
        self.wave.set_scalar(_SCC, choice)

    @_runs(rf"([SV])_CMP_({'|'.join(RELATIONS)})_([IU])(32|64)")
    def _compare(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, bits, relation = self.wave, int(name[4]), RELATIONS[name[2]]
        bias = (name[3] == "I") << bits - 1
        truths = _apply(
            lambda a, b: int(relation(a ^ bias, b ^ bias)),
            [wave.lanes(each, bits) for each in fields[-2:]],
        )
        if name[1] == "S":
            wave.set_scalar(_SCC, truths[0])
        else:
            self._set_bits(fields[0] if len(fields) == 3 else wave.special("vcc"), truths)

    @_runs(r"S_BITCMP([01])_B32")
    def _test_bit(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        operands = [self.wave.lanes(each) for each in fields]
        self.wave.set_scalar(
            _SCC, _apply(lambda a, n: int(a >> (n & 31) & 1 == int(name[1])), operands)[0]
        )

    @_runs(rf"S_({'|'.join(BITWISE)})_SAVEEXEC_B(32|64)|ENTER_STRICT_WWM")
    def _save_exec(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave = self.wave
        old, operand = wave.exec, wave.mask(fields[1])
        new = None if operand is None else BITWISE[name[1] or "OR"](operand, old) & wave.everyone
        wave.set_scalar(fields[0], old)
        wave.set_scalar(wave.special("exec"), new)
        wave.set_scalar(_SCC, None if new is None else int(new != 0))

    @_runs(r"EXIT_STRICT_WWM")
    def _leave_strict(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        self.wave.set_scalar(self.wave.special("exec"), self.wave.mask(fields[1]))

    # Vector arithmetic

    @_runs("|".join(VECTOR))
    def _vector(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, operation = self.wave, VECTOR[name[0]]
        results, count = op.form.explicit_defs, len(operation.widths)
        operands = [
            wave.lanes(*each) for each in zip(fields[results:], operation.widths, strict=False)
        ]
        rest = list(fields[results + count :])
        if operation.takes_carry:
            operands.append(self._bits(rest.pop(0) if rest else wave.special("vcc")))
        if any(rest):
            raise NotImplementedError("a modifier")
        values = _apply(operation.compute, operands)
        wave.set_lanes(fields[0], values, wave.exec)
        if operation.flag is Flag.CARRY:
            bits = max(operation.widths)
            carries = _apply(lambda value: value >> bits != 0, [values])
            self._set_bits(fields[1] if results == 2 else wave.special("vcc"), carries)

    @_runs(rf"({'|'.join(name for name, row in VECTOR.items() if row.flag is Flag.UNCHANGED)})_dpp")
    def _across_lanes(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, operation = self.wave, VECTOR[name[1]]
        count = len(operation.widths)
        control, rows, banks, gives_zero, *fetches_inactive = map(_number, fields[2 + count :])
        first, *others = (wave.lanes(each) for each in fields[2 : 2 + count])
        readable = wave.everyone if any(fetches_inactive) else wave.exec
        moved: list[Word] = []
        mask = 0
        for lane in range(wave.size):
            source = dpp_source(control, lane)
            is_valid = source is not None and readable >> source & 1
            moved.append(first[source or 0] if is_valid else 0)
            if (is_valid or gives_zero) and rows >> lane // 16 & banks >> lane // 4 % 4 & 1:
                mask |= 1 << lane
        wave.set_lanes(fields[0], _apply(operation.compute, [moved, *others]), mask & wave.exec)

    @_runs(r"V_CNDMASK_B32|(V_SET_INACTIVE_B32)")
    def _select(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave = self.wave
        if len(fields) == 3:
            clear, taken, condition = *fields[1:], wave.special("vcc")
        elif fields[1] or fields[3]:
            raise NotImplementedError("a modifier")
        else:
            clear, taken, condition = fields[2], fields[4], fields[5]
        choices = [wave.lanes(clear), wave.lanes(taken)][:: -1 if name[1] else 1]
        values = [
            None if bit is None else choices[bit][n] for n, bit in enumerate(self._bits(condition))
        ]
        wave.set_lanes(fields[0], values, wave.exec)

    # Memory

    @_runs(r"S_LOAD_DWORD(X\d+)?(_SGPR)?(_IMM)?")
    def _load_scalars(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave = self.wave
        parts = [
            wave.scalar(fields[1], 64),
            *(e if isinstance(e, int) else wave.scalar(e) for e in fields[2:-1]),
        ]
        if None in parts:
            raise Fault("loads from an undefined address")
        address = sum(part or 0 for part in parts)
        for index, cell in enumerate(cells_of(_register(fields[0]))):
            wave.scalars[cell] = self.memory.load(address + 4 * index)

    def _addresses(self, vector: Entry, base: Entry, offset: Entry) -> dict[int, int]:
        """By active lane."""
        wave, addresses = self.wave, {}
        start = wave.scalar(base, 64)
        for lane, value in enumerate(wave.lanes(vector)):
            if wave.exec >> lane & 1:
                if value is None or start is None:
                    raise Fault(f"has an undefined address in lane {lane}")
                addresses[lane] = (start + value + _number(offset)) % (1 << 64)
        return addresses

    @_runs(r"(?:GLOBAL|FLAT)_LOAD_DWORD(?:X\d)?(_SADDR)?")
    def _load(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        base, vector, offset = fields[1:4] if name[1] else (0, *fields[1:3])
        addresses = self._addresses(vector, base, offset)
        for index, cell in enumerate(cells_of(_register(fields[0]))):
            loaded = {n: self.memory.load(address + 4 * index) for n, address in addresses.items()}
            self.wave.set_word(cell, [loaded.get(n) for n in range(self.wave.size)], self.wave.exec)

    @_runs(r"(?:GLOBAL|FLAT)_STORE_DWORD(?:X\d)?(_SADDR)?")
    def _store(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        base, offset = fields[2:4] if name[1] else (0, fields[2])
        for lane, address in self._addresses(fields[0], base, offset).items():
            for index, cell in enumerate(cells_of(_register(fields[1]))):
                if (word := self.wave.word(cell)[lane]) is None:
                    raise Fault(f"stores an undefined word from lane {lane}")
                self.memory.store(address + 4 * index, word)
