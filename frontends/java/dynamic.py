"""Expands `invokedynamic`, and accesses through variable handles, at compile time.

Each call site becomes a hidden class of ordinary bytecode, with a static method that has the
site's descriptor. So neither compiler, nor the runtime, knows of bootstrap methods.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from .assembler import Assembler, ClassBuilder, typed
from .bytecode import CALL_SITE_METHOD
from .classes import (
    Access,
    ClassFile,
    ClassRef,
    Constant,
    Dynamic,
    HandleKind,
    Malformed,
    MemberRef,
    MethodHandle,
    MethodType,
    Number,
)
from .descriptors import (
    OBJECT,
    STRING,
    Signature,
    descriptor_of,
    is_reference,
    kind_of,
    signature,
    source_name,
)
from .handles import LOOKUP, OPERATIONS, VAR_HANDLE, site_descriptor

_T = TypeVar("_T")

_BOXES = {
    "Z": "java/lang/Boolean",
    "B": "java/lang/Byte",
    "C": "java/lang/Character",
    "S": "java/lang/Short",
    "I": "java/lang/Integer",
    "J": "java/lang/Long",
    "F": "java/lang/Float",
    "D": "java/lang/Double",
}
_UNBOXED = {descriptor_of(box): primitive for primitive, box in _BOXES.items()}
_INVOKES = {
    HandleKind.INVOKE_VIRTUAL: "invokevirtual",
    HandleKind.INVOKE_STATIC: "invokestatic",
    HandleKind.INVOKE_SPECIAL: "invokespecial",
    HandleKind.NEW_INVOKE_SPECIAL: "invokespecial",
    HandleKind.INVOKE_INTERFACE: "invokeinterface",
}
_RAW_BITS = {
    "F": ("java/lang/Float.floatToRawIntBits(F)I", "java/lang/Float.intBitsToFloat(I)F"),
    "D": ("java/lang/Double.doubleToRawLongBits(D)J", "java/lang/Double.longBitsToDouble(J)D"),
}
_BUILDER = "java/lang/StringBuilder"
_ANY, _TEXT = descriptor_of(OBJECT), descriptor_of(STRING)
_LONGEST_TEXT = 2**31 - 1
_SERIALIZABLE, _HAS_MARKERS, _HAS_BRIDGES = 1, 2, 4


class UnsupportedCallSite(Exception):
    """The bootstrap method, or the way in which it is used, is none that we expand."""


class _Site:
    """A call site, the class being made for it, and its bootstrap arguments not yet taken."""

    def __init__(self, name: str, host: ClassFile, dynamic: Dynamic) -> None:
        self.host = host
        self.name = dynamic.name
        self.signature = signature(dynamic.descriptor)
        self.arguments = list(dynamic.arguments)
        self.builder = ClassBuilder(name, host.origin)
        self.builder.cls.is_hidden = True
        self.code = self.builder.method(Access.STATIC, CALL_SITE_METHOD, dynamic.descriptor)

    def take(self, expected: type[_T]) -> _T:
        if not self.arguments or not isinstance(self.arguments[0], expected):
            raise UnsupportedCallSite(f"a bootstrap argument is no {expected.__name__}")
        return self.arguments.pop(0)  # pyright: ignore[reportReturnType]

    def take_counted(self, expected: type[_T]) -> list[_T]:
        return [self.take(expected) for _ in range(self.take(Number).bits)]


def _construct(code: Assembler, name: str) -> None:
    code.refer("new", ClassRef(name))
    code.op("dup")
    code.call("special", f"{name}.<init>()V")


def _printed_as(descriptor: str) -> str:
    return _ANY if is_reference(descriptor) else {"B": "I", "S": "I"}.get(descriptor, descriptor)


def _append(code: Assembler, descriptor: str) -> None:
    """Append the value on the stack to the builder under it."""
    overload = descriptor if descriptor == _TEXT else _printed_as(descriptor)
    code.call("virtual", f"{_BUILDER}.append({overload})L{_BUILDER};")


def _append_constant(code: Assembler, constant: Constant) -> None:
    if constant != "":
        code.push(constant)
        is_number = isinstance(constant, Number)
        _append(
            code,
            constant.kind if is_number else f"L{STRING if isinstance(constant, str) else OBJECT};",
        )


def _finish_string(code: Assembler) -> None:
    code.call("virtual", f"{_BUILDER}.toString()L{STRING};")
    code.finish()


def _make_text(code: Assembler, index: int, descriptor: str) -> None:
    """Put a parameter's text in its place."""
    code.load_parameter(index)
    code.call("static", f"{STRING}.valueOf({_printed_as(descriptor)}){_TEXT}")
    if is_reference(descriptor) and descriptor != _TEXT:  # `toString` may have given null.
        code.call("static", f"{STRING}.valueOf({_ANY}){_TEXT}")
    code.op("astore", code.slot_of(index))


