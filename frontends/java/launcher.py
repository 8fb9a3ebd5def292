"""Finds the method at which a program starts, as `java` does."""

from ...diagnostics import Error, Place
from .assembler import ClassBuilder
from .classes import Access, ClassFile, ClassRef, Method
from .errors import LinkageError
from .hierarchy import Hierarchy

_ARGUMENTS = "([Ljava/lang/String;)V"


def find_main(hierarchy: Hierarchy, name: str) -> tuple[ClassFile, Method]:
    """The class that a user named, and a static method that takes the arguments and starts it."""
    try:
        cls = hierarchy.load(name.replace(".", "/"))
    except LinkageError as error:
        raise Error(f"could not find or load the main class {name}: {error}") from None
    if error := hierarchy.link_error(cls):
        raise Error(f"could not initialise the main class {name}: {error}", Place(cls.origin))
    for descriptor in (_ARGUMENTS, "()V"):
        for owner in hierarchy.superclasses(cls):
            main = owner.methods.get(("main", descriptor))
            if main and not main.is_private:
                is_usual = main.is_static and descriptor == _ARGUMENTS
                return cls, main if is_usual else _adapter(hierarchy, cls, main)
    raise Error(f"the class {name} has no method `public static void main(String[] args)`")


def _adapter(hierarchy: Hierarchy, cls: ClassFile, main: Method) -> Method:
    """For Java 25's forms: a `main` that is not static, or takes no arguments."""
    builder = ClassBuilder(f"{cls.name}$$Dynamic$Main", cls.origin)
    builder.cls.is_hidden = True
    code = builder.method(Access.PUBLIC | Access.STATIC, "main", _ARGUMENTS)
    if not main.is_static:
        code.refer("new", ClassRef(cls.name))
        code.op("dup")
        code.call("special", f"{cls.name}.<init>()V")
    if main.descriptor == _ARGUMENTS:
        code.load_parameter(0)
    code.call("static" if main.is_static else "virtual", str(main.ref))
    code.finish()
    hierarchy.give(builder.cls)
    return code.method
