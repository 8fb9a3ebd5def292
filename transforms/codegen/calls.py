"""Selection of parameters, calls and returns, from a target's `CallingConvention`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, SymbolRefAttr, VectorType, f64, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...dialects import ext, mach
from ...dialects.ext import abi
from ...dialects.ext.abi import Extension, Passing
from ...dialects.ext.build import PTR
from ...dialects.ext.layout import size_of
from ...dialects.mach import Clobbers, Field, FrameSlot, Reg, Slot, SlotKind, Symbol
from ...dialects.mach.calling import (
    STACK_ALIGNMENT,
    WORD,
    Argument,
    Assignment,
    CallingConvention,
    LongDoubles,
)
from ...ir import operands_of
from .memory import BYTES_16, Address, MemorySelection
from .selection import When, is_float, selects, type_name


@dataclass(frozen=True)
class Call:
    """A call whose arguments are in place."""

    callee: Symbol | SSAValue
    registers: Sequence[str]
    """Those that hold arguments."""
    stack_size: int
    result_types: Sequence[Attribute]
    result_registers: Sequence[str]
    convention: CallingConvention

    def fields(self, *, returns: bool = True) -> list[Field]:
        """Those of a `mach.call` or a `mach.invoke`; without `returns`, of a `mach.tail_call`."""
        uses = [mach.implicit(name) for name in self.registers]
        if not returns:
            return [self.callee, *uses]
        definitions = [mach.implicit_def(name) for name in self.result_registers]
        return [self.callee, Clobbers(self.convention.clobbers), *uses, *definitions]


class CallSelection(MemorySelection):
    convention: ClassVar[CallingConvention]
    makes_tail_calls: ClassVar[bool] = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.parameters = Assignment()
        """Where this function's own parameters arrive."""
        self._scratch: Slot | None = None
        self._parts: dict[SSAValue, Sequence[SSAValue]] = {}
        self._outgoing: dict[tuple[int, int], Slot] = {}
        self._result_pointer: SSAValue | None = None
        self._has_left = False

    @abstractmethod
    def save_variadic_registers(self) -> None:
        """At the entry, store the argument registers that `parameters` left unused."""

    def variadic_registers(self, assignment: Assignment) -> list[str]:
        """Just before a variadic call, set any registers that describe its arguments."""
        return []

    def received(self, register: SSAValue, kind: Attribute, passing: Passing) -> SSAValue:
        """A narrow integer as code from another compiler has passed it."""
        return self.narrow(register, kind)

    def _check_passable(self, kind: Attribute) -> None:
        self.class_of(kind)
        if type(kind) is VectorType:
            raise Error(f"the type {kind} is not supported as an argument or a result")

    def _assign(
        self, kinds: Sequence[Attribute], passings: Sequence[Passing], fixed: int
    ) -> Assignment:
        arguments: list[Argument] = []
        index = 0
        while index < len(kinds):
            kind, passing = kinds[index], passings[index]
            self._check_passable(kind)
            parts = passing.parts
            if passing.byval is not None and passing.alignment > STACK_ALIGNMENT:
                raise Error(f"an argument aligned to {passing.alignment} bytes is not supported")
            arguments.append(
                Argument(
                    size_of(kind) if passing.byval is None else passing.byval,
                    is_float(kind),
                    parts,
                    alignment=WORD if passing.sret is not None else passing.alignment,
                    in_memory=passing.byval is not None,
                    is_result_pointer=passing.sret is not None,
                    is_variadic=index >= fixed,
                    is_long_double=passing.is_long_double and parts == 2,
                )
            )
            index += parts
        return self.convention.assign(arguments)

    def _result_registers(self, kinds: Sequence[Attribute]) -> list[str]:
        for kind in kinds:
            self._check_passable(kind)
        registers = self.convention.assign_results([is_float(kind) for kind in kinds])
        if registers is None:
            raise Error(f"{self.target} cannot return {len(kinds)} such values in registers")
        return registers

    def _is_misplaced(self, kind: Attribute, register: str) -> bool:
        return is_float(kind) and register in self.convention.integers

    def _take(self, register: str, kind: Attribute) -> SSAValue:
        misplaced = self._is_misplaced(kind, register)
        return self.emit(mach.COPY, self.class_of(i64 if misplaced else kind), Reg(register))

    def _as_received(
        self, register: SSAValue, kind: Attribute, passing: Passing, is_ours: bool
    ) -> SSAValue:
        """Code from this back end keeps the promises about high bits, unless asked to extend."""
        if type(kind) is not IntegerType or kind.width.data == 64:
            return register
        if is_ours and passing.extension is None:
            return register
        return self.received(register, kind, passing)

    def _as_sent(self, value: SSAValue, passing: Passing) -> SSAValue:
        if passing.extension is None or type(value.type) is not IntegerType:
            return self.fresh(value)
        signed = passing.extension is Extension.SIGN and type_name(value.type) != "i1"
        if self.constant(value) is None:
            return self.extended(value, signed)
        with self.unshared():
            return self.extended(value, signed)

    # A `long double` is two words, which reach any other kind of register through memory.

    def send_long_double(self, address: Address) -> Sequence[str]:
        """Put a result where the caller expects it, and give the registers that this takes."""
        name = self.convention.float_results[0]
        self.add(mach.COPY, Reg(name), self.load(BYTES_16, address))
        return [name]

    def receive_long_double(self, address: Address) -> None:
        """Right after a call, store its result."""
        self.store(BYTES_16, self._take(self.convention.float_results[0], BYTES_16), address)

    def scratch(self) -> Address:
        """Sixteen bytes that hold nothing from one op to the next."""
        self._scratch = self._scratch or self.new_slot(FrameSlot(2 * WORD, STACK_ALIGNMENT))
        return Address(self._scratch)

    def stored(self, words: Sequence[SSAValue | None]) -> Address:
        for index, word in enumerate(words):
            if word is not None:
                self.store(i64, word, self.scratch() + index * WORD)
        return self.scratch()

    def _loaded(self) -> list[SSAValue]:
        return [self.load(i64, self.scratch() + offset) for offset in (0, WORD)]

    def long_double_result(self, result: SSAValue) -> None:
        self.receive_long_double(self.scratch())
        self._parts[result] = self._loaded()

    def _returns_long_double(self, op: Operation) -> bool:
        is_special = self.convention.long_doubles is not LongDoubles.AS_INTEGERS
        return is_special and abi.result_passing(op).is_long_double

    # The callee's side.

    def receive_parameters(self, passings: Sequence[Passing], is_local: bool) -> None:
        """At the entry, give each parameter a register."""
        parameters = self.cfg.entry.args
        kinds = [parameter.type for parameter in parameters]
        self.parameters = self._assign(kinds, passings, len(kinds))
        arrivals, pairs = _paired(parameters, passings, self.parameters.places)
        wholes = {name: self._take(name, BYTES_16) for name in pairs}
        copies = {
            parameter: self._take(place, parameter.type)
            for parameter, passing, place in arrivals
            if isinstance(place, str) and (parameter.first_use or passing.sret is not None)
        }
        if any(type(op) is ext.VaStartOp for block in self.cfg.blocks for op in block.ops):
            self.save_variadic_registers()
        for name, pair in pairs.items():
            self.store(BYTES_16, wholes[name], self.scratch())
            for parameter, register in zip(pair, self._loaded(), strict=True):
                self.bind(parameter, register)
        for parameter, passing, place in arrivals:
            kind = parameter.type
            if isinstance(place, int):
                if parameter.first_use:
                    self.bind(parameter, self._from_stack(kind, passing, place))
            elif (register := copies.get(parameter)) is not None:
                if self._is_misplaced(kind, place):
                    register = self.reinterpret(register, kind, to_float=True)
                self.bind(parameter, self._as_received(register, kind, passing, is_local))
                if passing.sret is not None and self.convention.returns_result_pointer:
                    self._result_pointer = register

    def incoming(self, offset: int, size: int) -> Address:
        """Bytes in the caller's frame."""
        return Address(
            self.new_slot(FrameSlot(size, _alignment(offset), SlotKind.INCOMING, offset))
        )

    def _from_stack(self, kind: Attribute, passing: Passing, offset: int) -> SSAValue:
        if passing.byval is not None:
            return self.pointer(self.incoming(offset, passing.byval))
        register = self.load(kind, self.incoming(offset, size_of(kind)))
        return self.narrow(register, kind) if type_name(kind) == "i1" else register

    @selects(llvm.ReturnOp)
    def select_return(self, op: Operation) -> None:
        if self._has_left:
            self._has_left = False
            return
        values = [part for value in operands_of(op) for part in self.parts_of(value)]
        kinds = [part for value in operands_of(op) for part in _part_types(value.type)]
        if self._returns_long_double(self.function):
            self.add(mach.RETURN, *map(mach.implicit, self.send_long_double(self.stored(values))))
            return
        if self._result_pointer is not None and not values:
            values, kinds = [self._result_pointer], [PTR]
        passing = abi.result_passing(self.function)
        sent = {
            name: self._as_sent(value, passing)
            for name, value in zip(self._result_registers(kinds), values, strict=True)
            if value is not None
        }
        for name, register in sent.items():
            self.add(mach.COPY, Reg(name), register)
        self.add(mach.RETURN, *map(mach.implicit, sent))

    # The caller's side.

    def prepare_call(
        self,
        callee: str | SSAValue,
        values: Sequence[SSAValue],
        result_types: Sequence[Attribute] = (),
        passings: Sequence[Passing] | None = None,
        fixed: int | None = None,
    ) -> Call:
        """Put source values where the callee expects them. A variadic one has `fixed` named."""
        passings = passings or [abi.PLAIN] * len(values)
        kinds = [value.type for value in values]
        assignment = self._assign(kinds, passings, len(values) if fixed is None else fixed)
        target = Symbol(callee) if isinstance(callee, str) else self.reg(callee)
        departures, pairs = _paired(values, passings, assignment.places)
        for value, passing, place in departures:
            if isinstance(place, int):
                self._to_stack(value, passing, place)
        for name, pair in pairs.items():
            self.add(mach.COPY, Reg(name), self.load(BYTES_16, self.stored(pair)))
        # Constants come last, so that each can be made in the register that passes it.
        registers = list(pairs)
        for value, passing, place in sorted(departures, key=lambda d: d[0] in self._recipes):
            if isinstance(place, str):
                register = self._as_sent(value, passing)
                if self._is_misplaced(value.type, place):
                    register = self.reinterpret(register, value.type, to_float=False)
                self.add(mach.COPY, Reg(place), register)
                registers.append(place)
        if fixed is not None:
            registers += self.variadic_registers(assignment)
        self.listing.note_call()
        results = self._result_registers(result_types)
        return Call(
            target, registers, assignment.stack_size, result_types, results, self.convention
        )

    def _to_stack(self, value: SSAValue, passing: Passing, offset: int) -> None:
        kind = value.type
        if type(kind) is IntegerType and (passing.extension or self.convention.extends_integers):
            value, kind = self._as_sent(value, passing), i64
        size = size_of(kind) if passing.byval is None else passing.byval
        if (offset, size) not in self._outgoing:
            slot = FrameSlot(size, _alignment(offset), SlotKind.OUTGOING, offset)
            self._outgoing[offset, size] = self.new_slot(slot)
        address = Address(self._outgoing[offset, size])
        if passing.byval is not None:
            self.copy_bytes(address, self.address(value), size)
        else:
            self.store(kind, self.fresh(value) if self.constant(value) else value, address)

    def call_results(self, call: Call, passing: Passing = abi.PLAIN) -> list[SSAValue]:
        """Right after a call, or on its first edge: a register for each part of its result."""
        kinds = call.result_types
        copies = list(map(self._take, call.result_registers, kinds))
        is_ours = isinstance(call.callee, Symbol) and call.callee.name in self.unit.local
        return [
            self._as_received(register, kind, passing, is_ours)
            for register, kind in zip(copies, kinds, strict=True)
        ]

    @selects(llvm.CallOp)
    def select_call(self, op: llvm.CallOp) -> SSAValue | None:
        convention = op.CConv.cconv_name
        if convention not in ("ccc", "fastcc"):
            raise Error(f"the calling convention {convention} is not supported")
        symbol, values = op.properties.get("callee"), list(operands_of(op))
        callee = symbol.root_reference.data if type(symbol) is SymbolRefAttr else values.pop(0)
        signature = op.var_callee_type
        is_variadic = signature is not None and signature.is_variadic
        fixed = len(signature.inputs) if signature is not None and is_variadic else None
        result = op.results[0] if op.results else None
        is_tail = self._is_in_tail_position(op) and isinstance(callee, str)
        if result is not None and self._returns_long_double(op):
            call = self.prepare_call(callee, values, [f64], abi.argument_passing(op), fixed)
            self.add(mach.CALL, *call.fields())
            return self.long_double_result(result)
        is_used = result is not None and result.first_use is not None
        kinds = _part_types(result.type) if result is not None and is_used else []
        call = self.prepare_call(callee, values, kinds, abi.argument_passing(op), fixed)
        if is_tail and not call.stack_size:
            self.add(mach.TAIL_CALL, *call.fields(returns=False))
            self._has_left = True
            return None
        self.add(mach.CALL, *call.fields())
        registers = self.call_results(call, abi.result_passing(op))
        if result is not None and type(result.type) is llvm.LLVMStructType:
            self._parts[result] = registers
            return None
        return registers[0] if registers else None

    def _is_in_tail_position(self, op: Operation) -> bool:
        """Whether the callee could return for us: its result is ours, and our frame is dead."""
        following = op.next_op
        if not (self.optimize and self.makes_tail_calls and type(following) is llvm.ReturnOp):
            return False
        if self._result_pointer is not None or self._has_variables:
            return False
        if not operands_of(following):
            return True
        is_ours = type(symbol := op.properties.get("callee")) is SymbolRefAttr and (
            symbol.root_reference.data in self.unit.local
        )
        passing = abi.result_passing(op)
        result = operands_of(following)[0]
        keeps_promises = (
            is_ours
            or passing.extension is Extension.SIGN
            or all(size_of(kind) == WORD or is_float(kind) for kind in _part_types(result.type))
        )
        return (
            result.owner is op and keeps_promises and passing == abi.result_passing(self.function)
        )

    @cached_property
    def _has_variables(self) -> bool:
        """Whether a pointer may lead into this function's frame."""
        kinds = (llvm.AllocaOp, ext.VaStartOp)
        if any(passing.byval is not None for passing in abi.argument_passing(self.function)):
            return True
        return any(type(op) in kinds for block in self.cfg.blocks for op in block.ops)

    # A struct is a value only as the result of a function.

    def parts_of(self, value: SSAValue) -> Sequence[SSAValue | None]:
        """The fields of a flat struct, with None for one that is undefined."""
        kind = value.type
        if type(kind) is not llvm.LLVMStructType:
            return [value]
        inserted: dict[int, SSAValue] = {}
        while type(op := value.owner) is llvm.InsertValueOp:
            inserted.setdefault(op.position.get_values()[0], op.value)
            value = op.container
        if type(op) is llvm.UndefOp:
            rest = [None] * len(kind.types)
        elif (rest := self._parts.get(value)) is None:
            raise Error(f"this use of a {kind} is not supported; ext-legalize removes it")
        return [inserted.get(index, part) for index, part in enumerate(rest)]

    @selects(llvm.InsertValueOp, when=When.IN_ORDER)
    def select_insertion(self, op: Operation) -> None:
        """`parts_of` looks through it."""

    @selects(llvm.ExtractValueOp)
    def select_extraction(self, op: llvm.ExtractValueOp) -> SSAValue:
        if type(op.container.type) is not llvm.LLVMStructType:
            self.class_of(op.container.type)
        part = self.parts_of(op.container)[op.position.get_values()[0]]
        return self.select_undefined(op) if part is None else self.reg(part)


def _paired(
    values: Sequence[SSAValue], passings: Sequence[Passing], places: Sequence[str | int]
) -> tuple[list[tuple[SSAValue, Passing, str | int]], dict[str, Sequence[SSAValue]]]:
    """The values that have a place each; and by register, the two that share one."""
    pairs = {
        place: values[index : index + 2]
        for index, place in enumerate(places[:-1])
        if place == places[index + 1] and isinstance(place, str)
    }
    every = zip(values, passings, places, strict=True)
    return [each for each in every if each[2] not in pairs], pairs


def _part_types(kind: Attribute) -> Sequence[Attribute]:
    return kind.types.data if type(kind) is llvm.LLVMStructType else [kind]


def _alignment(offset: int) -> int:
    """Of an address this far from the stack pointer."""
    return (offset | STACK_ALIGNMENT) & -(offset | STACK_ALIGNMENT)