def _concatenate(site: _Site) -> None:
    """The recipe holds U+0001 for each argument, and U+0002 for each further constant.

    The builder starts with just enough room, so that each part is copied once.
    """
    code, parameters = site.code, site.signature.parameters
    recipe = site.take(str) if site.arguments else "\1" * len(parameters)
    if (recipe.count("\1"), recipe.count("\2")) != (len(parameters), len(site.arguments)):
        raise UnsupportedCallSite("the recipe of a concatenation does not fit its arguments")
    texts = [index for index, descriptor in enumerate(parameters) if descriptor != "C"]
    for index in texts:
        _make_text(code, index, parameters[index])
    code.refer("new", ClassRef(_BUILDER))
    code.op("dup")
    code.push(len(recipe) - len(texts))
    for index in texts:
        code.op("aload", code.slot_of(index))
        code.call("virtual", f"{STRING}.length()I")
        code.op("iadd")
    code.push(_LONGEST_TEXT)  # If the sum wraps, an `append` runs out of memory.
    code.op("iand")
    code.call("special", f"{_BUILDER}.<init>(I)V")
    for index, text in enumerate(recipe.split("\1"), start=-1):
        if index >= 0:
            descriptor = _TEXT if index in texts else "C"
            code.op(typed(descriptor, "load"), code.slot_of(index))
            _append(code, descriptor)
        for position, literal in enumerate(text.split("\2")):
            if position:
                _append_constant(code, site.arguments.pop(0))
            _append_constant(code, literal)
    _finish_string(code)


def _convert(code: Assembler, source: str, target: str, promised: str) -> None:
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
        box = _BOXES[primitive] if source in _UNBOXED or target in "ZC" else "java/lang/Number"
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
        box = _BOXES[primitive]
        code.call("static", f"{box}.valueOf({primitive})L{box};")


def _forward(
    code: Assembler, captured: Sequence[MemberRef], handle: MethodHandle, promised: Signature
) -> None:
    """The body of a lambda's method: call `handle` with what was captured and the arguments."""
    callee, own = handle.member, code.method.signature
    parameters = signature(callee.descriptor).parameters
    result = signature(callee.descriptor).result
    if handle.kind is HandleKind.NEW_INVOKE_SPECIAL:
        code.refer("new", ClassRef(callee.owner))
        code.op("dup")
        result = descriptor_of(callee.owner)
    elif handle.kind is not HandleKind.INVOKE_STATIC:
        parameters = (descriptor_of(callee.owner), *parameters)
    counts = {len(parameters) - len(captured), len(own.parameters), len(promised.parameters)}
    if handle.kind not in _INVOKES or len(counts) > 1:
        raise UnsupportedCallSite(f"{callee} does not fit the lambda's interface")
    code.max_stack += 2 * len(parameters)
    for field in captured:
        code.load_parameter(0)
        code.refer("getfield", field)
    for index, target in enumerate(parameters[len(captured) :]):
        code.load_parameter(index + 1)
        _convert(code, own.parameters[index], target, promised.parameters[index])
    code.refer(_INVOKES[handle.kind], callee)
    _convert(code, result, own.result, own.result)
    code.finish()


def _capture(site: _Site) -> list[MemberRef]:
    """Make the site give an instance that holds its arguments; with none, always the same one."""
    builder, code, name = site.builder, site.code, site.builder.cls.name
    fields = [
        builder.field(Access.PRIVATE | Access.FINAL, f"arg${index + 1}", descriptor)
        for index, descriptor in enumerate(site.signature.parameters)
    ]
    if fields:
        code.refer("new", ClassRef(name))
        for index, field in enumerate(fields):
            code.op("dup")
            code.load_parameter(index)
            code.refer("putfield", field)
    else:
        instance = builder.field(Access.STATIC | Access.FINAL, "INSTANCE", descriptor_of(name))
        initialiser = builder.method(Access.STATIC, "<clinit>", "()V")
        initialiser.refer("new", ClassRef(name))
        initialiser.refer("putstatic", instance)
        initialiser.finish()
        code.refer("getstatic", instance)
    code.finish()
    return fields


