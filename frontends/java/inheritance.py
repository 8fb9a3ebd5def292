"""What a class may extend (JVMS 5.3.5), and which methods override which (5.4.5)."""

from .classes import Access, ClassFile, Method
from .descriptors import without_numbers
from .errors import dotted, illegal_access, incompatible


def overrides(method: Method, other: Method) -> bool:
    """Whether `method`, in a subclass, directly overrides `other`, whose name and type it has."""
    if method.is_private or method.is_static or other.is_private or other.is_static:
        return False
    visible = other.flags & (Access.PUBLIC | Access.PROTECTED)
    return bool(visible) or method.owner.package == other.owner.package


def can_name(user: ClassFile, cls: ClassFile) -> bool:
    return cls.is_trusted or bool(cls.flags & Access.PUBLIC) or cls.package == user.package


def check_supertype(cls: ClassFile, above: ClassFile, is_superclass: bool) -> None:
    """For a class's own superclass, and each interface that it lists."""
    name, other = dotted(cls), dotted(above)
    if not is_superclass and not above.is_interface:
        raise incompatible(
            f"class {name} can not implement {other}, because it is not an interface"
        )
    if is_superclass and above.is_interface:
        raise incompatible(f"class {name} has interface {other} as super class")
    if above.is_final:
        raise incompatible(f"class {name} cannot inherit from final class {other}")
    if cls.is_trusted:
        return
    if above.permitted is not None and without_numbers(cls.name) not in above.permitted:
        relation = (
            "implement sealed interface" if above.is_interface else "inherit from sealed class"
        )
        raise incompatible(f"class {name} cannot {relation} {other}")
    if not can_name(cls, above):
        relation = "superinterface" if above.is_interface else "superclass"
        raise illegal_access(f"class {name} cannot access its {relation} {other}")


def check_final_methods(cls: ClassFile, superclasses: tuple[ClassFile, ...]) -> None:
    keys = [key for key in cls.methods if key[0] != "<init>"]
    for above in (each for each in superclasses if not each.is_trusted):
        for key in keys:
            other = above.methods.get(key)
            if other and other.is_final and overrides(cls.methods[key], other):
                raise incompatible(f"class {dotted(cls)} overrides final method {dotted(other)}")
