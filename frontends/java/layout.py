"""Where fields lie in objects and methods in dispatch tables.

A class's layout follows from its own class file and its superclasses' alone, so loading another
class changes nothing that code has been compiled against.
"""

from collections.abc import Container
from dataclasses import dataclass
from itertools import takewhile

from ...runtime.java import abi
from .classes import ClassFile, Field, Method
from .errors import LinkageError
from .hierarchy import Hierarchy
from .inheritance import overrides

Target = Method | LinkageError
"""What a call runs, or else throws."""


@dataclass(frozen=True)
class Dispatch:
    """A call goes through the address at `offset` in the receiver's class."""

    offset: int
    selector: int | None = None
    """For an interface's method, what the caller puts in `abi.SELECTOR_REGISTER`."""


@dataclass(frozen=True)
class _Fields:
    offsets: dict[Field, int]
    """Inherited ones too."""
    end: int


@dataclass(frozen=True)
class _Vtable:
    indices: dict[Method, int]
    """Of the class's own methods."""
    introducers: list[Method]
    targets: list[Method | None]
    """None stands for an abstract method."""
    by_key: dict[tuple[str, str], tuple[int, ...]]


class Layout:
    """Threads may share one: at worst two compute the same answer."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy
        self._fields: dict[ClassFile, _Fields] = {}
        self._vtables: dict[ClassFile, _Vtable] = {}
        self._needs_initialization: dict[ClassFile, bool] = {}

    def field_offset(self, field: Field) -> int:
        return self._fields_of(field.owner).offsets[field]

    def instance_size(self, cls: ClassFile) -> int:
        end = self._fields_of(cls).end
        return end + -end % abi.OBJECT_ALIGNMENT

    def instance_fields(self, cls: ClassFile) -> dict[Field, int]:
        """Every field of an instance, with its offset."""
        return self._fields_of(cls).offsets

    def dispatch(self, method: Method) -> Dispatch:
        """How to call a resolved method that is neither static, private nor a constructor."""
        if method.owner.is_interface:
            selector = abi.selector(method.name, method.descriptor)
            return Dispatch(abi.interface_offset(selector), selector)
        return Dispatch(abi.CLASS_VTABLE + 8 * self._vtable_of(method.owner).indices[method])

    def vtable(self, cls: ClassFile) -> list[Target]:
        """What each slot runs on an instance."""
        table = self._vtable_of(cls)
        slots = zip(table.targets, table.introducers, strict=True)
        return [target or self._select(cls, method) for target, method in slots]

    def interface_targets(self, cls: ClassFile) -> dict[int, Target]:
        """What each selector runs on an instance."""
        declared = {
            key: method
            for interface in self.hierarchy.interfaces(cls)
            for key, method in interface.methods.items()
            if not (method.is_static or method.is_private)
        }
        return {abi.selector(*key): self._select(cls, method) for key, method in declared.items()}

    def check_offset(self, name: str) -> int:
        """Where a subclass's descriptor may hold this class, array or interface."""
        if name[0] != "[" and not (cls := self.hierarchy.load(name)).is_interface:
            depth = len(self.hierarchy.superclasses(cls)) - 1
            if depth < abi.DISPLAY_DEPTH:
                return abi.CLASS_DISPLAY + 4 * depth
        return abi.CLASS_CACHE

    def needs_initialization(self, cls: ClassFile) -> bool:
        """Whether initialising the class runs any code. If not, it starts out initialised."""
        needs = self._needs_initialization
        if cls not in needs:
            for each in self.hierarchy.top_down(cls, needs.__contains__):
                first = self.hierarchy.initialised_first(each)
                needs[each] = bool(each.initialiser) or any(needs[above] for above in first)
        return needs[cls]

    def _select(self, cls: ClassFile, method: Method) -> Target:
        try:
            return self.hierarchy.select(cls, method)
        except LinkageError as error:
            return error

    def _not_laid_out(self, cls: ClassFile, done: Container[ClassFile]) -> list[ClassFile]:
        """A class and its superclasses, from the top."""
        superclasses = self.hierarchy.superclasses(cls)
        return [*takewhile(lambda each: each not in done, superclasses)][::-1]

    def _fields_of(self, cls: ClassFile) -> _Fields:
        if cls not in self._fields:
            for each in self._not_laid_out(cls, self._fields):
                self._fields[each] = self._place_fields(each)
        return self._fields[cls]

    def _place_fields(self, cls: ClassFile) -> _Fields:
        above = self.hierarchy.superclasses(cls)[1:2]
        inherited = self._fields[above[0]] if above else _Fields({}, abi.OBJECT_FIELDS)
        offsets, end = dict(inherited.offsets), inherited.end
        own = [field for field in cls.fields.values() if not field.is_static]
        own.sort(key=lambda field: -abi.size_of(field.descriptor))
        while own:
            # The largest that needs no padding, so small fields fill the superclass's tail.
            field = next((f for f in own if end % abi.size_of(f.descriptor) == 0), own[-1])
            own.remove(field)
            size = abi.size_of(field.descriptor)
            offsets[field] = end + -end % size
            end = offsets[field] + size
        return _Fields(offsets, end)

    def _vtable_of(self, cls: ClassFile) -> _Vtable:
        if cls not in self._vtables:
            for each in self._not_laid_out(cls, self._vtables):
                self._vtables[each] = self._place_methods(each)
        return self._vtables[cls]

    def _place_methods(self, cls: ClassFile) -> _Vtable:
        above = self.hierarchy.superclasses(cls)[1:2]
        parent = self._vtables[above[0]] if above else _Vtable({}, [], [], {})
        table = _Vtable({}, [*parent.introducers], [*parent.targets], dict(parent.by_key))
        for key, method in cls.methods.items():
            if method.is_static or method.is_private or method.name == "<init>":
                continue
            # Methods of different packages may share a name without overriding each other.
            namesakes = table.by_key.get(key, ())
            for index in namesakes:
                target = self._select(cls, table.introducers[index])
                table.targets[index] = target if isinstance(target, Method) else None
                if overrides(method, table.introducers[index]):
                    table.indices[method] = index
            if method not in table.indices:
                table.indices[method] = len(table.targets)
                table.by_key[key] = (*namesakes, len(table.targets))
                table.introducers.append(method)
                table.targets.append(None if method.is_abstract else method)
        return table
