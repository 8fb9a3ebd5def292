"""A machine function and its frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import cast

from xdsl.dialects.builtin import LocationAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, Block, Data, Operation, Region
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, IsTerminator, SymbolOpInterface
from xdsl.utils.exceptions import VerifyException

from ...diagnostics.ir import error_at
from ...ir.walking import ops_of, walk_while_editing
from .common import GENERIC
from .form import Form
from .instruction import Instr
from .mir import spelling_of

LINKAGE = "mach.linkage"
"""The attribute of a function that is not `external`: `internal` or `weak`."""

TLS_LOOKUP = "tls_lookup"
"""The modifier of a callee that is a thread-local variable: the call gives its address."""


class SlotKind(Enum):
    LOCAL = "local"
    BUFFER = "buffer"
    """A local that may overflow. It lies above the other locals and the spill slots."""
    GUARD = "guard"
    """The stack protector's word, between the buffers and the saved registers."""
    SPILL = "spill"
    INCOMING = "incoming"
    """An argument in the caller's frame; `offset` counts from the stack pointer at the call."""
    OUTGOING = "outgoing"
    """An argument for a callee; `offset` counts from the stack pointer at the call."""

    __hash__ = object.__hash__  # pyright: ignore[reportAssignmentType] (Enum's runs Python code)


@dataclass(frozen=True, slots=True)
class FrameSlot:
    size: int
    alignment: int
    kind: SlotKind = SlotKind.LOCAL
    offset: int | None = None


@irdl_attr_definition
class Frame(Data[tuple[FrameSlot, ...]]):
    """The slots of a frame, each as `local 8 align 4` and, once it has an offset, `at 16`."""

    name = "mach.frame"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[FrameSlot, ...]:
        def parse_slot() -> FrameSlot:
            kind = SlotKind(parser.parse_keyword_in({kind.value for kind in SlotKind}))
            size = parser.parse_integer(allow_negative=False)
            parser.parse_keyword("align")
            alignment = parser.parse_integer(allow_negative=False)
            offset = parser.parse_integer() if parser.parse_optional_keyword("at") else None
            return FrameSlot(size, alignment, kind, offset)

        return tuple(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, parse_slot))

    def print_parameter(self, printer: Printer) -> None:
        def print_slot(slot: FrameSlot) -> None:
            printer.print_string(f"{slot.kind.value} {slot.size} align {slot.alignment}")
            if slot.offset is not None:
                printer.print_string(f" at {slot.offset}")

        with printer.in_angle_brackets():
            printer.print_list(self.data, print_slot)


