"""What the definition of a reference says about its class, wherever the reference is used.

The declared types of parameters, fields and results are trusted, as the JVM's verifier has
established them.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from xdsl.dialects import llvm
from xdsl.ir import Block, BlockArgument, SSAValue

from ....analysis.cfg import edges_into
from ....dialects import hir
from ..classes import Access, ClassFile, MemberRef, Method
from ..descriptors import (
    CLASS,
    NUMBER_MARK,
    OBJECT,
    STRING,
    THROWABLE,
    class_name,
    element_class,
    signature,
)
from ..errors import LinkageError
from ..program import Program

_DEEPEST = 12
_MOST_MERGED = 24


@dataclass(frozen=True)
class Known:
    name: str = OBJECT
    """Unless it is null, it is an instance of this class."""
    exact: bool = False
    nonnull: bool = False
    null: bool = False


UNKNOWN = Known()
_NULL = Known(null=True)
_FIXED = {
    hir.NullOp: _NULL,
    hir.StringOp: Known(STRING, exact=True, nonnull=True),
    hir.ClassOp: Known(CLASS, exact=True, nonnull=True),
    hir.ClassOfOp: Known(CLASS, exact=True, nonnull=True),
    hir.ExceptionOp: Known(THROWABLE, nonnull=True),
}


def _declared(owner: str, descriptor: str) -> Known:
    """What a member's type says. A loader may have its own class for any name outside `java`."""
    element = descriptor.lstrip("[")
    if NUMBER_MARK in owner and element[0] == "L" and not element.startswith("Ljava/"):
        return UNKNOWN
    return Known(class_name(descriptor))


