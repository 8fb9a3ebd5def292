"""Whether a class's code can run while its initialiser is unfinished, or after it has failed.

Normally an instance proves that its class is initialised. It does not if the initialiser made the
instance and let it out, to another thread or to a place that outlives an exception. A lambda of
the class counts as an instance. A subclass that the initialiser initialises is out at once, since
anyone can name it.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress

from ...diagnostics import Error
from .bytecode import Instruction
from .classes import ClassFile, Method
from .descriptors import OBJECT
from .errors import LinkageError
from .flow import Flow
from .hierarchy import Hierarchy
from .opcodes import Family
from .uses import Use, uses_of

_KEEP_NOTHING = frozenset([OBJECT, "java/lang/Enum", "java/lang/Record", "java/lang/Math"])
"""Any other class of the library may pass on what it is given."""


def lets_itself_out(cls: ClassFile, hierarchy: Hierarchy, flow: Callable[[Method], Flow]) -> bool:
    """Errs towards yes, except that the library's own initialisers are trusted."""
    if cls.resolver:  # Its code cannot be read without running its loader.
        return True
    walk = _Walk(cls, hierarchy)
    try:
        while walk.pending and not (walk.makes and walk.publishes):
            method = walk.pending.pop()
            for block in flow(method).blocks:
                for instruction in block.instructions:
                    with suppress(LinkageError):  # It is thrown, and holds no instance.
                        walk.visit(method, instruction)
    except Error:
        return True
    return walk.makes and walk.publishes


class _Walk:
    """Over the program's own code that an initialiser can run."""

    def __init__(self, cls: ClassFile, hierarchy: Hierarchy) -> None:
        self._cls, self._hierarchy = cls, hierarchy
        self._seen: set[Method] = set()
        self._initialised: set[ClassFile] = set()
        self.pending: list[Method] = []
        self.makes = self.publishes = False
        self._initialise(cls)

    def visit(self, method: Method, instruction: Instruction) -> None:
        hierarchy, opcode = self._hierarchy, instruction.opcode
        if opcode.family is Family.INVOKE:
            callee = hierarchy.resolve_method(instruction.operand, opcode.variant == "static")
            self.publishes |= callee.owner.is_library and callee.owner.name not in _KEEP_NOTHING
            self._reach([callee])
        elif opcode.family in (Family.GET_STATIC, Family.PUT_STATIC):
            field = hierarchy.resolve_field(instruction.operand, static=True)
            if ";" in field.descriptor and not (field.owner is self._cls or field.owner.is_library):
                self.publishes = True
                # An object from elsewhere brings methods that the walk has not seen.
                self.makes |= opcode.family is Family.GET_STATIC
        elif opcode.family is Family.THROW:
            self.publishes = True
        for use, name in uses_of(hierarchy, method, instruction):
            if use is Use.INITIALIZATION:
                self._initialise(hierarchy.load(name))
            elif use is Use.INSTANCE:
                self._instantiate(hierarchy.load(name))

    def _initialise(self, cls: ClassFile) -> None:
        classes = [cls]
        for each in classes:
            if each in self._initialised:
                continue
            self._initialised.add(each)
            if each is not self._cls and self._hierarchy.is_subtype(each.name, self._cls.name):
                self.makes = self.publishes = True
            self._reach(filter(None, [each.initialiser]))
            classes += self._hierarchy.initialised_first(each)

    def _instantiate(self, cls: ClassFile) -> None:
        hierarchy = self._hierarchy
        self.makes |= hierarchy.is_subtype(hierarchy.host_of(cls).name, self._cls.name)
        for above in (*hierarchy.superclasses(cls), *hierarchy.interfaces(cls)):
            self._reach(method for method in above.methods.values() if not method.is_static)

    def _reach(self, methods: Iterable[Method]) -> None:
        for method in methods:
            if method.read_code and not method.owner.is_library and method not in self._seen:
                self._seen.add(method)
                self.pending.append(method)