def _lambda(site: _Site) -> None:
    if site.signature.result[0] != "L":
        raise UnsupportedCallSite("a lambda's type is no interface")
    erased, handle, promised = site.take(MethodType), site.take(MethodHandle), site.take(MethodType)
    interfaces, types = [site.signature.result[1:-1]], [erased]
    flags = site.take(Number).bits if site.arguments else 0
    if flags & _HAS_MARKERS:
        interfaces += [marker.name for marker in site.take_counted(ClassRef)]
    if flags & _HAS_BRIDGES:
        types += site.take_counted(MethodType)
    if flags & _SERIALIZABLE:
        interfaces.append("java/io/Serializable")
    site.builder.cls.interfaces = tuple(dict.fromkeys(interfaces))
    captured = _capture(site)
    for method_type in types:
        code = site.builder.method(Access.PUBLIC, site.name, method_type.descriptor)
        _forward(code, captured, handle, signature(promised.descriptor))


def _record_to_string(code: Assembler, record: str, fields: Sequence[MemberRef]) -> None:
    _construct(code, _BUILDER)
    code.load_parameter(0)
    code.call("virtual", f"{OBJECT}.getClass()Ljava/lang/Class;")
    code.call("virtual", f"java/lang/Class.getSimpleName()L{STRING};")
    _append(code, _TEXT)
    for index, field in enumerate(fields):
        _append_constant(code, f"{', ' if index else '['}{field.name}=")
        code.load_parameter(0)
        code.refer("getfield", field)
        _append(code, field.descriptor)
    _append_constant(code, "]" if fields else "[]")
    _finish_string(code)


def _record_hash_code(code: Assembler, record: str, fields: Sequence[MemberRef]) -> None:
    code.push(0)
    for field in fields:
        code.push(31)
        code.op("imul")
        code.load_parameter(0)
        code.refer("getfield", field)
        if is_reference(field.descriptor):
            code.call("static", f"java/util/Objects.hashCode({_ANY})I")
        else:
            code.call("static", f"{_BOXES[field.descriptor]}.hashCode({field.descriptor})I")
        code.op("iadd")
    code.finish()


def _record_equals(code: Assembler, record: str, fields: Sequence[MemberRef]) -> None:
    code.load_parameter(1)
    code.refer("instanceof", ClassRef(record))
    unequal = [code.branch("ifeq")]
    for field in fields:
        for parameter in (0, 1):
            code.load_parameter(parameter)
            code.cast(descriptor_of(record))
            code.refer("getfield", field)
        if is_reference(descriptor := field.descriptor):
            code.call("static", f"java/util/Objects.equals({_ANY}{_ANY})Z")
            unequal.append(code.branch("ifeq"))
        elif kind_of(descriptor) == "I":
            unequal.append(code.branch("if_icmpne"))
        else:
            code.call("static", f"{_BOXES[descriptor]}.compare({descriptor}{descriptor})I")
            unequal.append(code.branch("ifne"))
    code.push(1)
    code.finish()
    code.land(*unequal)
    code.push(0)
    code.finish()


_RECORD_METHODS = {
    ("toString", 1): _record_to_string,
    ("hashCode", 1): _record_hash_code,
    ("equals", 2): _record_equals,
}


def _record_method(site: _Site) -> None:
    record, _ = site.take(ClassRef), site.take(str)
    fields = [site.take(MethodHandle).member for _ in range(len(site.arguments))]
    expand = _RECORD_METHODS.get((site.name, len(site.signature.parameters)))
    if expand is None or any(field.descriptor[0] == "(" for field in fields):
        raise UnsupportedCallSite(f"a record has no generated method {site.name}")
    expand(site.code, record.name, fields)


def _unless_instance(code: Assembler, name: str) -> int:
    code.load_parameter(0)
    code.refer("instanceof", ClassRef(name))
    return code.branch("ifeq")


def _unless_enum_constant(code: Assembler, enum: str, constant: str) -> list[int]:
    other_class = _unless_instance(code, enum)
    code.push(constant)
    code.load_parameter(0)
    code.cast(descriptor_of(enum))
    code.call("virtual", f"java/lang/Enum.name()L{STRING};")
    code.call("virtual", f"{STRING}.equals({_ANY})Z")
    return [other_class, code.branch("ifeq")]


def _unless_integer(code: Assembler, value: int) -> list[int]:
    matches: list[int] = []
    for box, getter in (("java/lang/Number", "intValue()I"), (_BOXES["C"], "charValue()C")):
        other_class = _unless_instance(code, box)
        code.load_parameter(0)
        code.cast(descriptor_of(box))
        code.call("virtual", f"{box}.{getter}")
        code.push(value)
        matches.append(code.branch("if_icmpeq"))
        code.land(other_class)
    mismatch = code.branch("goto")
    code.land(*matches)
    return [mismatch]