class References:
    """Answers for the references of one function, and remembers them."""

    def __init__(self, program: Program, function: hir.FuncOp) -> None:
        self.program = program
        self.hierarchy = program.hierarchy
        self._known: dict[SSAValue, Known] = {}
        method, parameters = MemberRef.parse(function.method), function.entry.args
        try:
            declared = [
                _declared(method.owner, each) for each in signature(method.descriptor).parameters
            ]
        except ValueError:
            return
        if len(declared) < len(parameters):
            declared.insert(0, Known(method.owner, nonnull=True))
        self._known.update(zip(parameters, declared, strict=False))

    def assume(self, value: SSAValue, known: Known) -> None:
        """For a block's argument whose edges are not there yet."""
        self._known[value] = known

    def of(self, value: SSAValue, depth: int = 0) -> Known:
        known = self._known.get(value)
        if known is None:
            if depth > _DEEPEST:
                return UNKNOWN
            known = self._known[value] = self._derive(value, depth + 1)
        return known

    def _derive(self, value: SSAValue, depth: int) -> Known:
        op = value.owner
        if isinstance(op, Block | llvm.SelectOp):
            sources = _merged_values(value)
            return UNKNOWN if sources is None else self.join(self.of(s, depth) for s in sources)
        if not isinstance(op, hir.Op):
            return UNKNOWN
        if type(op) in _FIXED:
            return _FIXED[type(op)]
        if isinstance(op, hir.Allocation | hir.NewMultiArrayOp):
            return Known(op.subject, exact=True, nonnull=True)
        if isinstance(op, hir.CastOp):
            before = self.of(op.operands[0], depth)
            if self.hierarchy.is_subtype(before.name, op.subject):
                return before
            return replace(before, name=op.subject, exact=False)
        if isinstance(op, hir.Invocation):
            return _declared(op.subject.partition(".")[0], op.subject.rpartition(")")[2])
        if isinstance(op, hir.Load) and op.subject[0] != "[":
            return _declared(op.subject.partition(".")[0], op.subject.rpartition(":")[2])
        if isinstance(op, hir.Load) and (array := object_at(op.address)) is not None:
            return Known(element_class(self.of(array, depth).name) or OBJECT)
        return UNKNOWN

    def join(self, alternatives: Iterable[Known]) -> Known:
        """What holds of a reference that is one of several."""
        every = list(alternatives)
        objects = [known for known in every if not known.null]
        if not objects:
            return _NULL
        names = {known.name for known in objects}
        first = objects[0].name
        cls = self.hierarchy.find(first) if len(names) > 1 and first[0] != "[" else None
        candidates = [above.name for above in self.hierarchy.superclasses(cls)] if cls else [first]
        common = (c for c in candidates if all(self.hierarchy.is_subtype(n, c) for n in names))
        return Known(
            next(common, OBJECT),
            exact=len(names) == 1 and all(known.exact for known in objects),
            nonnull=all(known.nonnull for known in every),
        )

    def exact_class(self, value: SSAValue) -> str | None:
        """The class that the reference has unless it is null."""
        known = self.of(value)
        element = known.name.lstrip("[")
        if known.exact or (element != known.name and len(element) == 1):
            return known.name
        cls = self.hierarchy.find(element if element == known.name else element[1:-1])
        if cls is None or element != known.name:
            return known.name if cls is not None and cls.is_final else None
        classes = self.program.few_instances(cls, 1)
        return classes[0].name if classes else None

    def is_instance(self, value: SSAValue, name: str) -> bool | None:
        """Whether the reference is an instance of a class unless it is null, if that is known."""
        if self.hierarchy.is_subtype(self.of(value).name, name):
            return True
        exact = self.exact_class(value)
        return None if exact is None else self.hierarchy.is_subtype(exact, name)

    def passes_cast(self, value: SSAValue, name: str) -> bool:
        return self.of(value).null or self.is_instance(value, name) is True

    def can_store(self, array: SSAValue, value: SSAValue) -> bool:
        """Whether the array is sure to accept the reference."""
        if self.of(value).null:
            return True
        load = hir.uncast(value).owner
        if type(load) is hir.LoadOp and load.subject[0] == "[" and object_at(load.address) is array:
            return True
        element = element_class(self.exact_class(array) or OBJECT)
        return element is not None and self.passes_cast(value, element)

    def receiver_class(self, receiver: SSAValue, declared: str) -> ClassFile | None:
        """The narrowest class that is known for the receiver of a method of `declared`."""
        name = self.of(receiver).name
        if not self.hierarchy.is_subtype(name, declared):
            name = declared
        return self.hierarchy.find(OBJECT if name[0] == "[" else name)

    def target(self, receiver: SSAValue, declared: str, method: Method) -> Method | None:
        """What a virtual call runs, if only one method can be meant."""
        is_final = method.flags & (Access.FINAL | Access.PRIVATE) or method.owner.is_final
        if is_final or declared[0] == "[":
            return method
        known, cls = self.of(receiver), self.receiver_class(receiver, declared)
        if cls is None:
            return None
        try:
            if known.exact and (cls.name == known.name or known.name[0] == "["):
                return self.hierarchy.select(cls, method)
        except LinkageError:
            return None
        return self.program.only_target(cls, method)


def object_at(address: SSAValue) -> SSAValue | None:
    """The object that the address of a field or an element points into."""
    op = address.owner
    if type(op) is hir.FieldAddressOp or type(op) is hir.ElementAddressOp:
        base = op.operands[0].owner
        if type(base) is hir.BaseOp:
            return base.operands[0]
    return None


def _merged_values(value: SSAValue) -> list[SSAValue] | None:
    """What reaches a value through block arguments and selections, unless that is a lot."""
    seen = {value}
    pending, sources = [value], list[SSAValue]()
    while pending:
        current = pending.pop()
        if type(current) is BlockArgument and (edges := edges_into(current.block)):
            inputs = [edge.arguments[current.index : current.index + 1] for edge in edges]
            if not all(inputs):
                return None
            found = [each for (each,) in inputs]
        elif type(current.owner) is llvm.SelectOp:
            found = [*current.owner.operands[1:]]
        elif current is value:
            return None
        else:
            sources.append(current)
            continue
        pending += [each for each in dict.fromkeys(found) if each not in seen]
        seen.update(found)
        if len(seen) > _MOST_MERGED:
            return None
    return sources
