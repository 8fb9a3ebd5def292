"""The blocks and instructions of a machine function, as MIR."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import cast

from xdsl.ir import Block, SSAValue

from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import DEAD, DEF, KILLED, BlockInfo, Entry, Flow, FuncOp, Instr, Reg, Value
from ...dialects.mach.fields import flag_words
from ...dialects.mach.instruction import BUNDLED
from ...dialects.mach.label import Phi
from ...dialects.mach.mir import (
    FALLS_THROUGH,
    GENERIC_PHI,
    GUESSED,
    INSTRUCTION_FLAGS,
    spelling_of,
)
from .values import Kills, VirtualRegisters, is_debug

_BARE_SYMBOL = re.compile(r"[A-Za-z_.$-][\w.$-]*", re.ASCII)
_CERTAIN = 1 << 31
NAMELESS_LABEL = "<mcsymbol >"
"""llc gives some CFI a label that it never uses, and cannot read that back."""


@cache
def _flags(flags: int) -> str:
    return "".join(f"{word.replace('_', '-')} " for word in flag_words(flags))


def _register(name: str, reg_class: str | None, place: Reg | Value, flags: int) -> str:
    sub = f".{place.sub}" if place.sub else ""
    tied = "" if place.tied is None else f"(tied-def {place.tied})"
    return f"{_flags(flags)}{name}{sub}{':' if reg_class else ''}{reg_class or ''}{tied}"


def _offset(offset: int) -> str:
    return f" {'+' if offset > 0 else '-'} {abs(offset)}" if offset else ""


def quoted(text: str) -> str:
    """A string or a name of LLVM IR."""
    data = text.encode(errors="surrogateescape")
    escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data)
    return f'"{"".join(escaped)}"'


def _symbol(symbol: mach.Symbol) -> str:
    name = symbol.name if _BARE_SYMBOL.fullmatch(symbol.name) else quoted(symbol.name)
    flags = f"target-flags({symbol.modifier}) " if symbol.modifier else ""
    return f"{flags}@{name}{_offset(symbol.offset)}"


def _line(
    defs: Sequence[str],
    flags: Sequence[str],
    opcode: str,
    operands: Sequence[str],
    memory: Sequence[str] = (),
) -> str:
    words = [f"{', '.join(defs)} ="] if defs else []
    words += [flag for flag in flags if flag in INSTRUCTION_FLAGS]
    words.append(opcode)
    if operands:
        words.append(", ".join(operands))
    if memory:
        words.append(":: " + ", ".join(f"({access})" for access in memory))
    return " ".join(words)


class BodyWriter:
    def __init__(self, function: FuncOp, registers: VirtualRegisters) -> None:
        self.function = function
        self.spelling = spelling_of(function.target.data)
        self.names = registers.names
        self.class_of = registers.class_of
        self.kills = Kills(function)
        self.infos = _block_infos(function)
        self.numbers = {info.number for info in self.infos.values()}
        self.incoming: dict[Block, dict[int, Sequence[SSAValue]]] = {}
        for block, info in self.infos.items():
            terminator = self._terminator(block)
            for successor, values in zip(terminator.successors, terminator.arguments, strict=True):
                if (
                    self.incoming.setdefault(successor, {}).setdefault(info.number, values)
                    != values
                ):
                    cause = "MIR cannot pass different values along two edges to one block"
                    raise error_at(terminator, cause)

    def _terminator(self, block: Block) -> Instr:
        if not isinstance(last := block.last_op, Instr):
            raise error_at(last or self.function, "a block must end with a machine terminator")
        return last

    def lines(self) -> Iterator[str]:
        for block, info in self.infos.items():
            if block is not self.function.body.first_block:
                yield ""
            yield f"bb.{info.number}{info.title}:"
            if header := [*self._successors(block), *_live_ins(info)]:
                yield from (f"  {line}" for line in header)
                yield ""
            yield from (f"  {line}" for line in self._phis(block))
            yield from (f"  {line}" for line in self._instructions(block))

    def _successors(self, block: Block) -> Iterator[str]:
        terminator = self._terminator(block)
        if GUESSED in terminator.flags:
            return
        if terminator.opcode.flow is Flow.EXIT and type(terminator) is not mach.UNREACHABLE:
            return
        weights = terminator.weights
        numbers = [self.infos[successor].number for successor in terminator.successors]
        edges = [*zip(numbers, weights or [0] * len(numbers), strict=True)]
        if type(terminator) is not mach.LEAVE:
            merged = dict.fromkeys(numbers, 0)
            for number, weight in edges:
                merged[number] += weight
            order = self.infos[block].successor_order
            edges = [(n, merged[n]) for n in (order if {*order} == {*merged} else merged)]
        scale = -(-max(weights or [0]) // _CERTAIN) or 1
        texts = (f"%bb.{n}({w // scale:#010x})" if weights else f"%bb.{n}" for n, w in edges)
        yield f"successors: {', '.join(texts)}".rstrip()

    def _phis(self, block: Block) -> Iterator[str]:
        phis = self.infos[block].phis
        incoming = self.incoming.get(block, {})
        for index, argument in enumerate(block.args):
            if not incoming and not phis:
                raise error_at(self.function, "a block has arguments, but nothing passes them")
            phi = phis[index] if len(phis) == len(block.args) else Phi(())
            inputs = [(i.predecessor, i.place) for i in phi.inputs if i.predecessor in incoming]
            known = {number for number, _ in inputs}
            inputs += [(number, Value()) for number in incoming if number not in known]
            operands = [
                f"{_register(self.names[incoming[n][index]], None, place, place.flags)}, %bb.{n}"
                for n, place in inputs
            ]
            defined = f"{self.names[argument]}:{self.class_of(argument)}"
            opcode = "G_PHI" if GENERIC_PHI in phi.flags else "PHI"
            yield _line([defined], phi.flags, opcode, [*operands, *phi.notes])

    def _instructions(self, block: Block) -> Iterator[str]:
        for op in block.ops:
            if type(op) is mach.LabelOp:
                continue
            if not isinstance(op, Instr):
                raise error_at(op, f"{op.name} is no machine instruction")
            if op.opcode.is_terminator:
                yield from self._ending(op)
                continue
            continues = isinstance(op.next_op, Instr) and BUNDLED in op.next_op.flags
            if BUNDLED not in op.flags:
                yield self._instruction(op) + " {" * continues
            else:
                yield f"  {self._instruction(op)}"
                yield from () if continues else ("}",)

    def _ending(self, op: Instr) -> Iterator[str]:
        if type(op) in (mach.LEAVE, mach.UNREACHABLE):
            return
        targets = [f"%bb.{self.infos[successor].number}" for successor in op.successors]
        flow = op.opcode.flow
        if flow is not Flow.JUMP:
            yield self._instruction(op, targets[:1] if flow is Flow.BRANCH else ())
        if flow not in (Flow.JUMP, Flow.BRANCH):
            return
        assert op.parent is not None
        if FALLS_THROUGH not in op.flags or op.successors[-1] is not op.parent.next_block:
            if self.spelling.jump is None:
                raise error_at(op, f"no jump is known for {self.function.target.data}")
            flags, notes = (op.flags, "notes") if flow is Flow.JUMP else ((), "jump_notes")
            yield _line((), flags, self.spelling.jump, [targets[-1], *op.words(notes)])

    def _opcode(self, op: Instr) -> str:
        if names := self.spelling.shared.get(type(op)):
            direct, indirect = names
            through_register = op.form.explicit_count and isinstance(op.callee, Reg | SSAValue)
            return indirect if through_register else direct
        if (name := op.mir_name) is None:
            raise error_at(op, f"{op.name} has no form in MIR")
        return name

    def _instruction(self, op: Instr, targets: Sequence[str] = ()) -> str:
        form, opcode = op.form, self._opcode(op)
        defs = form.explicit_defs
        texts = [
            "" if type(entry) is Value else self._constant(op, entry, position < defs)
            for position, entry in enumerate(form.data)
        ]
        positions = form.operand_positions + form.result_positions
        values = (*op.operands[: len(form.operand_positions)], *op.results)
        for position, value in zip(positions, values, strict=True):
            texts[position] = self._value(
                op, value, cast(Value, form.data[position]), position < defs
            )
        position = _target_position(op) if type(op) is mach.BRANCH else form.explicit_count
        texts[position:position] = targets
        for start, (written, readable) in self.spelling.misprinted.items():
            if opcode.startswith(start):
                implicit = slice(form.explicit_count, None)
                texts[implicit] = [text.replace(written, readable) for text in texts[implicit]]
        operands = [*texts[defs:], *op.words("notes")]
        return _line(texts[:defs], op.flags, opcode, operands, op.words("memory"))

    def _value(self, op: Instr, value: SSAValue, place: Value, before_equals: bool) -> str:
        if (name := self.names.get(value)) is None:
            raise error_at(op, "an operand is not defined in this function")
        flags = place.flags & ~DEF if before_equals else place.flags
        if flags & KILLED and not self.kills.ends_at(value, op):
            flags &= ~KILLED
        if flags & DEAD and not all(is_debug(use.operation) for use in value.uses):
            flags &= ~DEAD
        return _register(name, self.class_of(value) if place.flags & DEF else None, place, flags)

    def _constant(self, op: Instr, entry: Entry, before_equals: bool) -> str:
        hidden = DEF if before_equals else 0
        match entry:
            case int():
                return str(entry)
            case Reg(int(number), flags):
                reg_class = entry.reg_class if flags & (DEF | mach.UNDEF) or is_debug(op) else None
                return _register(f"%{number}", reg_class, entry, flags & ~hidden)
            case Reg(name, flags):
                return _register(f"${name}", None, entry, flags & ~hidden)
            case None:
                return "$noreg"
            case mach.Symbol():
                return _symbol(entry)
            case mach.Slot(index, offset, fixed):
                return f"%{'fixed-' * fixed}stack.{index}{_offset(offset)}"
            case mach.BlockRef(number) if number in self.numbers:
                return f"%bb.{number}"
            case mach.Opaque(text) if op.mir_name == "CFI_INSTRUCTION":
                return text.replace(NAMELESS_LABEL, "")
            case mach.Clobbers(text) | mach.Opaque(text):
                return text
            case _:
                raise error_at(op, f"the field {entry} has no form in MIR")


def _target_position(branch: Instr) -> int:
    row = branch.description
    if row is None or row.target_position is None:
        raise error_at(branch, f"{branch.mir_name} is no branch of {branch.architecture}")
    return row.target_position


def _live_ins(info: BlockInfo) -> Iterator[str]:
    if info.live_ins:
        yield "liveins: " + ", ".join(
            f"${live.register}" + ("" if live.lanes is None else f":0x{live.lanes:016X}")
            for live in info.live_ins
        )


def _block_infos(function: FuncOp) -> dict[Block, BlockInfo]:
    """What each block's label says. A block without one, or with a copied one, is numbered anew."""
    labels = {block: mach.label_of(block) for block in function.body.blocks}
    fresh = count(max((label.info.number for label in labels.values() if label), default=-1) + 1)
    taken: set[int] = set()
    infos: dict[Block, BlockInfo] = {}
    for block, label in labels.items():
        info = label.info if label else BlockInfo(next(fresh))
        infos[block] = BlockInfo(next(fresh), "", info.live_ins) if info.number in taken else info
        taken.add(infos[block].number)
    return infos
