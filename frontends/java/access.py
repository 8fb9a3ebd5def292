"""Which classes and members a class may name (JVMS 5.4.4).

All of a program's classes are in unnamed modules. The rules hold only among them: the JDK's code is
trusted, and our library's flags are not always those that `javac` saw in the JDK.
"""

from .classes import Access, ClassFile, Member, Method
from .descriptors import without_numbers
from .errors import describe, dotted, illegal_access
from .hierarchy import Hierarchy
from .inheritance import can_name


def check_class(hierarchy: Hierarchy, user: ClassFile, name: str) -> None:
    """Load a class or an array's elements' class, which `user` must be allowed to name."""
    cls = hierarchy.load_type(name)
    if cls and not user.is_trusted and not can_name(user, cls):
        raise illegal_access(f"failed to access class {dotted(cls)} from class {dotted(user)}")


def _nest_host(hierarchy: Hierarchy, cls: ClassFile) -> ClassFile:
    """A class whose host does not own to it is alone in its nest."""
    if joined := hierarchy.joined_nests.get(cls):
        return joined
    host = hierarchy.find(cls.resolve(cls.nest_host)) if cls.nest_host else None
    is_member = host is not None and without_numbers(cls.name) in host.nest_members
    return host if host and is_member and host.package == cls.package else cls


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
