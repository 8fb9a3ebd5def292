"""A machine function that uses registers just as a function in one of xDSL's dialects does."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import cast

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...dialects import mach
from ...dialects.mach import DEF, Field, Flagged, Instr, Reg, Value
from ...ir import links
from . import mirror_ops
from .constraints import Constraints, Demands
from .instruction_set import Role

_KINDS = {Role.CALL: mach.CALL, Role.RETURN: mach.RETURN, Role.BRANCH: mirror_ops.BRANCH}


class Mirror:
    """The original is only read. `function` has an entry block of its own, which no edge enters."""

    def __init__(self, constraints: Constraints) -> None:
        self.constraints, self.isa = constraints, constraints.isa
        self.originals: list[Operation] = []
        """By the number that a mirroring op has."""
        self.labels: dict[Block, list[Operation]] = {}
        """Those that start each block. They are not mirrored, as no move may come before them."""
        self._values: dict[SSAValue, SSAValue] = {}
        original, cfg = constraints.function, constraints.cfg
        self._blocks = {b: self._new_block(b) for b in original.regions[0].blocks if b in cfg}
        self._block, self._location = Block(), original.location
        body = Region([self._block, *self._blocks.values()])
        self._receive_parameters(cfg.entry)
        for block in cfg.blocks:
            self._mirror_block(block)
        target = repr(self.isa)
        mach.MACHINES.setdefault(target, self.isa)
        name = original.attributes["sym_name"]
        assert isinstance(name, StringAttr)
        self.function = mach.FuncOp(name.data, target, body, location=original.location)

    def _class(self, value: SSAValue) -> Attribute:
        return mach.reg_class(self.isa.class_name(value.type))

    def _is_free(self, value: SSAValue) -> bool:
        return self.constraints.place(value) is None

    def _new_block(self, original: Block) -> Block:
        free = list(filter(self._is_free, original.args))
        block = Block(arg_types=map(self._class, free))
        self._values.update(zip(free, block.args, strict=True))
        return block

    def _add(self, op: Instr) -> Instr:
        op.location = self._location
        links.link_last(op, self._block)
        return op

    def _field(self, value: SSAValue) -> SSAValue | Reg:
        place = self.constraints.place(value)
        return self._values[value] if place is None else Reg(place)

    def _virtual(self, value: SSAValue) -> SSAValue:
        found = self._field(value)
        if isinstance(found, Reg):
            return self._add(mach.COPY(self._class(value), found)).result
        return found

    def _copy_to(self, register: str, source: SSAValue | Reg) -> None:
        if source != Reg(register) and register != "zero":
            self._add(mach.COPY(Reg(register), source))

    def _take_from(self, register: str, value: SSAValue) -> None:
        """A value that has arrived in a register may have to live elsewhere."""
        if self._is_free(value) and value.first_use is not None:
            self._values[value] = self._add(mach.COPY(self._class(value), Reg(register))).result

    def _receive_parameters(self, entry: Block) -> None:
        pairs = zip(self.constraints.parameters, entry.args, strict=True)
        copies = [mach.COPY(self._class(v), Reg(name)) for name, v in pairs if self._is_free(v)]
        values = [self._add(copy).result for copy in copies]
        self._add(mach.JUMP(successors=[self._blocks[entry]], arguments=[values]))

    def _mirror_block(self, original: Block) -> None:
        self._block = self._blocks[original]
        demands = self.constraints.demands
        labels = list(takewhile(lambda op: demands[op].role is Role.LABEL, original.ops))
        self.labels[self._block] = labels
        for argument in original.args:
            name = self.isa.assigned(argument.type)
            is_passed = original.first_use is not None and self._is_free(argument)
            if name and is_passed and self.isa.unit(name) in self.constraints.read_unnamed:
                self._copy_to(name, self._values[argument])
        for op in list(original.ops)[len(labels) :]:
            self._location = op.location
            self._mirror_op(op, demands[op])

    def _mirror_op(self, op: Operation, demands: Demands) -> None:
        if demands.role is Role.NAME:
            (result,) = op.results
            if self._is_free(result):
                self._values[result] = self._add(mach.IMPLICIT_DEF(self._class(result))).result
        elif demands.role is Role.MOVE and not self._names_stack_pointer(op):
            self._mirror_move(op, demands)
        elif demands.role is Role.JUMP:
            self._add_edges(op, mach.JUMP())
        elif demands.role is Role.CONSTANT and demands.results == [None]:
            constant = mirror_ops.CONSTANT(self._class(op.results[0]), self._number(op))
            self._values[op.results[0]] = self._add(constant).result
        else:
            self._mirror_instruction(op, demands)

    def _names_stack_pointer(self, op: Operation) -> bool:
        names = (self.isa.assigned(value.type) for value in (*op.operands, *op.results))
        return self.isa.stack_pointer in names

    def _number(self, op: Operation) -> int:
        self.originals.append(op)
        return len(self.originals) - 1

    def _mirror_move(self, op: Operation, demands: Demands) -> None:
        """All is read before anything is written."""
        if len(op.results) == 1 and (name := self.constraints.place(op.results[0])):
            return self._copy_to(name, self._field(op.operands[0]))
        moves = [
            (result, name, self._virtual(source))
            for result, name, source in zip(op.results, demands.results, op.operands, strict=True)
            if self._is_free(result) or self.constraints.place(source) != name
        ]
        for result, name, value in moves:
            self._values[result] = value
            if name is not None:
                self._copy_to(name, value)

    def _mirror_instruction(self, op: Operation, demands: Demands) -> None:
        fields = self._fields(op, demands)
        kind = _KINDS.get(demands.role, mirror_ops.PLAIN)
        if self.isa.commutes(op) and not any(type(field) is Reg for field in fields):
            # Its opcode has the tie, which must not move with the operand.
            kind, fields[1] = mirror_ops.COMMUTATIVE, cast(Flagged, fields[1]).value
        mirrored = kind(*fields)
        mirrored.properties["opcode"] = StringAttr(op.name)
        self._add_edges(op, mirrored)
        free_results = iter(mirrored.results)
        for result, name in zip(op.results, demands.results, strict=True):
            if name is None:
                self._values[result] = next(free_results)
            else:
                self._take_from(name, result)

    def _fields(self, op: Operation, demands: Demands) -> list[Field]:
        """It adds the copies that bring operands to their registers."""
        fields: list[Field] = [
            Flagged(self._class(result), Value(DEF)) if name is None else Reg(name, DEF)
            for result, name in zip(op.results, demands.results, strict=True)
        ]
        hidden: list[Field] = []
        first_hidden = len(op.results) + len(demands.operands) + 1
        for position, operand in enumerate(demands.operands):
            if position in demands.fixed:
                fields.append(Reg(demands.fixed[position]))
            elif position in demands.overwritten:
                if (tied := demands.overwritten[position]) is None:
                    tied = first_hidden + len(hidden)
                    hidden.append(Flagged(self._class(operand), Value(DEF | mach.IMPLICIT)))
                fields.append(Flagged(self._virtual(operand), Value(tied=tied)))
            else:
                fields.append(self._field(operand))
        for position, name in demands.fixed.items():
            self._copy_to(name, self._field(demands.operands[position]))
        if demands.role is Role.CALL:
            hidden.append(mach.Clobbers("c"))
        hidden += map(mach.implicit, demands.hidden_reads)
        hidden += map(mach.implicit_def, demands.hidden_writes)
        return [*fields, self._number(op), *hidden]

    def _add_edges(self, op: Operation, mirrored: Instr) -> None:
        """Add `mirrored`, with the edges of `op`."""
        edges = zip(op.successors, self.isa.edge_values(op), strict=True)
        arguments = [self._passed(target, values) for target, values in edges]
        if arguments:
            mirrored.set_edges([self._blocks[target] for target in op.successors], arguments)
        self._add(mirrored)

    def _passed(self, target: Block, values: Sequence[SSAValue]) -> list[SSAValue]:
        pairs = zip(target.args, values, strict=True)
        return [self._virtual(value) for argument, value in pairs if self._is_free(argument)]
