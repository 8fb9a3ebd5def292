"""The stack slots of a function that is being selected."""

from xdsl.ir import Operation

from ...dialects.mach import FrameSlot, Slot, SlotKind
from ...dialects.mach.calling import STACK_ALIGNMENT, WORD
from .addresses import Address


class Frame:
    def __init__(self) -> None:
        self.slots: list[FrameSlot] = []
        self.variables: dict[Operation, Slot] = {}
        """Of each `alloca` that has a fixed place."""
        self.is_dynamic = False
        """Whether the function moves its stack pointer."""
        self.guard: Slot | None = None
        """The stack protector's word."""
        self._known: dict[FrameSlot, Slot] = {}

    def new_slot(self, slot: FrameSlot) -> Slot:
        self.slots.append(slot)
        return Slot(len(self.slots) - 1)

    def incoming(self, offset: int, size: int) -> Address:
        """Bytes in the caller's frame."""
        return Address(
            self.new_slot(FrameSlot(size, _alignment(offset), SlotKind.INCOMING, offset))
        )

    def outgoing(self, offset: int, size: int) -> Address:
        """Bytes among the arguments of a call."""
        return Address(self._only(FrameSlot(size, _alignment(offset), SlotKind.OUTGOING, offset)))

    def scratch(self) -> Address:
        """Sixteen bytes that hold nothing from one op to the next."""
        return Address(self._only(FrameSlot(2 * WORD, STACK_ALIGNMENT)))

    def dynamic_base(self) -> Slot:
        """The lowest address above the arguments of calls, in a frame that changes its size."""
        self.is_dynamic = True
        return self._only(FrameSlot(0, STACK_ALIGNMENT, SlotKind.OUTGOING))

    def _only(self, slot: FrameSlot) -> Slot:
        if slot not in self._known:
            self._known[slot] = self.new_slot(slot)
        return self._known[slot]


def _alignment(offset: int) -> int:
    """Of an address this far from the stack pointer."""
    return (offset | STACK_ALIGNMENT) & -(offset | STACK_ALIGNMENT)
