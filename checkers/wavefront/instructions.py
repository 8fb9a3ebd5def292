"""The effect of each instruction that stays within its block, found by its name."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import product
from operator import and_, or_

from ...dialects.gcn.lanes import Spilled, spill_of
from ...dialects.mach import Entry, Instr, Reg, Slot
from .operations import (
    BITWISE,
    RELATIONS,
    SCALAR,
    SCALAR_CHOICES,
    VECTOR,
    WORD,
    Flag,
    dpp_source,
    signed,
)
from .wave import Bits, Fault, Lanes, Memory, Wave, Word, cells_of, is_vector

_SUFFIX = re.compile(r"(_e32|_e64|_term|_ec|_IMM_PSEUDO|_PSEUDO)+$")
_SCC = Reg("scc")
_FILLINGS = (0, WORD, 0x9E3779B9)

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
        except (IndexError, TypeError, ValueError):
            raise Fault("has the wrong operands") from None

    def _bits(self, entry: Entry) -> Lanes:
        value, undefined = self.wave.bits(entry, self.wave.size)
        return [None if undefined >> n & 1 else value >> n & 1 for n in range(self.wave.size)]

    def _set_bits(self, entry: Entry, truths: Sequence[int | None]) -> None:
        """Inactive lanes give zeros."""
        value = sum(1 << n for n, truth in enumerate(truths) if truth)
        undefined = sum(1 << n for n, truth in enumerate(truths) if truth is None)
        self.wave.set_bits(entry, Bits(value & self.wave.exec, undefined & self.wave.exec))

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
        wave, spill = self.wave, spill_of(op)
        register, slot, *address = fields
        if spill is None or not isinstance(slot, Slot):
            raise NotImplementedError("a kind of spill")
        offset = _number(address[1]) // 4 if len(address) > 1 else 0
        mask = wave.everyone if spill.kind is Spilled.WHOLE_WAVE else wave.exec
        for index, cell in enumerate(cells_of(_register(register))):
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
        wave, (target, source, lane, *_) = self.wave, fields
        word = wave.scalars.get(source.name) if isinstance(source, Reg) else wave.scalar(source)
        [cell] = cells_of(_register(target))
        wave.set_word(cell, [word] * wave.size, 1 << self._lane(lane))

    @_runs(r"SI_RESTORE_S32_FROM_VGPR|V_READLANE_B32")
    def _read_lane(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        target, source, lane = fields
        [cell] = cells_of(_register(target))
        self.wave.scalars[cell] = self.wave.lanes(source)[self._lane(lane)]

    @_runs(r"V_READFIRSTLANE_B32")
    def _read_first_lane(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        target, source = fields
        mask = self.wave.exec or 1
        self.wave.set_scalar(target, self.wave.lanes(source)[(mask & -mask).bit_length() - 1])

    # Scalar arithmetic and EXEC

    def _combine(self, result: Entry, operator: str, operands: Sequence[Entry], width: int) -> None:
        """A bit is defined if it comes out the same whatever the undefined bits are."""
        fillings = (
            (v, v | undefined) for v, undefined in (self.wave.bits(e, width) for e in operands)
        )
        outcomes = [BITWISE[operator](*each) & (1 << width) - 1 for each in product(*fillings)]
        always, sometimes = reduce(and_, outcomes), reduce(or_, outcomes)
        self.wave.set_bits(result, Bits(always, sometimes & ~always))
        self.wave.set_scalar(_SCC, 1 if always else None if sometimes else 0)

    @_runs(rf"S_({'|'.join(BITWISE)})_B(32|64)")
    def _bitwise(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        target, *sources = fields
        self._combine(target, name[1], sources, int(name[2]))

    @_runs(r"S_MOV_B(32|64)")
    def _move(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        target, source = fields
        self.wave.set_bits(target, self.wave.bits(source, int(name[1])))

    @_runs("|".join(SCALAR))
    def _scalar(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, operation = self.wave, SCALAR[name[0]]
        target, *sources = fields
        operands = [wave.scalar(*each) for each in zip(sources, operation.widths, strict=True)]
        if operation.takes_carry:
            operands.append(wave.scalar(_SCC))
        result = None if None in operands else operation.compute(*operands)
        wave.set_scalar(target, result)
        if operation.flag is not Flag.UNCHANGED:
            kept = wave.scalar(target, 64)
            flags = {
                Flag.NONZERO: kept != 0,
                Flag.CARRY: kept != result,
                Flag.OVERFLOW: signed(kept or 0) != result,
            }
            wave.set_scalar(_SCC, None if result is None else int(flags[operation.flag]))

    @_runs("|".join(SCALAR_CHOICES))
    def _scalar_choice(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        target, *sources = fields
        first, second = map(self.wave.scalar, sources)
        choice = (
            None if first is None or second is None else int(SCALAR_CHOICES[name[0]](first, second))
        )
        self.wave.set_scalar(target, None if choice is None else first if choice else second)
        self.wave.set_scalar(_SCC, choice)

    @_runs(rf"([SV])_CMP_({'|'.join(RELATIONS)})_([IU])(32|64)")
    def _compare(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, bits, relation = self.wave, int(name[4]), RELATIONS[name[2]]
        *targets, left, right = fields
        bias = 1 << bits - 1 if name[3] == "I" else 0
        truths = _apply(
            lambda a, b: int(relation(a ^ bias, b ^ bias)),
            [wave.lanes(each, bits) for each in (left, right)],
        )
        if name[1] == "S":
            wave.set_scalar(_SCC, truths[0])
        else:
            self._set_bits(targets[0] if targets else wave.special("vcc"), truths)

    @_runs(r"S_BITCMP([01])_B32")
    def _test_bit(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        operands = [self.wave.lanes(each) for each in fields]
        self.wave.set_scalar(
            _SCC, _apply(lambda a, n: int(a >> (n & 31) & 1 == int(name[1])), operands)[0]
        )

    @_runs(rf"S_({'|'.join(BITWISE)})_SAVEEXEC_B(32|64)|ENTER_STRICT_WWM")
    def _save_exec(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, (saved, source) = self.wave, fields
        old, mask = wave.exec, wave.special("exec")
        self._combine(mask, name[1] or "OR", [source, mask], wave.size)
        wave.set_scalar(saved, old)

    @_runs(r"EXIT_STRICT_WWM")
    def _leave_strict(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        _, saved = fields
        self.wave.set_scalar(self.wave.special("exec"), self.wave.mask(saved))

    # Vector arithmetic

    @_runs(rf"({'|'.join(VECTOR)})(_opsel)?")
    def _vector(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, operation = self.wave, VECTOR[name[1]]
        results, count = op.form.explicit_defs, len(operation.widths)
        sources, rest = fields[results : results + count], list(fields[results + count :])
        if name[2]:  # A modifier stands before each operand.
            end = results + 2 * count
            sources, rest = fields[results + 1 : end : 2], [*fields[results:end:2], *fields[end:]]
        carry = (
            [self._bits(rest.pop(0) if rest else wave.special("vcc"))]
            if operation.takes_carry
            else []
        )
        if any(rest):
            raise NotImplementedError("a modifier")

        def outcome(fill: Word) -> list[Word]:
            operands = [
                wave.lanes(*each, fill) for each in zip(sources, operation.widths, strict=True)
            ]
            return _apply(operation.compute, [*operands, *carry])

        target, *carry_out = fields[:results]
        values = outcome(None)
        if max(operation.widths) == 32:
            wave.set_lanes(target, values, wave.exec)
        else:  # Half of a pair is often undefined. A word that no filling changes is defined.
            trials = list(zip(*map(outcome, _FILLINGS), strict=True))
            for index, cell in enumerate(cells_of(_register(target))):
                words = [{v and v >> 32 * index & WORD for v in each} for each in trials]
                wave.set_word(
                    cell, [each.pop() if len(each) == 1 else None for each in words], wave.exec
                )
        if operation.flag is Flag.CARRY:
            bits = max(operation.widths)
            carries = _apply(lambda value: value >> bits != 0, [values])
            self._set_bits(carry_out[0] if carry_out else wave.special("vcc"), carries)

    @_runs(rf"({'|'.join(name for name, row in VECTOR.items() if row.flag is Flag.UNCHANGED)})_dpp")
    def _across_lanes(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, operation = self.wave, VECTOR[name[1]]
        count = len(operation.widths)
        target, _, *rest = fields
        control, rows, banks, gives_zero, *fetches_inactive = map(_number, rest[count:])
        first, *others = (wave.lanes(each) for each in rest[:count])
        readable = wave.everyone if any(fetches_inactive) else wave.exec
        moved: list[Word] = []
        mask = 0
        for lane in range(wave.size):
            source = dpp_source(control, lane)
            is_valid = source is not None and readable >> source & 1
            moved.append(first[source or 0] if is_valid else 0)
            if (is_valid or gives_zero) and rows >> lane // 16 & banks >> lane // 4 % 4 & 1:
                mask |= 1 << lane
        wave.set_lanes(target, _apply(operation.compute, [moved, *others]), mask & wave.exec)

    @_runs(r"V_CNDMASK_B32|(V_SET_INACTIVE_B32)")
    def _select(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave = self.wave
        if len(fields) == 3:
            target, clear, taken, condition = *fields, wave.special("vcc")
        else:
            target, clear_modifier, clear, taken_modifier, taken, condition, *_ = fields
            if clear_modifier or taken_modifier:
                raise NotImplementedError("a modifier")
        if name[1]:
            clear, taken = taken, clear
        choices = [wave.lanes(clear), wave.lanes(taken)]
        values = [
            None if bit is None else choices[bit][n] for n, bit in enumerate(self._bits(condition))
        ]
        wave.set_lanes(target, values, wave.exec)

    # Memory

    @_runs(r"S_LOAD_DWORD(X\d+)?(_SGPR)?(_IMM)?")
    def _load_scalars(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        wave, (target, base, *offsets, _) = self.wave, fields
        parts = [
            wave.scalar(base, 64),
            *(e if isinstance(e, int) else wave.scalar(e) for e in offsets),
        ]
        if None in parts:
            raise Fault("loads from an undefined address")
        address = sum(part or 0 for part in parts)
        for index, cell in enumerate(cells_of(_register(target))):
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
        target, *address = fields
        base, vector, offset, *_ = address if name[1] else (0, *address)
        addresses = self._addresses(vector, base, offset)
        for index, cell in enumerate(cells_of(_register(target))):
            loaded = {n: self.memory.load(start + 4 * index) for n, start in addresses.items()}
            self.wave.set_word(cell, [loaded.get(n) for n in range(self.wave.size)], self.wave.exec)

    @_runs(r"(?:GLOBAL|FLAT)_STORE_DWORD(?:X\d)?(_SADDR)?")
    def _store(self, op: Instr, fields: Sequence[Entry], name: re.Match[str]) -> None:
        vector, source, *rest = fields
        base, offset, *_ = rest if name[1] else (0, *rest)
        for lane, address in self._addresses(vector, base, offset).items():
            for index, cell in enumerate(cells_of(_register(source))):
                if (word := self.wave.word(cell)[lane]) is None:
                    raise Fault(f"stores an undefined word from lane {lane}")
                self.memory.store(address + 4 * index, word)
