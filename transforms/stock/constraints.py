"""Which registers a function in one of xDSL's dialects demands, and where they collide.

A value whose type names a register is made there, and stays there. If something overwrites that
register while the value is needed, the value is *displaced*: it is copied to a register of our
choice as soon as it is made, and comes back only for an op that must find it there.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import cast

from xdsl.backend.register_type import RegisterResource
from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import MemoryEffectKind, get_effects

from ...analysis.cfg import CFG
from ...analysis.liveness import solve_liveness
from ...diagnostics.ir import error_at
from .instruction_set import InstructionSet, Role


@dataclass
class Demands:
    """What one op needs."""

    role: Role
    operands: Sequence[SSAValue]
    """Without those that it passes to successors."""
    results: list[str | None]
    """The register of each, where there is no choice."""
    fixed: dict[int, str] = field(default_factory=dict[int, str])
    """By position, the operands that must be in a certain register."""
    overwritten: dict[int, int | None] = field(default_factory=dict[int, "int | None"])
    """As `InstructionSet.overwritten_operands`."""
    hidden_reads: Sequence[str] = ()
    hidden_writes: Sequence[str] = ()


def signature_of(function: Operation) -> FunctionType:
    return cast(FunctionType, function.attributes["function_type"])


class Constraints:
    def __init__(self, function: Operation, isa: InstructionSet) -> None:
        self.function, self.isa = function, isa
        self.cfg = CFG(function.regions[0])
        self.parameters = self._by_convention(
            function, self.cfg.entry.arg_types, isa.argument_registers
        )
        self.returned = self._by_convention(
            function, signature_of(function).outputs.data, isa.result_registers
        )
        ops = [op for block in self.cfg.blocks for op in block.ops]
        roles = {op: isa.role(op) for op in ops}
        made = [value for op in ops if roles[op] is not Role.NAME for value in op.results]
        made += [value for block in self.cfg.blocks[1:] for value in block.args]
        self._written = {name for value in made if (name := isa.assigned(value.type))}
        self.demands = {op: self._demands(op, role) for op, role in roles.items()}
        self.read_unnamed = {
            isa.unit(name)
            for each in self.demands.values()
            for name in (each.results if each.role is Role.NAME else each.hidden_reads)
            if name
        }
        """The units that some op reads with no operand to say which value it expects."""
        self._homes: dict[SSAValue, str] = {
            value: isa.unit(name)
            for value in (*self.cfg.entry.args, *made)
            if (name := isa.assigned(value.type)) and isa.unit(name) in isa.open_units
        }
        self.displaced: set[SSAValue] = set()
        if self._homes:
            self._find_collisions()
            self._displace_receivers()

    def place(self, value: SSAValue) -> str | None:
        """The register in which a value stays for all its life, if it has one."""
        return None if value in self.displaced else self.isa.assigned(value.type)

    def _by_convention(
        self, op: Operation, types: Iterable[Attribute], banks: Sequence[Sequence[str]]
    ) -> list[str]:
        """The registers of arguments or results: those assigned, and else the convention's."""
        isa, used = self.isa, Counter[int | None]()
        names: list[str] = []
        for type_ in types:
            bank, name = isa.bank(type_), isa.assigned(type_)
            if name is None:
                if bank is None or used[bank] >= len(banks[bank]):
                    raise error_at(op, f"the calling convention has no register left for {type_}")
                name = isa.assigned(isa.typed_like(banks[bank][used[bank]], type_))
            used[bank] += 1
            names.append(cast(str, name))
        units = Counter(isa.unit(name) for name in names)
        if shared := [unit for unit in units if units[unit] > 1 and unit in isa.open_units]:
            raise error_at(op, f"{op.name} passes two values in {shared[0]}")
        return names

    def _among(self, names: Iterable[str], banks: Sequence[Sequence[str]]) -> list[str]:
        units = {self.isa.unit(name) for bank in banks for name in bank}
        return sorted(name for name in names if self.isa.unit(name) in units)

    def _demands(self, op: Operation, role: Role) -> Demands:
        isa = self.isa
        passed = sum(map(len, isa.edge_values(op)))
        operands = op.operands[: len(op.operands) - passed]
        demands = Demands(role, operands, [isa.assigned(result.type) for result in op.results])
        if role is Role.RETURN:
            names = self._by_convention(op, op.operand_types, isa.result_registers)
            demands.fixed = dict(enumerate(names))
            if not operands:
                left = self._among(self._written, isa.result_registers)
                demands.hidden_reads = [*self.returned, *left]
        elif role is Role.CALL and "callee" in op.attributes:
            names = self._by_convention(op, op.operand_types, isa.argument_registers)
            demands.fixed = dict(enumerate(names))
            demands.results = [*self._by_convention(op, op.result_types, isa.result_registers)]
            if not operands:
                demands.hidden_reads = self._among(self._written, isa.argument_registers)
            if not op.results:
                demands.hidden_writes = [name for bank in isa.result_registers for name in bank]
        elif role in (Role.CALL, Role.SYSTEM_CALL):
            known = {*self._written, *self.parameters}
            demands.hidden_reads = self._among(known, isa.argument_registers)
            banks = isa.result_registers if role is Role.CALL else isa.result_registers[:1]
            demands.hidden_writes = [name for bank in banks for name in bank]
        elif role is Role.PLAIN:
            self._add_ties(op, demands)
            self._add_declared_effects(op, demands)
        if role in (Role.PLAIN, Role.CONSTANT) and isa.keeps_part_of_result(op):
            demands.hidden_reads = [*demands.hidden_reads, *filter(None, demands.results)]
        return demands

    def _add_ties(self, op: Operation, demands: Demands) -> None:
        """The op may have no choice about an operand in a result's register, as `idiv` has not."""
        isa = self.isa
        demands.overwritten = isa.overwritten_operands(op)
        names = [isa.assigned(operand.type) for operand in demands.operands]
        positions = {name: n for n, name in enumerate(names) if name and name in demands.results}
        for position, result in demands.overwritten.items():
            if name := names[position] if result is None else demands.results[result]:
                positions[name] = position
                if result is None:
                    demands.hidden_writes = [name]
        demands.fixed = {position: name for name, position in positions.items()}

    def _add_declared_effects(self, op: Operation, demands: Demands) -> None:
        """An op of the user's may say that it reads or writes registers besides its own."""
        for effect in get_effects(op) or ():
            if not isinstance(effect.resource, RegisterResource):
                continue
            register = effect.resource.register
            if (name := self.isa.assigned(register)) is None:
                continue
            if effect.kind is MemoryEffectKind.WRITE and name not in demands.results:
                demands.hidden_writes = sorted({*demands.hidden_writes, name})
            elif effect.kind is MemoryEffectKind.READ and register not in op.operand_types:
                demands.hidden_reads = sorted({*demands.hidden_reads, name})

    def _find_collisions(self) -> None:
        cfg, homes = self.cfg, self._homes
        defined: dict[int, set[SSAValue]] = {}
        exposed: dict[int, set[SSAValue]] = {}
        for number, block in enumerate(cfg.blocks):
            defined[number] = {*block.args, *(value for op in block.ops for value in op.results)}
            used = {value for op in block.ops for value in op.operands if value in homes}
            exposed[number] = used - defined[number]
        _, live_out = solve_liveness(cfg.preds, exposed, defined)
        for number, block in enumerate(cfg.blocks):
            self._walk_back(block, live_out.get(number, ()))

    def _walk_back(self, block: Block, live_out: Iterable[SSAValue]) -> None:
        isa, homes = self.isa, self._homes
        live: dict[str, set[SSAValue]] = defaultdict(set)

        def revive(values: Iterable[SSAValue]) -> None:
            for value in values:
                if value in homes and value not in self.displaced:
                    live[homes[value]].add(value)

        def overwrite(unit: str, but: SSAValue | None = None) -> None:
            self.displaced |= live[unit] - {but}
            live[unit] &= {but}

        revive(live_out)
        for op in reversed(block.ops):
            demands = self.demands[op]
            if demands.role is Role.NAME:
                continue
            for result in op.results:
                live[homes.get(result, "")].discard(result)
            for name in filter(None, (*demands.results, *demands.hidden_writes)):
                overwrite(isa.unit(name))
            for unit in isa.open_units - isa.kept_units if demands.role is Role.CALL else ():
                overwrite(unit)
            revive(op.operands)
            for position, name in demands.fixed.items():
                overwrite(isa.unit(name), but=demands.operands[position])
        for argument in block.args:
            if argument in homes:
                overwrite(homes[argument], but=argument)

    def _displace_receivers(self) -> None:
        """No edge writes an assigned register, so what receives a displaced value is displaced."""
        receivers: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        for block in self.cfg.blocks:
            last = cast(Operation, block.last_op)
            for target, values in zip(last.successors, self.isa.edge_values(last), strict=True):
                for value, argument in zip(values, target.args, strict=True):
                    receivers[value].append(argument)
        pending = list(self.displaced)
        while pending:
            arguments = receivers.pop(pending.pop(), [])
            self.displaced.update(arguments)
            pending += arguments
