"""What JET's templates share: calls with their sites, checks, and code that is out of line."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ...frontends.java.classes import ClassFile
from ...frontends.java.errors import LinkageError
from ...frontends.java.flow import BasicBlock, Flow
from ...runtime.java import abi, tables
from ..compiled import Counters
from ..pieces import COUNTERS, HERE, Address, Piece, piece_of
from ..symbols import SymbolicLinker
from .assembler import R15, RDI, RSI, Alu, Assembler, Condition, Memory, Op, Unary
from .frame import Frame, Value
from .pinning import pins_by_block

Catches = tuple[tuple[int, Hashable], ...]
"""Each class that is caught, or 0 for any, with the label of its landing pad."""
FILLED = "filled"
"""With a block, the label of its code after that which fills the pins."""
_RING = abi.Entry("ld_hot", "I", throws=False)


@dataclass(frozen=True, slots=True)
class Position:
    """Where in the bytecode a call is made."""

    offset: int
    catches: Catches


def thread(offset: int) -> Memory:
    return Memory(R15, offset)


def counter_at(offset: int) -> Address:
    return Address.of(COUNTERS, offset)


def code_at(offset: int) -> Address:
    return Address.of(HERE, offset)


class Emitter:
    def __init__(self, flow: Flow, linker: SymbolicLinker, counters: Counters | None) -> None:
        self.method = flow.method
        self.flow = flow
        self.linker = linker
        self.layout = linker.layout
        self.hierarchy = linker.hierarchy
        self.interface_checks = linker.hierarchy.interface_checks(flow.method)
        self.counters = counters
        self.asm = Assembler()
        self.frame = Frame(flow, self.asm)
        self.pins = pins_by_block(flow)
        self.block = flow.blocks[0]
        self.next_block: BasicBlock | None = None
        self.offset = 0
        self.catches: Catches = ()
        self._sites: list[tuple[int, Position]] = []
        self._deferred: dict[Hashable, tuple[Position, Callable[[], None]]] = {}

    def site(self) -> None:
        """Record the call that has just been emitted."""
        self._sites.append((self.asm.here, Position(self.offset, self.catches)))

    def before_call(self) -> None:
        self.frame.spill_registers()
        self.frame.write_stack_mask(self.frame.stack_mask())

    def call_runtime(self, entry: abi.Entry) -> None:
        self.asm.call(self.linker.routine(entry.symbol))
        if entry.safepoint:
            self.site()
        if entry.returns and (entry.safepoint or not entry.preserves):
            self.frame.fill(self.frame.pins)

    def throw(self, entry: abi.Entry) -> None:
        """Call a routine that does not return, which leaves the operand stack dead."""
        self.frame.write_stack_mask(0)
        self.call_runtime(entry)

    def throw_linkage(self, error: LinkageError) -> None:
        self.asm.immediate(RDI, abi.Linkage[error.kind])
        self.asm.immediate(RSI, self.linker.literal(error.message))
        self.throw(abi.THROW_LINKAGE)

    def throw_if(self, condition: Condition, entry: abi.Entry, *loads: Callable[[], None]) -> None:
        """`loads` set up the arguments. Checks without any share their code within a line."""
        line = self.flow.code.line_at(self.offset)
        label = object() if loads else (entry.symbol, line, self.catches)

        def emit() -> None:
            for load in loads:
                load()
            self.throw(entry)

        self.asm.jump(label, condition)
        self._deferred.setdefault(label, (Position(self.offset, self.catches), emit))

    def detour(self, condition: Condition, call: Callable[[], None]) -> Callable[[], None]:
        """If the condition holds, run `call` out of line, with the stack mask as it is now.

        No value on the stack may be in a register. The result marks the place to come back to.
        """
        label, back, mask = object(), object(), self.frame.stack_mask()
        pins = self.frame.pins

        def emit() -> None:
            self.frame.pins = pins
            self.frame.write_stack_mask(mask)
            call()
            self.asm.jump(back)

        self.asm.jump(label, condition)
        self._deferred[label] = (Position(self.offset, self.catches), emit)
        return lambda: self.asm.bind(back)

    def label_of(self, target: BasicBlock) -> Hashable:
        """For a jump from the current block. Within a loop, its pins need no filling."""
        is_inside = self.frame.pins and self.pins.get(target) is self.frame.pins
        return (FILLED, target) if is_inside else target

    def count(self, counter: int) -> None:
        self.asm.unary(Unary.INC, Memory(None, counter_at(counter)), wide=True)

    def count_down(self, alarm: Address) -> None:
        def ring() -> None:
            self.asm.immediate(RDI, alarm)
            self.call_runtime(_RING)

        self.asm.alu_immediate(Alu.SUB, Memory(None, alarm), 1, wide=True)
        self.detour(Condition.LE, ring)()

    def check_null(self, value: Value) -> int:
        """The register of a reference that has passed the check."""
        needs_check, register = self.frame.needs_null_check(value), self.frame.readable(value)
        if needs_check:
            self.asm.op(Op.TEST, register, register, wide=True)
            self.throw_if(Condition.E, abi.THROW_NULL)
        return register

    def initialize(self, cls: ClassFile) -> None:
        # A static method runs only once this thread may use its class.
        if (cls is self.method.owner and self.method.is_static) or self.linker.is_initialised(cls):
            return
        address = self.linker.class_address(cls.name)

        def call() -> None:
            self.asm.immediate(RDI, address)
            self.call_runtime(abi.INITIALIZE)

        self.frame.spill_registers()
        self.asm.alu_immediate(Alu.CMP, Memory(None, address + abi.CLASS_STATE), abi.INITIALIZED)
        self.detour(Condition.NE, call)()

    def emit_deferred(self) -> None:
        for label, (position, emit) in self._deferred.items():
            self.offset, self.catches = position.offset, position.catches
            self.asm.bind(label)
            emit()

    def piece(self, table: tables.CodeTable | None = None) -> Piece:
        """The finished code, with its own table unless it is given one."""
        code = self.asm.finish()
        return piece_of(tables.encode(table or self._table()), code, self.asm.holes)

    def _table(self) -> tables.CodeTable:
        owner, code, labels = self.method.owner, self.flow.code, self.asm.labels
        names = (owner.name, self.method.name, owner.source_file or "")
        sites = [
            tables.Site(
                code_at(returned),
                (tables.Frame(*names, code.line_at(position.offset), position.offset),),
                tuple(tables.Handler(cls, code_at(labels[pad])) for cls, pad in position.catches),
            )
            for returned, position in self._sites
        ]
        frame = self.frame
        return tables.CodeTable(code_at(0), code_at(self.asm.here), frame.size, sites, frame.masks)
