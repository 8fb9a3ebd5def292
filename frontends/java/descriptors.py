"""The JVM's notation for types.

A *descriptor* is `I`, `Ljava/lang/String;` or `[I`. A *class name* is `java/lang/String`, or an
array's descriptor. A *kind* is what a value is on the operand stack: `I`, `J`, `F`, `D`, or `L`
for any reference.

Loaders may give one name to several classes, so a class that is defined at run time gets a number:
`a/B#17`. Descriptors in class files never have one.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

OBJECT = "java/lang/Object"
STRING = "java/lang/String"
CLASS = "java/lang/Class"
THROWABLE = "java/lang/Throwable"
ARRAY_SUPERTYPES = (OBJECT, "java/lang/Cloneable", "java/io/Serializable")

NUMBER_MARK = "#"

PRIMITIVES = {
    "Z": "boolean",
    "B": "byte",
    "C": "char",
    "S": "short",
    "I": "int",
    "J": "long",
    "F": "float",
    "D": "double",
    "V": "void",
}

_KINDS = dict(zip("ZBCSIJFDL[", "IIIIIJFDLL", strict=True)) | {"V": ""}
_NAME = r"[^.;\[/]+(?:/[^.;\[/]+)*"
_FIELD = re.compile(rf"\[{{0,255}}(?:[ZBCSIJFD]|L{_NAME};)")
_METHOD = re.compile(rf"\(((?:{_FIELD.pattern})*)\)(V|{_FIELD.pattern})")
_CLASS_NAME = re.compile(rf"{_NAME}|(?=\[){_FIELD.pattern}")


@dataclass(frozen=True)
class Signature:
    """A method descriptor, taken apart. The receiver is not among the parameters."""

    parameters: tuple[str, ...]
    result: str

    def __str__(self) -> str:
        return f"({''.join(self.parameters)}){self.result}"


def is_field_descriptor(text: str) -> bool:
    return _FIELD.fullmatch(text) is not None


def is_method_descriptor(text: str) -> bool:
    return _METHOD.fullmatch(text) is not None


def is_class_name(text: str) -> bool:
    return _CLASS_NAME.fullmatch(text) is not None


@lru_cache(maxsize=1 << 14)
def signature(descriptor: str) -> Signature:
    match = _METHOD.fullmatch(descriptor)
    if match is None:
        raise ValueError(f"'{descriptor}' is no method descriptor")
    return Signature(tuple(_FIELD.findall(match[1])), match[2])


def kind_of(descriptor: str) -> str:
    """The kind of a value of this type; empty for `void`."""
    return _KINDS[descriptor[0]]


def is_reference(descriptor: str) -> bool:
    return descriptor[0] in "L["


def slot_count(kinds: str) -> int:
    """How many locals or stack slots values of these kinds fill."""
    return len(kinds) + kinds.count("J") + kinds.count("D")


def class_name(descriptor: str) -> str:
    """The class that a reference's descriptor names."""
    return descriptor[1:-1] if descriptor[0] == "L" else descriptor


def descriptor_of(name: str) -> str:
    return name if name[0] == "[" else f"L{name};"


def without_numbers(text: str) -> str:
    """Names as the program knows them."""
    return re.sub(rf"{NUMBER_MARK}\d+", "", text) if NUMBER_MARK in text else text


def classes_in(descriptor: str) -> list[str]:
    """Those that the type of a field or a method mentions."""
    return re.findall(r"L([^;]+);", descriptor)


def array_of(name: str) -> str:
    return "[" + descriptor_of(name)


def element_class(name: str) -> str | None:
    """The class of an array class's elements, unless they are primitive or it is no array."""
    return class_name(name[1:]) if name[0] == "[" and is_reference(name[1:]) else None


def source_name(descriptor: str) -> str:
    """A type as Java source spells it: `java.lang.String[]`."""
    element = descriptor.lstrip("[")
    name = PRIMITIVES.get(element) or without_numbers(element[1:-1]).replace("/", ".")
    return name + "[]" * (len(descriptor) - len(element))
