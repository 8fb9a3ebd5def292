"""What a back end supplies to instruction selection: rules, code for the rest, and some hooks."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from inspect import isfunction
from types import FunctionType, ModuleType
from typing import Any, ClassVar, cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import SymbolRefAttr, VectorType, i8, i64
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from ...analysis.contents import has_vectors, ops_on_vectors
from ...analysis.frequency import Frequencies
from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects import ext, mach
from ...dialects.ext.abi import Passing
from ...dialects.ext.march import march_of
from ...dialects.mach import Field, Instr, Reg, Slot, Symbol
from ...dialects.mach.calling import Assignment, CallingConvention
from ...ir import operands_of
from ...rewriting.rules import Rule
from ...runtime.march import March
from ..ext.frame_escapes import FrameEscapes
from ..ext.vectors.unit import NO_VECTORS, Select, VectorUnit, needs_no_form, vector_types
from .addresses import Address, AddressFinder
from .assembly.syntax import AssemblySyntax
from .conditions import Condition, condition_of
from .frame import Frame
from .matching import LaneRuleList, RuleList
from .selection import Handler, Selection, When, default_time
from .unit import Unit

BYTES_16 = VectorType(i8, [16])
"""The type of a 128-bit move. `integer(0, BYTES_16)` is its zero."""


@dataclass(slots=True)
class Destination:
    """A machine block, with registers for its arguments."""

    block: Block
    arguments: Sequence[SSAValue] = ()
    weight: int | None = None


class Selector(Selection):
    """The selection of one function for one CPU.

    An op is selected by the first rule that applies, or else by a function in `selections`. A
    method marked `@selects` takes an op over from the rules of its own class and its bases, and
    may hand it back with `by_rules`. A subclass's own `rules` and `selections` add to those that it
    inherits, and come before them. An op on vectors is selected by the first of `vector_rules` that
    applies in each lane, or else by its entry in `vector_unit`.
    """

    rules: ClassVar[Sequence[Rule]] = ()
    vector_rules: ClassVar[Sequence[Rule]] = ()
    selections: ClassVar[Sequence[ModuleType]] = ()
    """Modules whose functions are marked `@selects`."""
    convention: ClassVar[CallingConvention]
    stack_pointer: ClassVar[mach.Reg]
    assembly_syntax: ClassVar[type[AssemblySyntax]]
    widest_move: ClassVar[int] = 8
    """In bytes: 8, or 16 for a target that loads and stores `BYTES_16`."""
    makes_tail_calls: ClassVar[bool] = False
    tail_call_register: ClassVar[str]
    """For the address of a tail call: no argument is passed in it, and no epilogue changes it."""
    has_low_symbols: ClassVar[bool] = False
    """Whether every symbol lies below 2 GiB, so that it can be a displacement."""

    def __init__(self, function: Operation, unit: Unit, *, optimize: bool = True) -> None:
        super().__init__(function, unit, optimize=optimize)
        self.frame = Frame()
        self.parameters = Assignment()
        """Where this function's own parameters arrive."""
        self.result_pointer: SSAValue | None = None
        """The parameter that the convention wants returned."""
        self.parts: dict[SSAValue, Sequence[SSAValue]] = {}
        """The registers of each struct that a call has returned."""
        self.exception_types: dict[str | None, int] = {}
        """The selector of each type that the function catches."""
        self.has_left = False
        """A tail call has done the work of the return that comes next."""
        self._table_count = 0
        self._first_on_page: dict[int, str] = {}
        self._addresses = AddressFinder(self, self.base_of)
        self._handlers = _handlers_of(type(self))
        self._vectors = self.vector_unit(function) if has_vectors(function) else None
        self._vector_ops = set(ops_on_vectors(function) if self._vectors is not None else ())

    def first_on_page(self, symbol: Symbol) -> str | None:
        """A variable on the page of `symbol`. It is one that this function uses, so as to keep
        no other alive."""
        page = self.unit.page_of(symbol)
        return None if page is None else self._first_on_page.setdefault(page, symbol.name)

    @cached_property
    def march(self) -> March:
        return march_of(self.function, self.target)

    @cached_property
    def frequencies(self) -> Frequencies:
        return Frequencies(self.cfg)

    @cached_property
    def frame_escapes(self) -> FrameEscapes:
        return FrameEscapes(self.function)

    @staticmethod
    def vector_unit(function: Operation) -> VectorUnit:
        """The vectors that a function may use, which its CPU's features decide."""
        return NO_VECTORS

    def handler(self, op: Operation) -> Handler | None:
        if self._vectors is None or op not in self._vector_ops or needs_no_form(op):
            return self._handlers(type(op))
        if (select := self._vectors.selection(op)) is None:
            what = f"this {op.name} on {vector_types(op)[0]}"
            cause = f"{self.target} has no instruction for {what}; run ext-legalize-vectors first"
            raise error_at(op, cause)
        return Handler(partial(_select_on_lanes, select), default_time(type(op)))

    def by_rules(self, op: Operation) -> SSAValue:
        """The register that the first rule which applies to `op` gives."""
        register = rules_of(type(self)).select(self, op, has_fallback=False)
        if register is None:
            for value in (*operands_of(op), *op.results):
                self.class_of(value.type)
            if isinstance(op, ext.IntrinsicOp):
                what = f"{op.intrinsic} of {op.result.type}"
                raise Error(f"{self.target} has no instruction for {what}; run ext-expand first")
            raise Error(f"this {op.name} is not supported by the {self.target} back end")
        return register

    # Branches.

    @abstractmethod
    def branch(self, /, condition: Condition, then: Destination, otherwise: Destination) -> None:
        """Compare, and `terminate` the block."""

    @abstractmethod
    def jump_table(
        self, /, index: SSAValue, entries: mach.Numbers, blocks: Sequence[Block]
    ) -> None:
        """End the block with a jump to `blocks[entries[index]]`. The index is in range."""

    @property
    def has_address_tables(self) -> bool:
        """Whether a jump in a loop may go through a table whose address is kept in a register."""
        return isinstance(self.function, llvm.FuncOp)

    def new_table(self) -> Symbol:
        self._table_count += 1
        return Symbol(f"table{self._table_count}", modifier=mach.OWN_TABLE)

    @abstractmethod
    def table_address(self, /, table: Symbol) -> SSAValue:
        """A register with the address of one of the function's tables, made with `shared`."""

    def jump_through(
        self, /, entry: Address, table: Symbol, entries: mach.Numbers, blocks: Sequence[Block]
    ) -> None:
        """End the block with a jump to the address in `entry`, which lies in `table`."""
        self.add(mach.JUMP_THROUGH, self.load(i64, entry), table, entries, successors=blocks)

    def condition(self, value: SSAValue) -> Condition:
        """The cheapest test of an `i1`."""
        return condition_of(self, value)

    def terminate(
        self, kind: type[Instr], *fields: Field, to: Sequence[Destination], **options: Any
    ) -> Instr:
        successors: list[Block] = []
        arguments: list[Sequence[SSAValue]] = []
        weights: list[int] = []
        for each in to:
            successors.append(each.block)
            arguments.append(each.arguments)
            if each.weight is not None:
                weights.append(each.weight)
        instruction = self.add(kind, *fields, successors=successors, arguments=arguments, **options)
        if len(weights) == len(to) > 1:
            instruction.weights = weights
        return instruction

    def jump(self, to: Destination) -> None:
        self.listing.add(mach.JUMP(successors=(to.block,), arguments=(to.arguments,)))

    def destination(self, block: Block, arguments: Sequence[SSAValue] = ()) -> Destination:
        """An edge to a source block."""
        return Destination(self.blocks[block], [*map(self.fresh, arguments)])

    # Memory.

    @abstractmethod
    def pointer(self, /, address: Address) -> SSAValue:
        """A register with this address."""

    @abstractmethod
    def far_symbol(self, /, name: str) -> SSAValue:
        """A register with the address of a symbol that may lie in a shared library."""

    def static_thread_local(self, /, name: str) -> SSAValue:
        """The address of a variable whose distance is fixed, made with `shared`."""
        raise Error(f"thread-local data is not supported by the {self.target} back end")

    @abstractmethod
    def load(
        self, /, kind: Attribute, address: Address, signed: bool = False, **options: Any
    ) -> SSAValue:
        """`signed` is how users would like a narrow integer extended; `options` go to `emit`."""

    @abstractmethod
    def store(
        self, /, kind: Attribute, value: SSAValue | int, address: Address, **options: Any
    ) -> None:
        """`value` is a source value, a register, or an integer of at most 32 bits."""

    @abstractmethod
    def lower_stack(self, size: SSAValue) -> None:
        """Subtract a register, rounded up to the stack's alignment, from the stack pointer."""

    @abstractmethod
    def aligned(self, register: SSAValue, alignment: int) -> SSAValue:
        """A register with its low bits cleared."""

    def address(self, pointer: SSAValue, own: Operation | None = None) -> Address:
        """A source pointer, with the arithmetic that is best done at the access."""
        return self._addresses.find(pointer, own)

    def base_of(self, pointer: SSAValue) -> SSAValue | Slot | Symbol:
        op = pointer.op if type(pointer) is OpResult else None
        if type(op) is llvm.AddressOfOp:
            name = cast(SymbolRefAttr, op.properties["global_name"]).root_reference.data
            return Symbol(name) if self.is_near(name) else self.far_symbol(name)
        if type(op) is llvm.AllocaOp and op in self.frame.variables:
            return self.frame.variables[op]
        return self.reg(pointer)

    def stack_secret(self) -> SSAValue:
        """A new load of the word that the C library has chosen for stack protectors."""
        return self.load(i64, Address(self.far_symbol("__stack_chk_guard")), flags=[mach.VOLATILE])

    def is_near(self, name: str) -> bool:
        return name in self.unit.near

    def low_symbol(self, value: SSAValue) -> Symbol | None:
        """The symbol whose address `value` is, if that fits an immediate."""
        return None

    def displaced(self, register: SSAValue, by: int) -> SSAValue:
        """A 64-bit register plus a constant."""
        return self.pointer(Address(register, by))

    # Calls.

    @abstractmethod
    def save_variadic_registers(self) -> None:
        """At the entry, store the argument registers that `parameters` left unused."""

    def register_for(self, kind: Attribute, place: str) -> str:
        """The name of as much of an argument's or a result's register as this type needs."""
        return place

    def variadic_registers(self, assignment: Assignment) -> list[str]:
        """Just before a variadic call, set any registers that describe its arguments."""
        return []

    def received(self, register: SSAValue, kind: Attribute, passing: Passing) -> SSAValue:
        """A narrow integer as code from another compiler has passed it."""
        return self.narrow(register, kind)

    def send_long_double(self, /, address: Address) -> Sequence[str]:
        """Put a result where the caller expects it, and give the registers that this takes."""
        name = self.convention.float_results[0]
        self.add(mach.COPY, Reg(name), self.load(BYTES_16, address))
        return [name]

    def receive_long_double(self, /, address: Address) -> None:
        """Right after a call, store its result."""
        arrival = Reg(self.convention.float_results[0])
        self.store(BYTES_16, self.emit(mach.COPY, self.class_of(BYTES_16), arrival), address)