def _unless_label(site: _Site, label: Constant) -> list[int]:
    """Test the switch's subject against a label. Gives the branches taken if it does not match."""
    code = site.code
    match label:
        case ClassRef(name):
            return [_unless_instance(code, name)]
        case str() if site.name == "enumSwitch":
            return _unless_enum_constant(code, "java/lang/Enum", label)
        case str():
            code.push(label)
            code.load_parameter(0)
            code.call("virtual", f"{STRING}.equals({_ANY})Z")
            return [code.branch("ifeq")]
        case Number("I", value):
            return _unless_integer(code, value)
        case Dynamic(arguments=(_, Dynamic(arguments=(_, str(enum))), str(constant))):
            return _unless_enum_constant(code, enum.replace(".", "/"), constant)
        case _:
            raise UnsupportedCallSite("a switch on primitive patterns is not supported")


def _type_switch(site: _Site) -> None:
    """The index of the first label, from the second argument on, that matches; -1 for null."""
    code = site.code
    if code.method.parameter_kinds != "LI":
        raise UnsupportedCallSite("a switch on primitive patterns is not supported")
    code.load_parameter(0)
    mismatches = [code.branch("ifnonnull")]
    code.push(-1)
    for index, label in enumerate(site.arguments):
        code.finish()
        code.land(*mismatches)
        code.load_parameter(1)
        code.push(index)
        mismatches = [code.branch("if_icmpgt"), *_unless_label(site, label)]
        code.push(index)
    code.finish()
    code.land(*mismatches)
    code.push(len(site.arguments))
    code.finish()


def _lookup(site: _Site) -> None:
    site.code.push(ClassRef(site.host.name))
    site.code.call("static", f"{LOOKUP.owner}.lookupIn(Ljava/lang/Class;){site.signature.result}")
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


def _access(site: _Site) -> None:
    """Pass the handle an object, an index and the values. Numbers go as bits, after their kind."""
    code, result, (name, count) = site.code, site.signature.result, OPERATIONS[site.name]
    kinds = code.method.parameter_kinds
    first = len(kinds) - count
    carried = {*(kinds[first:] or kind_of(result) or "L").replace("I", "J")}
    if kinds[:first] not in ("LL", "LLI") or len(carried) > 1:
        raise UnsupportedCallSite("a variable handle cannot take these types")
    (kind,) = carried
    gives = {"store": "V", "replace": "Z"}.get(name, _ANY if kind == "L" else "J")
    is_boxed = gives == "J" and is_reference(result)
    if is_boxed:
        code.load_parameter(0)
    for index in range(first):
        code.load_parameter(index)
    if first == 2:
        code.push(0)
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
        _convert(code, gives, result, gives)
    code.finish()


_BOOTSTRAPS: dict[str, Callable[[_Site], None]] = {
    f"{LOOKUP.owner}.{LOOKUP.name}": _lookup,
    **{f"{VAR_HANDLE}.{mode}": _access for mode in OPERATIONS},
    "java/lang/invoke/StringConcatFactory.makeConcat": _concatenate,
    "java/lang/invoke/StringConcatFactory.makeConcatWithConstants": _concatenate,
    "java/lang/invoke/LambdaMetafactory.metafactory": _lambda,
    "java/lang/invoke/LambdaMetafactory.altMetafactory": _lambda,
    "java/lang/runtime/ObjectMethods.bootstrap": _record_method,
    "java/lang/runtime/SwitchBootstraps.typeSwitch": _type_switch,
    "java/lang/runtime/SwitchBootstraps.enumSwitch": _type_switch,
}


def call_site_class(name: str, host: ClassFile, index: int) -> ClassFile:
    """The class, to be called `name`, for the call site that is constant `index` of `host`."""
    try:
        dynamic = host.constant(index)
    except Malformed as fault:
        raise UnsupportedCallSite(str(fault)) from None
    if isinstance(dynamic, MemberRef) and (descriptor := site_descriptor(dynamic)):
        dynamic = Dynamic(index, dynamic, (), dynamic.name, descriptor)
    if not isinstance(dynamic, Dynamic) or dynamic.descriptor[0] != "(":
        raise UnsupportedCallSite(f"constant {index} of {host} is no call site")
    bootstrap = f"{dynamic.bootstrap.owner}.{dynamic.bootstrap.name}"
    if bootstrap not in _BOOTSTRAPS:
        raise UnsupportedCallSite(f"the bootstrap method {bootstrap} is not supported")
    site = _Site(name, host, dynamic)
    _BOOTSTRAPS[bootstrap](site)
    return site.builder.cls
