"""The call sites that stand on the library's `java.lang.invoke`.

These are calls through method handles and variable handles, constants that only the library can
make, and an `invokedynamic` whose bootstrap method must run. Values travel boxed, except on a
variable handle's quick path.
"""

from collections.abc import Callable
from functools import partial

from .assembler import Assembler
from .bytecode import CALL_SITE_INFIX, CALL_SITE_METHOD
from .call_site import Site, UnsupportedCallSite, convert
from .classes import (
    Access,
    ClassFile,
    ClassRef,
    Constant,
    Dynamic,
    HandleKind,
    MemberRef,
    MethodHandle,
    MethodType,
    Number,
)
from .descriptors import Signature, is_reference, kind_of, signature
from .handles import (
    INVOKERS,
    LOOKUP,
    METHOD_HANDLE,
    METHOD_TYPE,
    OPERATIONS,
    VAR_HANDLE,
    constant_type,
    site_descriptor,
)

_LINK = "java/lang/invoke/DynamicSite"
_ANY, _CLASS, _TEXT = "Ljava/lang/Object;", "Ljava/lang/Class;", "Ljava/lang/String;"
_HANDLE, _TYPE = f"L{METHOD_HANDLE};", f"L{METHOD_TYPE};"
_RAW_BITS = {
    "F": ("java/lang/Float.floatToRawIntBits(F)I", "java/lang/Float.intBitsToFloat(I)F"),
    "D": ("java/lang/Double.doubleToRawLongBits(D)J", "java/lang/Double.longBitsToDouble(J)D"),
}
_COORDINATES = ("", "L", "LI")
"""The kinds that say where a static field, an instance field and an element are."""


def _push_type(code: Assembler, descriptor: str) -> None:
    """A `MethodType`, or for a field's descriptor a `Class`."""
    if descriptor[0] != "(":
        return code.push_class(descriptor)
    code.push_class(signature(descriptor).result)
    code.push_array(signature(descriptor).parameters, code.push_class)
    code.call("static", f"{_LINK}.type({_CLASS}[{_ANY}){_TYPE}")


def _push_constant(code: Assembler, host: ClassFile, constant: Constant) -> None:
    """As an object."""
    match constant:
        case MethodType(descriptor):
            _push_type(code, descriptor)
        case MethodHandle(kind, member):
            for each in (ClassRef(host.name), int(kind), ClassRef(member.owner), member.name):
                code.push(each)
            _push_type(code, member.descriptor)
            code.call("static", f"{_LINK}.handle({_CLASS}I{_CLASS}{_TEXT}{_ANY}){_HANDLE}")
        case Dynamic(index=index, descriptor=descriptor) if descriptor[0] != "(":
            owner = f"{host.name}{CALL_SITE_INFIX}{index}"
            code.refer("invokestatic", MemberRef(owner, CALL_SITE_METHOD, f"(){descriptor}"))
            code.box(descriptor)
        case Dynamic() | MemberRef():
            raise UnsupportedCallSite("a bootstrap argument is no constant")
        case _:
            code.push(constant)
            if isinstance(constant, Number):
                code.box(constant.kind)


def _link(code: Assembler, host: ClassFile, constant: Constant) -> None:
    """Link the `DynamicSite` on the stack to what a constant stands for."""
    code.max_stack += 8
    if not isinstance(constant, Dynamic):
        _push_constant(code, host, constant)
        return code.call("virtual", f"{_LINK}.link({_ANY})V")
    is_new = constant.bootstrap.name == "<init>"
    kind = HandleKind.NEW_INVOKE_SPECIAL if is_new else HandleKind.INVOKE_STATIC
    code.push(ClassRef(host.name))
    _push_constant(code, host, MethodHandle(kind, constant.bootstrap))
    code.push(constant.name)
    _push_type(code, constant.descriptor)
    code.push_array(constant.arguments, partial(_push_constant, code, host))
    code.call("virtual", f"{_LINK}.bootstrap({_CLASS}{_HANDLE}{_TEXT}{_ANY}[{_ANY})V")


def _push_linked(site: Site, constant: Constant) -> None:
    """Push the site's `DynamicSite`, which is linked first in a method of its own if need be."""
    builder, code = site.builder, site.code
    field = builder.field(Access.STATIC | Access.FINAL, "LINK", f"L{_LINK};")
    initialiser = builder.method(Access.STATIC, "<clinit>", "()V")
    initialiser.refer("new", ClassRef(_LINK))
    initialiser.refer("putstatic", field)
    initialiser.finish()
    linker = builder.method(Access.STATIC, "link", "()V")
    linker.refer("getstatic", field)
    _link(linker, site.host, constant)
    linker.finish()
    code.refer("getstatic", field)
    code.call("virtual", f"{_LINK}.isLinked()Z")
    linked = code.branch("ifne")
    code.refer("invokestatic", linker.method.ref)
    code.land(linked)
    code.refer("getstatic", field)


def _push_value(site: Site, constant: Constant, descriptor: str) -> None:
    _push_linked(site, constant)
    site.code.call("virtual", f"{_LINK}.value(){_ANY}")
    site.code.unbox(descriptor)


