"""Which classes and members a class may name (JVMS 5.4.4), and which it may extend (5.3.5).

All of a program's classes count as one module with one loader. The rules hold only among them: the
JDK's code is trusted, and our library's flags are not always those that `javac` saw in the JDK.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .classes import Access, ClassFile, Member, Method
from .errors import describe, dotted, illegal_access, incompatible

if TYPE_CHECKING:
    from .hierarchy import Hierarchy


def overrides(method: Method, other: Method) -> bool:
    """Whether `method`, in a subclass, directly overrides `other`, whose name and type it has."""
    if method.is_private or method.is_static or other.is_private or other.is_static:
        return False
    visible = other.flags & (Access.PUBLIC | Access.PROTECTED)
    return bool(visible) or method.owner.package == other.owner.package


def _can_name(user: ClassFile, cls: ClassFile) -> bool:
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
    if above.permitted is not None and cls.name not in above.permitted:
        relation = (
            "implement sealed interface" if above.is_interface else "inherit from sealed class"
        )
        raise incompatible(f"class {name} cannot {relation} {other}")
    if not _can_name(cls, above):
        relation = "superinterface" if above.is_interface else "superclass"
        raise illegal_access(f"class {name} cannot access its {relation} {other}")


def check_final_methods(cls: ClassFile, superclasses: tuple[ClassFile, ...]) -> None:
    keys = [key for key in cls.methods if key[0] != "<init>"]
    for above in (each for each in superclasses if not each.is_trusted):
        for key in keys:
            other = above.methods.get(key)
            if other and other.is_final and overrides(cls.methods[key], other):
                raise incompatible(f"class {dotted(cls)} overrides final method {dotted(other)}")


def check_class(hierarchy: Hierarchy, user: ClassFile, name: str) -> None:
    """Load a class or an array's elements' class, which `user` must be allowed to name."""
    cls = hierarchy.load_type(name)
    if cls and not user.is_trusted and not _can_name(user, cls):
        raise illegal_access(f"failed to access class {dotted(cls)} from class {dotted(user)}")


def _nest_host(hierarchy: Hierarchy, cls: ClassFile) -> ClassFile:
    """A class whose host does not own to it is alone in its nest."""
    host = hierarchy.find(cls.nest_host) if cls.nest_host else None
    return host if host and host.package == cls.package and cls.name in host.nest_members else cls


def _can_use(hierarchy: Hierarchy, user: ClassFile, member: Member, named: str) -> bool:
    owner = member.owner
    if member.flags & Access.PUBLIC or owner is user or owner.is_trusted:
        return True
    if member.is_private:
        return _nest_host(hierarchy, user) is _nest_host(hierarchy, owner)
    if owner.package == user.package:
        return True
    if not member.flags & Access.PROTECTED or owner not in hierarchy.superclasses(user):
        return False
    is_related = hierarchy.is_subtype(user.name, named) or hierarchy.is_subtype(named, user.name)
    return member.is_static or is_related


def check_member(hierarchy: Hierarchy, user: ClassFile, member: Member, named: str) -> None:
    """`named` is the class through which `user` refers to the member."""
    if _can_use(hierarchy, user, member, named):
        return
    level = "private " if member.is_private else ""
    level += "protected " if member.flags & Access.PROTECTED else ""
    if isinstance(member, Method):
        what = f"method '{describe(member.ref)}'"
    else:
        what = f"field {dotted(member.owner)}.{member.name}"
    raise illegal_access(f"class {dotted(user)} tried to access {level}{what}")
