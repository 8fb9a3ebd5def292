"""The memory of one concrete run. A byte is None where a right pass could change it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator

from ..nodes import Object, Storage
from ..program import Access, Pair
from .world import MAPPABLE, OBJECTS, PAGE, REGION, World

_UNSIZED = range(-REGION // 4, REGION // 4)


class Unsure(Exception):
    """Why the run cannot go on."""


class Fault(Exception):
    """An access of an address that need not be mapped."""

    def __init__(self, address: int) -> None:
        self.address = address


def extent_of(target: Object) -> range:
    """The offsets that may be accessed."""
    if target.size is not None:
        return range(target.size)
    return range(PAGE) if target.storage in (Storage.GLOBAL, Storage.CONSTANT) else _UNSIZED


class Memory:
    def __init__(self, pair: Pair, world: World, is_first: bool) -> None:
        """A run of the first version ends if it breaks what is claimed of an access."""
        self._pair = pair
        self._world = world
        self._layout = world.layout
        self._is_first = is_first
        self._bytes: dict[int, int | None] = {}
        self._claims: dict[int, dict[Hashable, bool]] = {}
        """By address, the tags of its accesses since the last call, and whether they stored."""
        self._invariant: set[int] = set()
        self._exclusive: set[int] = set()
        self._common: set[int] = set()
        """The bytes that an access has claimed for its like, and those that others have touched."""
        self._pointers: dict[int, Object] = {}
        """Where the addresses of local objects are stored."""
        self.escaped: set[Object] = set()
        self._regions: set[int] | None = None
        """Those that the current event is confined to."""
        self.changed: set[int] = set()
        self.version = 0
        """It grows whenever a byte changes."""
        self.pages: set[int] = set()
        self.mapped: set[int] | None = None
        """If given, any other page of the heap faults."""
        self.read: dict[tuple[int, int], int] = {}
        """By address and size, the loads of what came from outside."""

    def _check(self, address: int, size: int, access: Access, is_store: bool) -> None:
        target, page = self._layout.object_near(address), address // PAGE
        if target is not None:
            offset, extent = address - self._layout.address(target), extent_of(target)
            if offset not in extent or offset + size - 1 not in extent:
                if self._is_first or access.is_safe or abs(offset) < REGION // 4:
                    raise Unsure("an access is outside its object")
                raise Fault(address)
            if is_store and target.storage is Storage.CONSTANT:
                raise Unsure("a constant is overwritten")
        elif address not in MAPPABLE or address in OBJECTS:
            raise Unsure("an access faults") if self._is_first or access.is_safe else Fault(address)
        elif self.mapped is not None and page not in self.mapped and not access.is_safe:
            raise Fault(address)
        if self._is_first:
            self.pages.update((page, (address + size - 1) // PAGE))
            if address % access.alignment:
                raise Unsure("an access is misaligned")
            self._note_claims(range(address, address + size), access, is_store)

    def _note_claims(self, addresses: range, access: Access, is_store: bool) -> None:
        if access.is_invariant:
            if any(each in self._bytes for each in addresses):
                raise Unsure("invariant memory changes")
            self._invariant.update(addresses)
        elif is_store and not self._invariant.isdisjoint(addresses):
            raise Unsure("invariant memory changes")
        self._note_use(addresses, access.is_exclusive)
        if (tag := access.tag) is not None:
            for address in addresses:
                claims = self._claims.setdefault(address, {})
                if claims.get(tag) in (True, is_store):
                    continue
                for other, has_stored in claims.items():
                    if (is_store or has_stored) and self._pair.are_apart(tag, other, True):
                        raise Unsure("two accesses meet that are said to be apart")
                claims[tag] = is_store

    def _note_use(self, addresses: Collection[int], is_exclusive: bool) -> None:
        (self._exclusive if is_exclusive else self._common).update(addresses)
        if not (self._common if is_exclusive else self._exclusive).isdisjoint(addresses):
            raise Unsure("memory behind `restrict` is reached in another way")

    def byte(self, address: int) -> int | None:
        if address in self._bytes:
            return self._bytes[address]
        if (target := self._layout.object_near(address)) is not None:
            offset = address - self._layout.address(target)
            if target.storage is Storage.CONSTANT or target.contents is not None:
                contents = target.contents and target.contents()
                return contents[offset] if contents and 0 <= offset < len(contents) else None
            is_local = target.storage is Storage.LOCAL
            if is_local or (target.storage is Storage.STACK and offset < 0):
                is_set = is_local and target in self.escaped  # A callee may have done that.
                if not self._pair.has_same_frame or (self._is_first and not is_set):
                    return None
        return self._world.byte(address)

    def load(self, address: int, size: int, access: Access) -> int | None:
        beside = self._beside_an_object(address, size)
        if not beside:
            self._check(address, size, access, is_store=False)
        addresses = range(address, address + size)
        found = [
            self._world.junk & 255 if each in beside else self.byte(each) for each in addresses
        ]
        if None in found:
            return None
        number = int.from_bytes(found, "little")  # pyright: ignore[reportArgumentType]
        if address not in self._bytes:
            self.read.setdefault((address, size), number)
        return number

    def _beside_an_object(self, address: int, size: int) -> list[int]:
        """The bytes that the second version touches just outside one, where padding may lie."""
        target = self._layout.object_near(address)
        if self._is_first or target is None or not target.size:
            return []
        start = address - self._layout.address(target)
        outside = [address + n for n in range(size) if not 0 <= start + n < target.size]
        return outside if abs(start) < target.size + PAGE else []

    def store(self, address: int, size: int, number: int | None, access: Access) -> None:
        beside = self._beside_an_object(address, size)
        if not beside:
            self._check(address, size, access, is_store=True)
        for offset in (n for n in range(size) if address + n not in beside):
            self._set(address + offset, None if number is None else number >> 8 * offset & 255)
        if number is not None and (target := self._layout.object_near(number)) is not None:
            self._pointers[address] = target

    def _set(self, address: int, byte: int | None) -> None:
        self.version += byte is None or self._bytes.get(address) != byte
        self._bytes[address] = byte
        self._pointers.pop(address, None)
        self.changed.add(address)

    def forget(self, address: int) -> None:
        """An unknown write, which is only understood of a local object."""
        target = self._layout.object_near(address)
        if target is None or target.storage is not Storage.LOCAL:
            raise Unsure("an unknown instruction writes memory")
        for each in [a for a in self._bytes if self._layout.object_near(a) is target]:
            del self._bytes[each]
        self.escaped.discard(target)

    def copy(self, destination: int, source: int, size: int) -> None:
        if size:
            for address in (source, source + size - 1):
                self._check(address, 1, Access(), is_store=False)
            self.fill(destination, [self.byte(source + offset) for offset in range(size)])

    def fill(self, destination: int, contents: list[int | None]) -> None:
        for address in (destination, destination + len(contents) - 1) if contents else ():
            self._check(address, 1, Access(), is_store=True)
        for offset, byte in enumerate(contents):
            self._set(destination + offset, byte)

    def expose(self, arguments: list[int]) -> None:
        """A callee can reach the objects that these lead to."""
        reached = {*map(self._layout.object_near, arguments)}
        while True:
            self.escaped.update(each for each in reached if each is not None)
            stored = {t for address, t in self._pointers.items() if self._is_exposed(address)}
            if not (reached := stored - self.escaped):
                return

    def _is_exposed(self, address: int) -> bool:
        target = self._layout.object_near(address)
        if self._regions is not None and address // REGION in self._regions:
            return target is None or target.storage is not Storage.CONSTANT
        return target is None or target.storage is Storage.GLOBAL or target in self.escaped

    def confine(self, arguments: list[int | None] | None) -> None:
        """Let the next event touch only what these point into. None lets it touch anything."""
        if arguments is None:
            self._regions = None
        else:
            self._regions = {each // REGION for each in arguments if each is not None}

    def is_in_reach(self, address: int) -> bool:
        return self._regions is None or address // REGION in self._regions

    def run_callee(self, event: int) -> None:
        self._claims.clear()
        self._note_use(self._world.writes.get(event, {}).keys(), is_exclusive=False)
        for address, byte in self._world.writes.get(event, {}).items():
            if not self.is_in_reach(address):
                continue
            target = self._layout.object_near(address)
            is_movable = target is not None and target.storage is not Storage.GLOBAL
            if is_movable and not self._pair.has_same_frame:
                raise Unsure("a callee writes to a frame that has changed")
            if address in self._invariant or not self._is_exposed(address):
                raise Unsure("a callee writes what it cannot")
            self._bytes[address] = byte

    def visible(self, addresses: set[int], keeps_frame: bool) -> Iterator[int]:
        """Those that the outside can read."""
        for address in sorted(addresses):
            target = self._layout.object_near(address)
            if target is None or target.storage is Storage.GLOBAL:
                yield address
            elif keeps_frame and self._is_in_slot(target, address) and self._is_exposed(address):
                if self._pair.has_same_frame and address in self._bytes:
                    yield address

    def _is_in_slot(self, target: Object, address: int) -> bool:
        if target.storage is Storage.STACK and not self._pair.has_prologue:
            return address < self._layout.address(target)
        return target.storage is Storage.LOCAL

    def holds_frame_address(self, address: int) -> bool:
        targets = (self._pointers.get(address - offset) for offset in range(8))
        return any(each and each.storage in (Storage.LOCAL, Storage.STACK) for each in targets)