def _call_boxed(site: Site, method: str) -> None:
    """Give the handle on the stack the site's type and arguments, and return its result."""
    result = site.signature.result
    _push_value(site, MethodType(str(Signature(site.signature.parameters[1:], result))), _TYPE)
    site.code.push_arguments(skipped=1)
    site.code.call("virtual", f"{method}{_TYPE}[{_ANY}){_ANY}")
    site.code.unbox(result)
    site.code.finish()


def _invoke(site: Site) -> None:
    site.code.load_parameter(0)
    _call_boxed(site, f"{METHOD_HANDLE}.{INVOKERS[site.name]}(")


def _lookup(site: Site) -> None:
    maker = "lookupInLibrary" if site.host.is_trusted else "lookupIn"
    site.code.push(ClassRef(site.host.name.removesuffix("Cuts" if site.host.is_trusted else "")))
    site.code.call("static", f"{LOOKUP.owner}.{maker}({_CLASS}){site.signature.result}")
    site.code.finish()


def _to_bits(code: Assembler, kind: str) -> None:
    if kind in _RAW_BITS:
        code.call("static", _RAW_BITS[kind][0])
    if kind in "IF":
        code.op("i2l")


def _from_bits(code: Assembler, kind: str) -> None:
    if kind in "IF":
        code.op("l2i")
    if kind in _RAW_BITS:
        code.call("static", _RAW_BITS[kind][1])


def _access_quickly(site: Site, first: int, kind: str) -> None:
    """Pass the handle an object, an index and the values, which start at the parameter `first`.
    Numbers go as bits, after their kind."""
    code, result, (name, count, _) = site.code, site.signature.result, OPERATIONS[site.name]
    kinds = code.method.parameter_kinds
    gives = {"store": "V", "replace": "Z"}.get(name, _ANY if kind == "L" else "J")
    is_boxed = gives == "J" and is_reference(result)
    if is_boxed:
        code.load_parameter(0)
    for index in range(first):
        code.load_parameter(index)
    for unused in ("aconst_null", "iconst_0")[first - 1 :]:
        code.op(unused)
    if kind != "L":
        code.push(ord(kind))
    for index in range(first, len(kinds)):
        code.load_parameter(index)
        _to_bits(code, kinds[index])
    values = _ANY * count if kind == "L" else "C" + "J" * count
    code.call("virtual", f"{VAR_HANDLE}.{name}({_ANY}I{values}){gives}")
    if is_boxed:
        code.call("virtual", f"{VAR_HANDLE}.box(J){_ANY}")
        code.cast(result)
    elif gives == "J" and result != "V":
        _from_bits(code, kind_of(result))
    else:
        convert(code, gives, result, gives)
    code.finish()


def _exact_letter(site: Site, first: int) -> str | None:
    """The one type that a variable must have, if the site is to need no conversion."""
    operation, result = OPERATIONS[site.name], site.signature.result
    types = [*site.signature.parameters[first:]]
    if operation.name in ("store", "replace") or site.name.startswith("set"):
        if result not in ("V", "Z" if operation.name == "replace" else "V"):
            return None
    elif result != "V":
        types.append(result)
    letters = {"L" if is_reference(each) else each for each in types}
    return letters.pop() if len(letters) == 1 else None


def _access(site: Site) -> None:
    """The library's own sites are trusted to fit their handles, up to the widths of integers."""
    code, operation = site.code, OPERATIONS[site.name]
    kinds = code.method.parameter_kinds
    first = len(kinds) - operation.value_count
    is_plain = first > 0 and kinds[1:first] in _COORDINATES
    carried = {*(kinds[first:] or kind_of(site.signature.result) or "L").replace("I", "J")}
    if is_plain and site.host.is_trusted and len(carried) == 1:
        return _access_quickly(site, first, *carried)
    if is_plain and (letter := _exact_letter(site, first)):
        code.load_parameter(0)
        code.push((first - 1) << 8 | ord(letter))
        code.push(int(operation.level))
        code.call("virtual", f"{VAR_HANDLE}.takes(II)Z")
        unfit = code.branch("ifeq")
        _access_quickly(site, first, *carried)
        code.land(unfit)
    code.load_parameter(0)
    code.push(site.name)
    _call_boxed(site, f"{VAR_HANDLE}.access({_TEXT}")


_CALLS: dict[str, Callable[[Site], None]] = {
    METHOD_HANDLE: _invoke,
    VAR_HANDLE: _access,
    LOOKUP.owner: _lookup,
}


def handle_site(name: str, host: ClassFile, constant: Constant) -> Site:
    if isinstance(constant, MemberRef) and (descriptor := site_descriptor(constant)):
        site = Site(name, host, descriptor, constant.name)
        _CALLS[constant.owner](site)
    elif isinstance(constant, Dynamic) and constant.descriptor[0] == "(":
        site = Site(name, host, constant.descriptor)
        _push_linked(site, constant)
        site.code.push_arguments()
        site.code.call("virtual", f"{_LINK}.call([{_ANY}){_ANY}")
        site.code.unbox(site.signature.result)
        site.code.finish()
    elif made := constant_type(constant):
        site = Site(name, host, f"(){made}")
        _push_value(site, constant, made)
        site.code.finish()
    else:
        raise UnsupportedCallSite(f"{name} stands for no call site")
    return site
