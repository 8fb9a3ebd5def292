"""One machine instruction as statements. One without a meaning is an unknown function."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Sequence
from functools import cached_property

from xdsl.ir import SSAValue

from ....dialects import mach
from ....dialects.mach import DEF, EARLY_CLOBBER, IMPLICIT, Clobbers, Instr, Reg, Slot, Value
from ..nodes import MEMORY, POINTER, Function, Node
from ..program import (
    Argument,
    Assign,
    Condition,
    Event,
    Load,
    Output,
    Promise,
    Role,
    Store,
    Unmodelled,
)
from .registers import Part
from .version import Version

_FAST_MATH = frozenset(("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"))
_PROMISING = _FAST_MATH | {"nsw", "nuw", "exact", "disjoint", "nneg", "samesign"}


class Instruction:
    """See the protocol of this name in `architecture`."""

    def __init__(self, version: Version, op: Instr) -> None:
        self.version = version
        self.shared = version.shared
        self.graph = version.shared.graph
        self.op = op
        self.name = op.mir_name or op.name
        self.entries = op.form.data
        self.fields = op.fields
        self.row = op.description
        self._promises: list[Promise] = []

    def parts(self, position: int) -> list[Part]:
        entry, field = self.entries[position], self.fields[position]
        if not isinstance(entry, Reg | Value):
            return []
        assert isinstance(field, SSAValue | Reg)
        return self.version.registers.parts(field, entry)

    def _class_width(self, position: int) -> int | None:
        """A float in a vector register is as wide as the instruction says."""
        operands = self.row.operands if self.row else ()
        if position >= len(operands) or len(classes := operands[position].classes) != 1:
            return None
        return self.shared.physical.class_width(classes[0])

    def read(self, position: int, width: int | None = None) -> Node:
        entry, field, graph = self.entries[position], self.fields[position], self.graph
        if isinstance(entry, Reg | Value):
            assert isinstance(field, SSAValue | Reg)
            value = self.version.registers.read(field, entry, position)
            if width is None:
                width = min(self._class_width(position) or value.width, value.width)
            return self.version.registers.fitted(value, width)
        if isinstance(entry, int):
            return graph.constant(entry, width or 64)
        if isinstance(entry, Slot):
            value = self.shared.frames.address(self.version.function, entry)
        elif found := self.relocation(position):
            modifier, value = found
            if modifier is not None:
                value = graph.call(Function(("relocation", modifier)), [value], POINTER)
        else:
            value = graph.call(Function(("operand", entry)), [graph.false], POINTER)
        return graph.resize(value, width or POINTER)

    def _positions(self, flags: int) -> list[int]:
        """Of the operands whose `DEF` and `IMPLICIT` flags are these."""
        return [
            position
            for position, entry in enumerate(self.entries)
            if (entry.flags & (DEF | IMPLICIT) if isinstance(entry, Reg | Value) else 0) == flags
            and not isinstance(entry, Clobbers)
        ]

    def _implicit(self, flags: int) -> list[int]:
        """Less those that only tell of the liveness of a register that it names anyway."""
        positions = self._positions(flags | IMPLICIT)
        if not positions:
            return []
        listed = (self.row.implicit_defs if flags else self.row.implicit_uses) if self.row else ()
        explicit = self._positions(DEF) + ([] if flags else self._positions(0))
        named = {part.variable for n in explicit for part in self.parts(n)}
        named.update(root for name in listed for root in self.shared.physical.roots(name))
        found = {
            str(getattr(self.entries[n], "name", n)): n
            for n in positions
            if getattr(self.entries[n], "name", None) in listed
            or named.isdisjoint(part.variable for part in self.parts(n))
        }
        return [found[name] for name in sorted(found)]

    def uses(self) -> list[Node]:
        return [*map(self.read, self._positions(0))]

    def implicit_uses(self) -> list[Node]:
        return [*map(self.read, self._implicit(0))]

    def register(self, name: str) -> Node:
        return self.version.registers.read(register := Reg(name), register)

    def relocation(self, position: int) -> tuple[str | None, Node] | None:
        return self.version.symbols.relocation(self.entries[position])

    def labelled(self, position: int) -> Instruction | None:
        op = self.version.labelled(self.entries[position])
        return op and Instruction(self.version, op)

    def write(self, position: int, value: Node, promises: Sequence[Promise] = ()) -> None:
        parts = self.parts(position)
        if len(parts) > 1:
            value = self._held(value, "tuple")
        for variable, new in self.version.registers.writes(parts, value):
            self.version.emit(Assign(self.op, variable, new, promises))

    def _held(self, value: Node, key: Hashable) -> Node:
        """In a variable of its own, so that later assignments do not change it."""
        variable = self.graph.variable(("held", key), value.width)
        self.version.emit(Assign(self.op, variable, value))
        return variable

    def _flag_promises(self, known: Sequence[Promise]) -> list[Promise]:
        """A run cannot tell whether those without a known test are kept."""
        names = [f"the flag `{flag}`" for flag in self.op.flags if flag in _PROMISING]
        unknown = [name for name in names if all(name != each.name for each in known)]
        return [*known, *self._promises, *(Promise(name, self.graph.false) for name in unknown)]

    def define(self, value: Node, promises: Sequence[Promise] = ()) -> None:
        if (width := self._class_width(0)) and width < value.width:
            value = self.graph.extract(value, 0, width)
        self.write(0, value, self._flag_promises(promises))
        self.overwrite_implicit()

    def overwrite_implicit(self, keep: Container[Node] = ()) -> None:
        """The registers that it defines implicitly get values that no other can be proved to be."""
        for part in (part for position in self._implicit(DEF) for part in self.parts(position)):
            if part.variable not in keep:
                self.version.emit(Assign(self.op, part.variable, self.junk(part.variable.width)))

    def junk(self, width: int) -> Node:
        return self.graph.call(Function(("overwritten", self.op)), [self.graph.false], width)

    def promise(self, promise: Promise, subject: Node) -> None:
        variable = self.graph.variable(("promised", self.op), subject.width)
        self.version.emit(Assign(self.op, variable, subject, (promise,)))

    @cached_property
    def _accesses(self) -> tuple[mach.MemoryOperand, ...]:
        return tuple(self.op.memory_operands)

    def _checked(self, address: Node) -> Node:
        if spill := self.shared.frames.spill_claimed_by(self.version.function, self.op):
            holds = self.graph.equal(address, spill[0])
            self.version.emit(Condition(self.op, Role.CHECKED, holds, "a spill may miss its slot"))
            return spill[1]
        return address

    def _ordered(self, direction: str, address: Node, value: Node) -> Event | None:
        """An ordinary access may pass a volatile one, but not an atomic one."""
        accesses = self._accesses
        if mach.VOLATILE not in self.op.flags and not any(each.is_ordered for each in accesses):
            return None
        orderings = tuple(each.ordering for each in accesses if each.ordering)
        kind = "an atomic" if orderings else "a volatile"
        arguments = (
            Argument(f"the width in bits of {kind} access", self.graph.constant(value.width)),
            Argument(f"the address of {kind} access", address),
            Argument("the value stored", value, is_compared=direction == "store"),
        )
        event = Event(self.op, f"{kind} {direction}", orderings, arguments)
        event.reads_memory = event.writes_memory = bool(orderings)
        return event

    def load(self, address: Node, width: int) -> Node:
        address, variable = self._checked(address), self.graph.variable("loaded", width)
        self.version.emit(Load(self.op, variable, address, self.shared.access(self._accesses)))
        if event := self._ordered("load", address, variable):
            event.outputs = [Output(variable, "the value loaded")]
            self.version.emit_event(event)
        if any(each.range for each in self._accesses):
            self._promises.append(Promise("a range", self.graph.false))
        return variable

    def store(self, address: Node, value: Node) -> None:
        address = self._checked(address)
        self.version.emit(Store(self.op, address, value, self.shared.access(self._accesses)))
        if event := self._ordered("store", address, value):
            self.version.emit_event(event)

    def _outputs(self) -> dict[Hashable, tuple[int, int]]:
        """By a name that does not depend on allocation, each definition's position and width."""
        implicit = {getattr(self.entries[n], "name", n): n for n in self._implicit(DEF)}
        outputs: dict[Hashable, tuple[int, int]] = {}
        for key, position in (*enumerate(self._positions(DEF)), *implicit.items()):
            if width := sum(part.width for part in self.parts(position)):
                outputs[key] = position, min(self._class_width(position) or width, width)
        return outputs

    def compute(self, name: str, uses: Sequence[Node], result: Node | None = None) -> None:
        uses = [*uses, *self.implicit_uses()] or [self.graph.false]
        commutes = self.shared.cpu.commutes(name) and len(uses) > 1
        values = {
            position: result
            if result is not None and key == 0
            else self.graph.call(Function((name, key), commutes=commutes), uses, width)
            for key, (position, width) in self._outputs().items()
        }
        if len(values) > 1:
            values = {position: self._held(value, position) for position, value in values.items()}
        for position, value in values.items():
            self.write(position, value, self._flag_promises(()) if position == 0 else ())

    def unknown(self, uses: Sequence[Node], finish: Callable[[Node], Node] | None = None) -> None:
        graph, behaviour = self.graph, self.op.behaviour
        if behaviour.is_pinned or behaviour.is_ordered or finish is not None:
            self._event([*uses, *([] if finish else self.implicit_uses())], finish)
            return
        if not (behaviour.loads or behaviour.stores):
            self.compute(self.name, uses)
            return
        # Its value is no part of where it stores, but nothing says which operand that is.
        operands, access = [*uses, *self.implicit_uses()], self.shared.access(self._accesses)
        address = graph.call(Function((self.name, "address")), [*operands, graph.false], POINTER)
        if behaviour.loads:
            view = graph.variable("read", MEMORY)
            self.version.emit(Load(self.op, view, address, access))
            uses, operands = [*uses, view], [*operands, view]
        if behaviour.stores:
            effect = graph.call(Function((self.name, "write")), [*operands, graph.false], MEMORY)
            self.version.emit(Store(self.op, address, effect, access))
        self.compute(self.name, uses)

    def _event(self, uses: Sequence[Node], finish: Callable[[Node], Node] | None) -> None:
        graph, behaviour, shared = self.graph, self.op.behaviour, self.shared
        arguments = [Argument(f"operand {n} of {self.name}", each) for n, each in enumerate(uses)]
        only_raises = self.row and self.row.may_raise and not self.row.has_side_effects
        if sees_memory := behaviour.loads or behaviour.stores or not only_raises:
            arguments += [Argument(str(each.data), each) for each in shared.shown]
        if self.op.form.clobbers is not None:
            raise Unmodelled(f"{self.name} has a register mask")
        outputs = {
            position: Output(graph.variable(("result", key), width), f"result {key}")
            for key, (position, width) in self._outputs().items()
        }
        shape = tuple((each.is_volatile, each.ordering) for each in self._accesses)
        event = Event(
            self.op, self.name, shape, arguments, [*outputs.values()], is_understood=False
        )
        event.reads_memory = event.writes_memory = sees_memory
        self.version.emit_event(event)
        for position, (variable, _, _) in outputs.items():
            self.write(position, finish(variable) if finish and position == 0 else variable)

    def check_constraints(self) -> None:
        """No machine could run an instruction whose physical registers break these."""

        def roots(position: int) -> set[Node]:
            entry = self.entries[position] if position < len(self.entries) else None
            is_physical = isinstance(entry, Reg) and not entry.is_virtual
            return {part.variable for part in self.parts(position)} if is_physical else set()

        ties = {**self.op.opcode.ties, **(self.row.ties if self.row else {})}
        for use, definition in ties.items():
            if roots(use) and roots(definition) and roots(use) != roots(definition):
                raise Unmodelled(f"two operands of {self.name} are not in one register")
        for position, entry in enumerate(self.entries):
            if isinstance(entry, Reg) and entry.flags & EARLY_CLOBBER and roots(position):
                for use in self._positions(0):
                    other = self.entries[use]
                    is_free = use in ties or getattr(other, "tied", None) is not None
                    is_free = is_free or getattr(other, "flags", 0) & mach.UNDEF
                    if not is_free and not roots(use).isdisjoint(roots(position)):
                        raise Unmodelled(f"{self.name} overwrites an operand before reading it")