@irdl_op_definition
class FuncOp(IRDLOperation):
    """A function of machine instructions for one `target`: `mach.func @f for riscv64 { ... }`.

    Arguments arrive in physical registers and frame slots. Blocks stand in layout order.
    """

    name = "mach.func"

    sym_name = prop_def(StringAttr)
    target = prop_def(StringAttr)
    frame = opt_prop_def(Frame)
    body = region_def()

    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface())

    def __init__(
        self,
        name: str,
        target: str,
        body: Region,
        slots: Iterable[FrameSlot] = (),
        attributes: Mapping[str, Attribute] | None = None,
        location: LocationAttr | None = None,
    ) -> None:
        properties = {"sym_name": StringAttr(name), "target": StringAttr(target)}
        # That of `IRDLOperation` takes ten times as long, to check what is plain here.
        Operation.__init__(self, properties=properties, attributes=attributes or {}, regions=[body])
        self.slots = slots
        if location is not None:
            self.location = location

    @property
    def target_name(self) -> str:
        return cast(StringAttr, self.properties["target"]).data

    @property
    def slots(self) -> tuple[FrameSlot, ...]:
        """What `Slot(index)` refers to. Setting it copies the list, so add slots in bulk."""
        frame = self.properties.get("frame")
        return () if frame is None else cast(Frame, frame).data

    @slots.setter
    def slots(self, slots: Iterable[FrameSlot]) -> None:
        slots = tuple(slots)
        self.frame = Frame(slots) if slots else None

    def instructions(self) -> Iterator[Instr]:
        """Every instruction in layout order. The current one may be erased or replaced."""
        return walk_while_editing(self.body, Instr)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_symbol_name(self.sym_name)
        printer.print_string(" for ")
        printer.print_identifier_or_string_literal(self.target)
        if self.frame is not None:
            printer.print_string(" frame")
            self.frame.print_parameter(printer)
        printer.print_op_attributes(self.attributes, print_keyword=True)
        printer.print_string(" ")
        entry = self.body.first_block
        if entry is None or entry.first_use is None:
            printer.print_region(self.body)
            return
        with printer.in_braces():  # xDSL leaves out the entry's name even where a branch needs it.
            for block in self.body.blocks:
                printer.print_block(block)
            printer.print_string("\n")

    @classmethod
    def parse(cls, parser: Parser) -> FuncOp:
        name = parser.parse_symbol_name().data
        parser.parse_keyword("for")
        target = parser.parse_identifier_or_str_literal()
        slots = Frame.parse_parameter(parser) if parser.parse_optional_keyword("frame") else ()
        attributes = parser.parse_optional_attr_dict_with_keyword()
        function = cls(name, target, parser.parse_region(), slots, attributes and attributes.data)
        function._specialize_generic_ops()
        return function

    def _specialize_generic_ops(self) -> None:
        """Text may have a `mach.generic` for an opcode that has a class, which patterns go by."""
        for op in self.instructions():
            name, form = op.properties.get("opcode"), op.properties.get("form")
            if type(op) is GENERIC and type(name) is StringAttr and type(form) is Form:
                op.__class__ = spelling_of(self.target.data).described_class(name.data, form)
                if type(op) is not GENERIC:
                    del op.properties["opcode"]

    def verify(self, verify_nested_ops: bool = True) -> None:
        """As xDSL's, but in time linear in the number of blocks."""
        for key in ("sym_name", "target"):
            if not isinstance(self.properties.get(key), StringAttr):
                raise error_at(self, f"mach.func needs a string property `{key}`")
        if len(self.regions) != 1 or not isinstance(self.properties.get("frame"), Frame | None):
            raise error_at(self, "mach.func needs one region, and a `#mach.frame` if any")
        if verify_nested_ops:
            for block in self.body.blocks:
                self._verify_block(block)

    def _verify_block(self, block: Block) -> None:
        last = block.last_op
        if last is None or not last.has_trait(IsTerminator):
            raise error_at(last or self, "a block must end with a terminator")
        if any(successor.parent is not self.body for successor in last.successors):
            raise error_at(last, "a successor lies outside the function")
        op: Operation | None = block.first_op
        while op is not None:
            try:
                op.verify_()
                for region in op.regions:
                    region.verify()
            except VerifyException as error:
                raise error_at(op, str(error)) from None
            if op is not last and isinstance(op, Instr) and op.opcode.is_terminator:
                raise error_at(op, f"{op.name} must be the last op of its block")
            op = op.next_op


def first_terminator(block: Block) -> Instr:
    """Code for the end of a block goes before this. In MIR, branches may precede `mach.leave`."""
    first = op = block.last_op
    while isinstance(op := op and op.prev_op, Instr):
        if op.description is not None and op.description.is_terminator:
            first = op
        elif not (op.mir_name or "").startswith("DBG_"):
            break
    assert isinstance(first, Instr)
    return first


def functions(module: ModuleOp, target: str | None = None) -> list[FuncOp]:
    """The machine functions of a module, or those for one target."""
    found: list[FuncOp] = []
    pending = [module]
    while pending:
        for op in ops_of(pending.pop().body.block):
            if type(op) is FuncOp:
                if target is None or target == op.target_name:
                    found.append(op)
            elif op.regions and isinstance(op, ModuleOp):
                pending.append(op)
    return found
