"""The node for an opcode that only LLVM's tables describe.

A rule does not mention implicit registers such as the condition flags. It fires only where leaving
them out is right: those that the source writes are dead, unless they are all that it is there for;
those that the target writes are free; and those that either reads hold one value throughout.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue

from ...diagnostics import Error
from ...dialects import mach
from ...dialects.interfaces import Inexpressible
from ...dialects.mach import DEAD, DEF, KILLED, UNDEF, Builder, Field, Instr, Reg
from ...dialects.mach.tables import RegisterTable
from .instructions import ROOT, Execute
from .nodes import Bindings, Node, Output, TypeVariable

_FARTHEST = 256
"""How many instructions are searched for the next mention of a register."""


@dataclass(eq=False, repr=False, kw_only=True)
class ExecuteDescribed(Execute):
    builder: Builder
    registers: RegisterTable
    replacement: Node | None = None

    def learn_target(self, target: Node) -> None:
        self.replacement = target

    def match(self, value: SSAValue, found: Bindings) -> bool:
        if type(value) is not OpResult or not self._is_plain(op := value.op) or value.index:
            return False
        assert isinstance(op, Instr)
        behaviour = op.behaviour
        if behaviour.loads or behaviour.stores or not self._reads_same_at(op, found.values[ROOT]):
            return False
        return self._match_sources(op, found) and found.bind(self.key, value)

    def match_op(self, op: Operation, found: Bindings) -> bool:
        if not self._is_plain(op):
            return False
        assert isinstance(op, Instr)
        used = {each.name for each in op.form.registers if each.flags & (DEF | DEAD) == DEF}
        target = self.replacement
        renewed = target.builder.description.implicit_defs if type(target) is type(self) else ()  # pyright: ignore
        if used and (op.results or not used.issubset(renewed)):
            return False
        found.values[ROOT] = op
        return self._match_sources(op, found)

    def _is_plain(self, op: Operation) -> bool:
        """It has this opcode, is in SSA form, and does no more than its row says."""
        if not self.builder.matches(op):
            return False
        assert isinstance(op, Instr)
        row, form, behaviour = self.builder.description, op.form, op.behaviour
        implicit_count = len(row.implicit_defs) + len(row.implicit_uses)
        return (
            op.description is row
            and not (behaviour.is_pinned or behaviour.is_ordered or op.is_anchored)
            and form.result_positions == tuple(range(row.def_count))
            and len(form.data) == form.explicit_count + implicit_count
            and all(str(each.name) in self.registers for each in form.registers)
        )

    def _match_sources(self, op: Instr, found: Bindings) -> bool:
        explicit = slice(self.builder.description.def_count, op.form.explicit_count)
        return self.match_fields(op.flagged_fields[explicit], found)

    def _mentions(self, op: Instr, name: str) -> Iterator[Reg]:
        for each in op.form.registers:
            if str(each.name) in self.registers and self.registers.overlap(str(each.name), name):
                yield each

    def _reads_same_at(self, op: Instr, root: Operation) -> bool:
        """Whether the physical registers that `op` reads are unchanged when `root` runs."""
        read = [str(each.name) for each in op.form.registers if not each.flags & (DEF | UNDEF)]
        if not (read := [name for name in read if not self.registers.is_steady(name)]):
            return True
        if any(each.flags & KILLED for each in op.form.registers):
            return False
        for other in _from(op):
            if other is root:
                return True
            written = (each for name in read for each in self._mentions(other, name))
            if other.form.clobbers or any(each.flags & (DEF | KILLED) for each in written):
                break
        return False

    def _is_free_at(self, name: str, start: Operation | None) -> bool:
        """Whether a register is surely written before it is read, from `start` on."""
        for op in _from(start):
            mentions = list(self._mentions(op, name))
            if any(not each.flags & (DEF | UNDEF) for each in mentions):
                return False
            if any(each.name == name and each.flags & DEF for each in mentions):
                return True
            if op.opcode.is_terminator:
                labels = [mach.label_of(block) for block in op.successors]
                listed = (each for label in labels if label for each in label.info.live_ins)
                overlaps = (self.registers.overlap(each.register, name) for each in listed)
                return None not in labels and not any(overlaps)
        return False

    def build(self, found: Bindings, output: Output) -> SSAValue:
        if self.key not in found.values:
            row = self.builder.description
            if row.def_count != 1 or not row.operands[0].classes or row.may_load or row.may_store:
                raise Inexpressible(f"{row.name} inside a target")
            if not isinstance(function := output.anchor.parent_op(), mach.FuncOp):
                raise Inexpressible("an instruction outside a machine function")
            result = self.builder.result_class(function)
            op = self._make([result], found, output, output.anchor)
            output.rewriter.insert_before(op, output.anchor)
            found.values[self.key] = op.result
        return found.values[self.key]

    def replace(self, op: Operation, found: Bindings, output: Output) -> None:
        if self.key in found.values:
            return Node.replace(self, op, found, output)
        row = self.builder.description
        if not isinstance(op, Instr) or len(op.results) != row.def_count:
            raise Inexpressible(f"{row.name} in place of {op.name}")
        new = self._make(op.result_types, found, output, op.next_op)
        if row.may_load or row.may_store:
            new.set_words("memory", op.words("memory"))
        output.rewriter.replace(op, new)

    def _make(
        self, results: Iterable[Field], found: Bindings, output: Output, following: Operation | None
    ) -> Instr:
        """The instruction, which will stand before `following`."""
        row, old = self.builder.description, output.anchor
        assert isinstance(old, Instr)
        if old.architecture is None or mach.register_table(old.architecture) is not self.registers:
            raise Inexpressible(f"{row.name} on another machine")
        implicit = [self._implicit_def(name, old, following) for name in row.implicit_defs]
        for name in row.implicit_uses:
            is_state = self.registers.always_reserved.issuperset(self.registers.units(name))
            if not is_state and all(each.flags & DEF for each in self._mentions(old, name)):
                raise Inexpressible(f"a new read of {name}")
        flags = [flag for flag in old.flags if flag == "nofpexcept" and row.may_raise]
        fields = (*results, *self.build_fields(found, output), *implicit)
        try:
            return self.builder(*fields, flags=flags)
        except Error as error:
            raise Inexpressible(error.cause) from None

    def _implicit_def(self, name: str, old: Instr, following: Operation | None) -> Field:
        if following is not old:
            for each in old.form.registers:
                if each.name == name and each.flags & DEF:
                    return mach.implicit_def(name, each.flags & DEAD)
        is_reserved = not self.registers.always_reserved.isdisjoint(self.registers.units(name))
        if is_reserved or not self._is_free_at(name, following):
            raise Inexpressible(f"a write to {name}, which is live")
        return mach.implicit_def(name, DEAD)


def _from(op: Operation | None) -> Iterator[Instr]:
    for _ in range(_FARTHEST):
        if not isinstance(op, Instr):
            return
        yield op
        op = op.next_op


def described_node(builder: Builder, operands: Sequence[Node], single_use: bool) -> Node:
    row, registers = builder.description, mach.register_table(builder.target)
    assert registers is not None
    if not issubclass(builder.op_class, mach.GENERIC) or row.is_terminator or row.is_call:
        raise Error(f"{row.name} changes the flow of control, which a rule cannot")
    count = len(row.operands) - row.def_count
    if len(operands) < count or (len(operands) > count and not row.is_variadic):
        raise Error(f"{row.name} takes {count} fields after its result: `{row.signature}`")
    return ExecuteDescribed(
        TypeVariable(),
        operands=operands,
        op_class=mach.GENERIC,
        single_use=single_use,
        builder=builder,
        registers=registers,
    )
