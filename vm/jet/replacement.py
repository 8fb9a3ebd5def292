"""On-stack replacement: the code between a JET frame and OPT's function for one of its loops.

The frame stays where it is, and keeps the locals that the loop does not change and the method's
lock. The way in calls the function, from a site that stack traces leave out. A way out is called
by it in turn: it stores its arguments in JET's frame, drops the frames above, and jumps to a block.
"""

from dataclasses import replace

from ...frontends.java.loop_region import LoopRegion, Transfer
from ...runtime.java import abi, tables
from ..compiled import ALARM_SIZE, Counters
from ..convention import arguments, stack_slots
from ..pieces import BASELINE, EXIT_ALARMS, LOOP_FUNCTION, WAYS_OUT, Address, Piece
from ..symbols import SymbolicLinker
from .assembler import RAX, RSP, Alu, Condition, Memory, Op
from .emitter import Emitter, code_at, thread
from .frame import MEMORY, REGISTER, Frame, Value

_RETURN_ADDRESS = 8


def _outgoing_room(region: LoopRegion) -> int:
    """What the way in adds to JET's frame, for the arguments that travel on the stack."""
    return 16 * -(-stack_slots(region.entry.kinds) // 2)


def _homes(frame: Frame, transfer: Transfer, below: int) -> list[Memory]:
    """Where the values are in a JET frame that starts so many bytes above `rsp`."""
    count = len(transfer.block.locals)
    homes = (frame.local(n) if n < count else frame.slot(n - count) for n in transfer.slots)
    return [Memory(RSP, home.displacement + below) for home in homes]


def _way_out(emitter: Emitter, transfer: Transfer, below: int, alarm: Address) -> None:
    asm, frame, block = emitter.asm, emitter.frame, transfer.block
    frame.start_block("")
    for home, argument in zip(
        _homes(frame, transfer, below), arguments(transfer.kinds), strict=True
    ):
        if argument.register is None:
            frame.store(home, Value(argument.kind, MEMORY, _RETURN_ADDRESS + 8 * argument.index))
        else:
            frame.store(home, Value(argument.kind, REGISTER, argument.register))
    asm.alu_immediate(Alu.ADD, RSP, below, wide=True)
    for slot, kind in zip(transfer.slots, transfer.kinds, strict=True):
        if slot < len(block.locals):
            frame.note_kind(slot, kind)
    frame.clear_references(block.live_locals)
    frame.start_block(block.stack, emitter.pins.get(block, ()))
    frame.fill(frame.pins)
    emitter.offset = block.offset
    emitter.count_down(alarm)
    assert emitter.counters is not None
    asm.jump_to(Address.of(BASELINE, emitter.counters.block_code[block.offset]))


def ways_out(
    region: LoopRegion, linker: SymbolicLinker, counters: Counters, frame_size: int
) -> tuple[Piece, dict[str, Address]]:
    """The code, and the address for each symbol by which a function with such a frame calls it."""
    emitter, addresses = Emitter(region.flow, linker, counters), dict[str, Address]()
    below = _RETURN_ADDRESS + frame_size + _RETURN_ADDRESS + _outgoing_room(region)
    for index, transfer in enumerate(region.exits.values()):
        name = region.exit_name(transfer)
        symbol = abi.method_symbol(name.owner, name.name, name.descriptor)
        addresses[symbol] = Address.of(WAYS_OUT, emitter.asm.here)
        _way_out(emitter, transfer, below, Address.of(EXIT_ALARMS, ALARM_SIZE * index))
    emitter.emit_deferred()
    return emitter.piece(), addresses


def way_in(
    region: LoopRegion, linker: SymbolicLinker, counters: Counters, frame_size: int
) -> Piece:
    """The code to which the loop's hook is to jump."""
    emitter = Emitter(region.flow, linker, counters)
    asm, frame, room = emitter.asm, emitter.frame, _outgoing_room(region)
    # An overflow in the function's prologue would pass the method's handlers by.
    asm.op(Op.LEA, RAX, Memory(RSP, -(room + _RETURN_ADDRESS + frame_size)), wide=True)
    asm.alu(Alu.CMP, RAX, thread(abi.THREAD_STACK_LIMIT), wide=True)
    asm.jump_to(Address.of(BASELINE, counters.hooks[region.header.offset].end), Condition.B)

    entry = region.entry
    asm.alu_immediate(Alu.SUB, RSP, room, wide=True)
    for home, argument in zip(_homes(frame, entry, room), arguments(entry.kinds), strict=True):
        value = Value(argument.kind, MEMORY, home.displacement)
        if argument.register is None:
            frame.store(Memory(RSP, 8 * argument.index), value)
        else:
            frame.load(argument.register, value)
    # What the loop overwrites must not keep its first object alive.
    frame.clear_references(region.header.live_locals & ~region.written_locals, room)
    asm.call(Address.of(LOOP_FUNCTION))
    returned, handlers = code_at(asm.here), ()
    if counters.unlocking_pad is not None:
        handlers = (tables.Handler(0, code_at(asm.here)),)
        asm.alu_immediate(Alu.ADD, RSP, room, wide=True)
        asm.jump_to(Address.of(BASELINE, counters.unlocking_pad))
    mask = frame.local_mask
    masks = (replace(mask, mask=mask.mask + room, first=mask.first + room),)
    site = tables.Site(returned, (), handlers)
    table = tables.CodeTable(code_at(0), code_at(asm.here), frame.size + room, [site], masks)
    return emitter.piece(table)
