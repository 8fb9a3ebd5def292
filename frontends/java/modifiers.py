"""Combinations of access flags that have no meaning (JVMS 4.1, 4.5, 4.6).

The layout and the compilers count on their absence: an interface has no instance field, say.
"""

from .classes import Access, ClassFile, Field, Method
from .errors import LinkageError

_VISIBILITY = Access.PUBLIC | Access.PROTECTED | Access.PRIVATE
_CONSTANT = Access.PUBLIC | Access.STATIC | Access.FINAL
_NEVER_ABSTRACT = Access.PRIVATE | Access.STATIC | Access.FINAL | Access.NATIVE
_NEVER_IN_INTERFACE = Access.PROTECTED | Access.FINAL | Access.SYNCHRONIZED | Access.NATIVE
_NEVER_CONSTRUCTOR = (
    Access.STATIC | Access.FINAL | Access.SYNCHRONIZED | Access.NATIVE | Access.ABSTRACT
)


def _is_legal_field(field: Field) -> bool:
    if field.owner.is_interface and field.flags & _CONSTANT != _CONSTANT:
        return False
    return (field.flags & _VISIBILITY).bit_count() <= 1 and not (
        field.is_final and field.is_volatile
    )


def _is_legal_method(method: Method) -> bool:
    if method.name == "<clinit>":
        return True
    barred = _NEVER_ABSTRACT if method.is_abstract else 0
    if method.name == "<init>":
        barred |= _NEVER_CONSTRUCTOR
    if method.owner.is_interface:
        if method.name == "<init>" or not method.flags & _VISIBILITY:
            return False
        barred |= _NEVER_IN_INTERFACE
    return (method.flags & _VISIBILITY).bit_count() <= 1 and not method.flags & barred


def check_modifiers(cls: ClassFile) -> None:
    illegal = [
        *([cls] if cls.is_final and cls.is_abstract else []),
        *(field for field in cls.fields.values() if not _is_legal_field(field)),
        *(method for method in cls.methods.values() if not _is_legal_method(method)),
    ]
    if illegal:
        cause = f"{illegal[0]} has the illegal modifiers {illegal[0].flags:#x}"
        raise LinkageError("ClassFormatError", cause)
