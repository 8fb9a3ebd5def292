"""Expands `invokedynamic` at compile time, for the bootstrap methods that javac uses.

Each call site becomes a hidden class of ordinary bytecode, with a static method that has the
site's descriptor. So neither compiler, nor the runtime, knows of bootstrap methods. `handle_sites`
makes the classes for all other sites.
"""

from collections.abc import Callable, Sequence

from .assembler import BOXES, Assembler, typed
from .call_site import Site, UnsupportedCallSite, convert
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
    without_numbers,
)
from .handles import EXPANDED_BOOTSTRAPS

_INVOKES = {
    HandleKind.INVOKE_VIRTUAL: "invokevirtual",
    HandleKind.INVOKE_STATIC: "invokestatic",
    HandleKind.INVOKE_SPECIAL: "invokespecial",
    HandleKind.NEW_INVOKE_SPECIAL: "invokespecial",
    HandleKind.INVOKE_INTERFACE: "invokeinterface",
}
_SERIALIZED = "java/lang/invoke/SerializedLambda"
_BUILDER = "java/lang/StringBuilder"
_ANY, _TEXT = descriptor_of(OBJECT), descriptor_of(STRING)
_LONGEST_TEXT = 2**31 - 1
_SERIALIZABLE, _HAS_MARKERS, _HAS_BRIDGES = 1, 2, 4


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


def _concatenate(site: Site) -> None:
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
        convert(code, own.parameters[index], target, promised.parameters[index])
    code.refer(_INVOKES[handle.kind], callee)
    convert(code, result, own.result, own.result)
    code.finish()


def _capture(site: Site) -> list[MemberRef]:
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


def _write_replace(
    site: Site,
    captured: Sequence[MemberRef],
    handle: MethodHandle,
    erased: MethodType,
    promised: MethodType,
) -> None:
    """What a lambda is serialised as."""
    code = site.builder.method(Access.PRIVATE | Access.FINAL, "writeReplace", f"(){_ANY}")

    def push_boxed(field: MemberRef) -> None:
        code.load_parameter(0)
        code.refer("getfield", field)
        code.box(field.descriptor)

    interface = site.signature.result[1:-1], site.name, erased.descriptor
    body = without_numbers(handle.member.owner), handle.member.name, handle.member.descriptor
    arguments = (ClassRef(site.host.name), *interface, int(handle.kind), *body, promised.descriptor)
    code.max_stack += len(arguments)
    code.refer("new", ClassRef(_SERIALIZED))
    code.op("dup")
    for argument in arguments:
        code.push(argument)
    code.push_array(captured, push_boxed)
    code.call("special", f"{_SERIALIZED}.<init>(Ljava/lang/Class;{3 * _TEXT}I{4 * _TEXT}[{_ANY})V")
    code.finish()


def _lambda(site: Site) -> None:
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
    site.builder.cls.interfaces = tuple(dict.fromkeys(map(site.host.resolve, interfaces)))
    captured = _capture(site)
    for method_type in types:
        code = site.builder.method(Access.PUBLIC, site.name, method_type.descriptor)
        _forward(code, captured, handle, signature(promised.descriptor))
    if flags & _SERIALIZABLE:
        _write_replace(site, captured, handle, erased, promised)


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
            code.call("static", f"{BOXES[field.descriptor]}.hashCode({field.descriptor})I")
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
            code.call("static", f"{BOXES[descriptor]}.compare({descriptor}{descriptor})I")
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


def _record_method(site: Site) -> None:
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
    for box, getter in (("java/lang/Number", "intValue()I"), (BOXES["C"], "charValue()C")):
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


def _unless_label(site: Site, label: Constant) -> list[int]:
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


def _type_switch(site: Site) -> None:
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


_EXPANSIONS: dict[str, Callable[[Site], None]] = {
    "java/lang/invoke/StringConcatFactory": _concatenate,
    "java/lang/invoke/LambdaMetafactory": _lambda,
    "java/lang/runtime/ObjectMethods": _record_method,
    "java/lang/runtime/SwitchBootstraps": _type_switch,
}
"""By the class of the bootstrap method."""


def call_site_class(name: str, host: ClassFile, index: int) -> ClassFile:
    """The class, to be called `name`, for the call site that is constant `index` of `host`."""
    try:
        constant = host.constant(index)
    except Malformed as fault:
        raise UnsupportedCallSite(str(fault)) from None
    is_call = isinstance(constant, Dynamic) and constant.descriptor[0] == "("
    if isinstance(constant, Dynamic) and is_call and constant.bootstrap_name in EXPANDED_BOOTSTRAPS:
        site = Site(name, host, constant.descriptor, constant.name, constant.arguments)
        _EXPANSIONS[constant.bootstrap.owner](site)
        return site.builder.cls
    from .handle_sites import handle_site  # Most programs have none.

    return handle_site(name, host, constant).builder.cls