@cache
def rules_of(selector: type) -> RuleList:
    """Those of a selector class, and then those of its bases."""
    lists = [vars(base).get("rules", ()) for base in selector.__mro__]
    return RuleList(dict.fromkeys(rule for rules in lists for rule in rules))


@cache
def vector_rules_of(selector: type) -> RuleList:
    lists = [vars(base).get("vector_rules", ()) for base in selector.__mro__]
    return LaneRuleList(dict.fromkeys(rule for rules in lists for rule in rules))


def _select_on_lanes(by_form: Select, selector: Selector, op: Operation) -> SSAValue | None:
    by_rule = vector_rules_of(type(selector)).select(selector, op, has_fallback=True)
    return by_rule or by_form(selector, op)


@cache
def _handlers_of(selector: type[Selector]) -> Callable[[type[Operation]], Handler | None]:
    return cache(partial(_handler, selector))


def _handler(selector: type[Selector], op_class: type[Operation]) -> Handler | None:
    rules = [each for each in rules_of(selector).rules if each.accepts(op_class)]
    if op_class.dialect_name() not in ("llvm", "ext"):
        rules = []  # Another dialect's `add` has not been through the preparation.
    for base in selector.__mro__:
        for name, method in _marked_in(base).items():
            if (when := _time_of(method, op_class)) is not None:
                ahead = [each for each in rules if each not in rules_of(base).rules]
                return _after_rules(ahead, Handler(getattr(selector, name), when))
        for module in vars(base).get("selections", ()):
            for function in _marked_in(module).values():
                when = _time_of(function, op_class)
                if when and function.__module__ == module.__name__:
                    return _after_rules(rules, Handler(function, when))
    return Handler(selector.by_rules, default_time(op_class)) if rules else None


@cache
def _marked_in(owner: type | ModuleType) -> dict[str, FunctionType]:
    """The functions of a class or a module that are marked to select some op."""
    members = vars(owner).items()
    return {name: code for name, code in members if isfunction(code) and "selects" in vars(code)}


def _time_of(code: FunctionType, op_class: type[Operation]) -> When | None:
    """When `code` selects such ops, if it is marked to."""
    return vars(code)["selects"].get(op_class)


def _after_rules(rules: Sequence[Rule], code: Handler) -> Handler:
    ahead = RuleList(rules)

    def select(selector: Selector, op: Operation) -> SSAValue | None:
        return ahead.select(selector, op, has_fallback=True) or code.select(selector, op)

    return Handler(select, code.when) if rules else code
