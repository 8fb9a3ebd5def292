"""The classes behind `java.lang.reflect.Proxy`."""

from collections.abc import Sequence

from .assembler import ClassBuilder
from .classes import Access, ClassFile
from .descriptors import OBJECT
from .hierarchy import Hierarchy

_PROXY = "java/lang/reflect/Proxy"
_CONSTRUCTOR = "(Ljava/lang/reflect/InvocationHandler;)V"
_CALL = f"{_PROXY}.call(L{_PROXY};Ljava/lang/String;[L{OBJECT};)L{OBJECT};"
_OF_OBJECT = (
    ("hashCode", "()I"),
    ("equals", f"(L{OBJECT};)Z"),
    ("toString", "()Ljava/lang/String;"),
)


def proxy_builder(
    hierarchy: Hierarchy, interfaces: Sequence[ClassFile], suffix: str
) -> ClassBuilder:
    """Each method boxes its arguments and calls the library. `suffix` ends the class's name."""
    closed = [each for each in interfaces if not each.flags & Access.PUBLIC]
    package = "".join(closed[0].name.rpartition("/")[:2]) if closed else "jdk/proxy1/"
    builder = ClassBuilder(
        f"{package}$Proxy{suffix}", "a proxy", (each.name for each in interfaces)
    )
    builder.cls.super_name = _PROXY
    builder.cls.flags = Access.FINAL if closed else Access.PUBLIC | Access.FINAL
    constructor = builder.method(Access.PUBLIC, "<init>", _CONSTRUCTOR)
    constructor.load_parameter(0)
    constructor.load_parameter(1)
    constructor.call("special", f"{_PROXY}.<init>{_CONSTRUCTOR}")
    constructor.finish()
    declared = (
        key
        for interface in interfaces
        for above in (interface, *hierarchy.interfaces(interface))
        for key, method in above.methods.items()
        if not (method.is_static or method.is_private)
    )
    for name, descriptor in dict.fromkeys((*_OF_OBJECT, *declared)):
        code = builder.method(Access.PUBLIC | Access.FINAL, name, descriptor)
        code.load_parameter(0)
        code.push(name + descriptor)
        if code.method.signature.parameters:
            code.push_arguments()
        else:
            code.op("aconst_null")
        code.call("static", _CALL)
        code.unbox(code.method.signature.result)
        code.finish()
    return builder
