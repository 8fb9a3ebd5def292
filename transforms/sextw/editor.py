"""The few changes that `sextw-removal` makes, in `rv`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import cast

from xdsl.ir import Block, Operation, OpResult, SSAValue, Use
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.rv.code import Code, MachineCode, is_integer
from ...analysis.rv.demand import Demand
from ...analysis.rv.extended import is_undefined
from ...dialects import mach, rv
from ...dialects.mach import Instr
from .extensions import Extension

_PROMISES = ("nsw", "nuw", "exact", "disjoint")
_BY_NAME = {row.name.removeprefix("rv."): row for row in rv.INSTRUCTIONS}
_CONSTANT_PARTS = ("slli", "lui", "addi", "li", "copy")


class Editor:
    """Changes ops and keeps `code` up to date. A subclass knows one family of dialects."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self._successors: dict[SSAValue, SSAValue] = {}
        """What has taken the place of each erased result."""

    def current(self, value: SSAValue) -> SSAValue:
        chain = [value]
        while chain[-1] in self._successors:
            chain.append(self._successors[chain[-1]])
        self._successors.update(dict.fromkeys(chain[:-1], chain[-1]))
        return chain[-1]

    def can_remove(self, extension: Extension) -> bool:
        return True

    def can_narrow(self, op: Operation, name: str) -> bool:
        raise NotImplementedError

    def narrow(self, op: Operation, name: str) -> None:
        """Give `op` another opcode, and drop what it promised about overflow."""
        raise NotImplementedError

    def _bypass(self, extension: Extension, source: SSAValue) -> None:
        raise NotImplementedError

    def remove(self, extensions: Iterable[Extension]) -> None:
        """Put each one's source in its place, and erase what only fed it."""
        feeders: list[SSAValue] = []
        for extension in extensions:
            feeders += extension.op.operands
            source = self.current(extension.source)
            if source.owner is not extension.op:  # Only code that nothing reaches can be so.
                self._bypass(extension, source)
        while feeders:
            feeder = feeders.pop()
            if isinstance(feeder, OpResult) and feeder.op.parent and self._is_spare(feeder):
                feeders += feeder.op.operands
                Rewriter.erase_op(feeder.op)

    def _is_spare(self, value: SSAValue) -> bool:
        instruction = self.code.definition(value)
        if instruction is None or value.uses or self.code.escapes(value):
            return False
        return instruction.name in _CONSTANT_PARTS and None not in instruction.sources

    def _replace(self, op: Operation, new: Operation | SSAValue) -> None:
        for result in op.results:
            self.code.forget(use.operation for use in result.uses)
        if isinstance(new, SSAValue):
            self._successors[op.results[0]] = new
            op.results[0].replace_all_uses_with(new)
            Rewriter.erase_op(op)
            return
        for old, result in zip(op.results, new.results, strict=True):
            result.name_hint = old.name_hint
            self._successors[old] = result
        new.location = op.location
        Rewriter.replace_op(op, new)


class MachineEditor(Editor):
    def __init__(self, big_endian: bool) -> None:
        super().__init__(MachineCode())
        self.big_endian = big_endian

    def can_remove(self, extension: Extension) -> bool:
        op = cast(Instr, extension.op)
        is_plain = mach.VOLATILE not in op.flags and op.form.explicit_count == len(op.form.data)
        return is_plain and all(map(is_integer, op.results))

    def can_narrow(self, op: Operation, name: str) -> bool:
        moves_the_word = self.big_endian and type(op) is rv.LD
        is_pinned = mach.VOLATILE in cast(Instr, op).flags and type(op) is not rv.LWU
        return not (moves_the_word or is_pinned)

    def narrow(self, op: Operation, name: str) -> None:
        op = cast(Instr, op)
        self._rebuild(op, _BY_NAME[name], *op.flagged_fields[1:])

    def _rebuild(self, op: Instr, op_class: type[Instr], *sources: mach.Field) -> None:
        new = op.derive(op_class, op.flagged_fields[0], *sources)
        new.set_words("flags", [flag for flag in op.flags if flag not in _PROMISES])
        self._replace(op, new)

    def _bypass(self, extension: Extension, source: SSAValue) -> None:
        op = cast(Instr, extension.op)
        if extension.shift:
            self._rebuild(op, rv.SLLI, source, extension.shift)
        elif op.results and _members(source) <= _members(op.result):
            self._replace(op, source)
        else:
            self._rebuild(op, mach.COPY, source)

    def extend_early(self, values: Sequence[SSAValue], demand: Demand) -> list[Operation]:
        """Extend values where they are defined, for the uses that cannot tell."""
        unaware = [
            [use for use in value.uses if demand.through(use) <= 32 and not self._is_debug(use)]
            for value in values
        ]
        added = [
            self._extend(value, uses)
            for value, uses in zip(values, unaware, strict=True)
            if not is_undefined(value)
        ]
        for value in filter(is_undefined, values):
            op = cast(Instr, value.owner)
            if 0 in _members(value):
                self._rebuild(op, mach.COPY, rv.X0)
            else:
                self._rebuild(op, rv.ADDI, rv.X0, 0)
        return added

    def _is_debug(self, use: Use) -> bool:
        return self.code.receivers(use.operation, use.index) == ()

    def _extend(self, value: SSAValue, uses: Sequence[Use]) -> Operation:
        owner = value.owner
        before = owner if isinstance(owner, Operation) else mach.label_of(owner)
        extended = rv.ADDIW(value.type, value, 0, location=before and before.location)
        point = InsertPoint.after(before) if before else InsertPoint.at_start(cast(Block, owner))
        Rewriter.insert_op(extended, point)
        self.code.forget(use.operation for use in uses)
        for use in uses:
            use.operation.operands[use.index] = extended.result
        return extended


def _members(value: SSAValue) -> frozenset[int]:
    assert isinstance(value.type, mach.RegClass)
    return rv.class_members(value.type.data) or frozenset()
