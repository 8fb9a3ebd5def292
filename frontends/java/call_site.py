"""The class that is being made for a call site, and conversions that several kinds of site need."""

from collections.abc import Iterable
from typing import TypeVar

from .assembler import BOXES, Assembler, ClassBuilder, typed
from .bytecode import CALL_SITE_METHOD
from .classes import Access, ClassFile, Constant, Number
from .descriptors import descriptor_of, is_reference, kind_of, signature, source_name

_T = TypeVar("_T")

_UNBOXED = {descriptor_of(box): primitive for primitive, box in BOXES.items()}


class UnsupportedCallSite(Exception):
    """A bootstrap method that we expand is used in a way that we do not."""


class Site:
    """A call site, the class being made for it, and its bootstrap arguments not yet taken."""

    def __init__(
        self,
        class_name: str,
        host: ClassFile,
        descriptor: str,
        name: str = "",
        arguments: Iterable[Constant] = (),
    ) -> None:
        self.host = host
        self.name = name
        self.signature = signature(descriptor)
        self.arguments = list(arguments)
        self.builder = ClassBuilder(class_name, host.origin)
        self.builder.cls.is_hidden = True
        self.builder.resolve_as(host.loader, host.resolver)
        self.code = self.builder.method(Access.STATIC, CALL_SITE_METHOD, descriptor)

    def take(self, expected: type[_T]) -> _T:
        if not self.arguments or not isinstance(self.arguments[0], expected):
            raise UnsupportedCallSite(f"a bootstrap argument is no {expected.__name__}")
        return self.arguments.pop(0)  # pyright: ignore[reportReturnType]

    def take_counted(self, expected: type[_T]) -> list[_T]:
        return [self.take(expected) for _ in range(self.take(Number).bits)]


def convert(code: Assembler, source: str, target: str, promised: str) -> None:
    """Adapt a value as `LambdaMetafactory` does. It must first be of the type `promised`."""
    if source == "V":
        return
    if target == "V":
        code.op("pop2" if source in "JD" else "pop")
        return
    if is_reference(source) and is_reference(promised) and source != promised:
        code.cast(promised)
        source = promised
    if is_reference(source) and not is_reference(target):
        primitive = _UNBOXED.get(source, target)
        box = BOXES[primitive] if source in _UNBOXED or target in "ZC" else "java/lang/Number"
        code.cast(descriptor_of(box))
        code.call("virtual", f"{box}.{source_name(primitive)}Value(){primitive}")
        source = primitive
    if is_reference(source):
        if source != target:
            code.cast(target)
        return
    primitive = _UNBOXED.get(target, source) if is_reference(target) else target
    if kind_of(source) != kind_of(primitive):
        code.op(typed(source, "2") + typed(primitive, ""))
    if is_reference(target):
        code.box(primitive)
