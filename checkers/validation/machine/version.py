"""What the translation of one version of a function needs, and what both versions share."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache, cached_property

from ....analysis.mir.aliasing import OperandAliasing
from ....analysis.mir.embedded_ir import FunctionIR
from ....analysis.mir.register_file import MIRRegisterFile
from ....dialects import mach
from ....dialects.mach import DEF, BaseKind, FuncOp, Instr, MemoryOperand, Opaque, Symbol, mir_yaml
from ....dialects.mach.mir import ENVELOPE
from ..graph import Graph
from ..nodes import Node, Object
from ..program import Access, Block, Event, Statement, Unmodelled
from .architecture import Architecture
from .frames import Frames
from .registers import PhysicalRegisters, Registers
from .symbols import Globals, Symbols

_LABEL = re.compile(r"<mcsymbol [^>]*>")


def callee_name(entry: object) -> str | None:
    if isinstance(entry, Symbol):
        return entry.name
    is_external = isinstance(entry, Opaque) and "&" in entry.text
    return entry.text.rpartition("&")[2] if isinstance(entry, Opaque) and is_external else None


class Shared:
    def __init__(self, cpu: Architecture, before: FuncOp, after: FuncOp, globals_: Globals) -> None:
        table = mach.register_table(before.target.data)
        assert table is not None
        self.cpu = cpu
        self.before = before
        self.graph = graph = Graph()
        self.globals = globals_
        self.objects: dict[object, Object] = {}
        self.physical = physical = PhysicalRegisters(graph, cpu, table)
        self.frames = Frames(graph, cpu, before, after)
        self.declaration = FunctionIR(before).declaration
        self.aliasing = OperandAliasing(before)
        self.are_apart = cache(self._are_apart)
        self.access = cache(self._access)
        self.clobbered = cache(self._clobbered)
        forms = [[op.form for op in each.instructions()] for each in (before, after)]
        registers = {r for own in forms for form in own for r in form.registers if not r.is_virtual}
        self.names = sorted({str(each.name) for each in registers} | {cpu.stack_pointer})
        """Of the physical registers that either version mentions."""
        written = {str(each.name) for each in registers if each.flags & DEF}
        reserved = [*sorted(cpu.kept), *re.findall(r"\+reserve-(x\d+)", self.declaration)]
        self.kept = {root for name in reserved if name in table for root in physical.roots(name)}
        changed = {root for name in (*written, cpu.stack_pointer) for root in physical.roots(name)}
        self.shown = sorted(self.kept & changed, key=lambda each: str(each.data))
        """What callees and callers see besides arguments and results."""
        callees = [{callee_name(form.data[0]) for form in own if form.data} for own in forms]
        self.common_callees = callees[0] & callees[1]
        self.has_lifetimes = any(op.mir_name == "LIFETIME_START" for op in after.instructions())

    def _are_apart(self, first: Hashable, second: Hashable, is_same_turn: bool) -> bool:
        assert isinstance(first, MemoryOperand) and isinstance(second, MemoryOperand)
        if not is_same_turn:
            first, second = (each._replace(alias_scope=None) for each in (first, second))
        return not self.aliasing.may_overlap(first, second)

    def _access(self, operands: tuple[MemoryOperand, ...]) -> Access:
        if len(operands) != 1 or operands[0].is_ordered:
            return Access()
        [found] = operands
        # Offsets from a pointer of the IR hold only while it has one value, so they are left out.
        tag = MemoryOperand(base_kind=found.base_kind, base=found.base)._replace(
            tbaa=found.tbaa, alias_scope=found.alias_scope, noalias=found.noalias
        )
        is_pooled = found.base_kind is BaseKind.CONSTANTS and found.base != "jump-table"
        is_argument = found.base_kind is BaseKind.FIXED_SLOT
        return Access(
            max(found.alignment, 1),
            None if tag == MemoryOperand() else tag,
            self.aliasing.is_invariant(found) or (is_argument and found.base in self._unchanging),
            found.is_dereferenceable or is_pooled or is_argument,
        )

    @cached_property
    def _unchanging(self) -> set[str]:
        """The immutable fixed slots, unless a tail call's arguments may take their place."""
        ops = [*self.before.instructions()]
        accesses = (each for op in ops for each in op.memory_operands)
        stored = {
            each.base for each in accesses if each.stores and each.base_kind is BaseKind.FIXED_SLOT
        }
        rows = (op.description for op in ops)
        if stored and any(row and row.is_call and row.is_return for row in rows):
            return set()
        slots = mir_yaml.records(self.before, "fixedStack")
        fixed = (
            s for s in slots if s.get("isImmutable") == "true" and s.get("isAliased") != "true"
        )
        return {
            str(each.get("id")) for each in fixed if not str(each.get("offset")).startswith("-")
        } - stored

    def _clobbered(self, mask: str | None) -> dict[Node, int]:
        """The mentioned registers that a call changes, each with how many low bits it keeps."""
        table, physical = self.physical.table, self.physical
        if mask is not None and ENVELOPE in self.before.attributes:
            units = table.clobbered(mask)
        else:
            conventions = mach.machine_of(self.before).conventions if mask else {}
            saved = (conventions.get(mask or "") or table).callee_saved
            units = frozenset(range(table.unit_count)) - table.units_of(saved)
        lost: dict[Node, int] = {}
        for name in self.names:
            parts = physical.parts(name)
            if len(parts) > 1 and units & {*table.units(name)} not in (set(), {*table.units(name)}):
                raise Unmodelled(f"a call keeps only a part of {name}")
            for part in parts if not units.isdisjoint(table.units(name)) else ():
                inner = table.subregisters(name).values() if len(parts) == 1 else ()
                whole = [each for each in inner if self.cpu.locate(each) is not None]
                whole = [each for each in whole if units.isdisjoint(table.units(each))]
                widths = (physical.parts(each)[0].width for each in whole)
                lost[part.variable] = max(widths, default=0)
        return {root: bits for root, bits in lost.items() if root not in self.kept}

    @cached_property
    def callee_saved(self) -> Sequence[str]:
        """The mentioned registers that a return must find unchanged, given a prologue."""
        before, table, physical = self.before, self.physical.table, self.physical
        if not any(self.frames.is_framed.values()):
            return ()
        names = [*table.callee_saved]
        if ENVELOPE in before.attributes and self.frames.is_framed[before]:
            file = MIRRegisterFile(before)
            units = file.always_live - file.reserved | file.read_by_return
            units |= table.units_of(names) & file.reserved
            usual = {root for name in names for root in physical.roots(name)}
            names += [name for name in self.names if usual.isdisjoint(physical.roots(name))]
            names = [name for name in names if units.issuperset(table.units(name))]
        mentioned = {root for name in self.names for root in physical.roots(name)} - self.kept
        return [name for name in names if not mentioned.isdisjoint(physical.roots(name))]


class Version:
    def __init__(self, shared: Shared, function: FuncOp, is_defined: Callable[[str], bool]) -> None:
        """`is_defined` tells whether the module has a function's body."""
        self.shared = shared
        self.function = function
        self.is_defined = is_defined
        self.registers = Registers(shared.physical, function)
        self.symbols = Symbols(shared.graph, function, shared.globals, shared.objects)
        self.block = Block("")
        """Where statements go."""

    def emit(self, statement: Statement) -> None:
        self.block.statements.append(statement)

    def continuation(self) -> Block:
        return Block(self.block.name, is_continuation=True)

    def emit_event(self, event: Event) -> None:
        self.block.exit = event
        self.block = event.next = self.continuation()

    @cached_property
    def _labelled(self) -> dict[str, Instr]:
        notes = ((op, note) for op in self.function.instructions() for note in op.words("notes"))
        return {
            label: op
            for op, note in notes
            if note.startswith("pre-instr-symbol")
            for label in _LABEL.findall(note)
        }

    def labelled(self, entry: object) -> Instr | None:
        found = _LABEL.search(entry.text) if isinstance(entry, Opaque) else None
        return self._labelled.get(found[0]) if found else None
