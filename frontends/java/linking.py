"""Whether an instruction may run, as far as its symbolic reference decides (JVMS 5.4.3, 6.5).

Both compilers ask before they translate an instruction. An error takes the instruction's place,
so it is thrown when, and as often as, the JVM would throw it.
"""

from . import access
from .bytecode import CALL_SITE_METHOD, Instruction, site_index
from .classes import (
    ClassFile,
    ClassRef,
    Dynamic,
    HandleKind,
    Member,
    MemberRef,
    Method,
    MethodHandle,
)
from .descriptors import class_name, classes_in, descriptor_of, is_reference, kind_of, signature
from .errors import LinkageError, describe, dotted, illegal_access, incompatible
from .hierarchy import Hierarchy
from .opcodes import Family

_FINAL_FIELDS_GUARDED_SINCE = 9
"""Before this release, any method of its class could set a final field."""


def check_loaders_agree(hierarchy: Hierarchy, user: ClassFile, member: Member) -> None:
    """Two classes that share a member must mean the same by the names in its type (JVMS 5.3.4)."""
    if user.loader == member.owner.loader:
        return
    for name in classes_in(member.descriptor):
        ours, theirs = (hierarchy.find(each.resolve(name)) for each in (user, member.owner))
        if ours and theirs and ours is not theirs:
            raise LinkageError(
                "LinkageError",
                f"loader constraint violation: the loaders of {dotted(user)} and "
                f"{dotted(member.owner)} have different Class objects for the type {dotted(name)} "
                f"used in the signature of {member.name}",
            )


def _check_field(hierarchy: Hierarchy, method: Method, instruction: Instruction) -> None:
    ref, family, user = instruction.operand, instruction.opcode.family, method.owner
    access.check_class(hierarchy, user, ref.owner)
    field = hierarchy.resolve_field(ref, static=family in (Family.GET_STATIC, Family.PUT_STATIC))
    if not user.is_trusted:
        access.check_member(hierarchy, user, field, ref.owner)
        check_loaders_agree(hierarchy, user, field)
    if field.is_final and not instruction.pushes and not user.is_trusted:
        initialiser = "<clinit>" if field.is_static else "<init>"
        is_in_time = method.name == initialiser or user.java_version < _FINAL_FIELDS_GUARDED_SINCE
        if field.owner is not user or not is_in_time:
            name = f"{dotted(field.owner)}.{field.name}"
            raise illegal_access(f"Update to final field {name} attempted from {dotted(method)}")
    if field.is_static:
        hierarchy.link(field.owner)


def _resolve_method(hierarchy: Hierarchy, user: ClassFile, ref: MemberRef, static: bool) -> Method:
    if user.is_trusted:
        return hierarchy.resolve_method(ref, static)
    access.check_class(hierarchy, user, ref.owner)
    is_interface = ref.owner[0] != "[" and hierarchy.load(ref.owner).is_interface
    if ref.in_interface not in (None, is_interface):
        found, expected = ("interface", "class") if is_interface else ("class", "interface")
        raise incompatible(f"Found {found} {dotted(ref.owner)}, but {expected} was expected")
    callee = hierarchy.resolve_method(ref, static)
    access.check_member(hierarchy, user, callee, ref.owner)
    check_loaders_agree(hierarchy, user, callee)
    return callee


def _check_lambda(hierarchy: Hierarchy, user: ClassFile, site: Dynamic) -> None:
    """A lambda's class is not verified, and passes on what it has captured without a cast."""
    captured = signature(site.descriptor).parameters
    for handle in site.arguments:
        if not isinstance(handle, MethodHandle) or handle.kind < HandleKind.INVOKE_VIRTUAL:
            continue
        ref = handle.member
        _resolve_method(hierarchy, user, ref, static=handle.kind is HandleKind.INVOKE_STATIC)
        parameters = signature(ref.descriptor).parameters
        if handle.kind not in (HandleKind.INVOKE_STATIC, HandleKind.NEW_INVOKE_SPECIAL):
            parameters = (descriptor_of(ref.owner), *parameters)
        for given, wanted in zip(captured, parameters, strict=False):
            if kind_of(given) != kind_of(wanted) or (
                is_reference(given)
                and not hierarchy.is_subtype(
                    *(user.resolve(class_name(t)) for t in (given, wanted))
                )
            ):
                cause = f"a lambda has captured a {dotted(class_name(given))} for '{describe(ref)}'"
                raise LinkageError("BootstrapMethodError", cause)


def _check_call(hierarchy: Hierarchy, user: ClassFile, instruction: Instruction) -> None:
    ref = instruction.operand
    if ref.name == CALL_SITE_METHOD:
        site = user.constant(site_index(ref.owner) or 0)
        if isinstance(site, Dynamic) and site.bootstrap.owner.endswith("/LambdaMetafactory"):
            _check_lambda(hierarchy, user, site)
        return hierarchy.link(hierarchy.load(ref.owner))
    callee = _resolve_method(hierarchy, user, ref, static=instruction.opcode.variant == "static")
    if callee.is_static:
        hierarchy.link(callee.owner)


def check_instruction(hierarchy: Hierarchy, method: Method, instruction: Instruction) -> None:
    """Raises the `LinkageError` that the instruction throws, if it is barred from what it names.

    A cast or a type test resolves its class only for an object, with `access.check_class`.
    """
    user, operand = method.owner, instruction.operand
    if user.is_trusted and not user.is_hidden:
        return
    match instruction.opcode.family:
        case Family.INVOKE:
            _check_call(hierarchy, user, instruction)
        case Family.GET_STATIC | Family.PUT_STATIC | Family.GET_FIELD | Family.PUT_FIELD:
            _check_field(hierarchy, method, instruction)
        case Family.NEW:
            access.check_class(hierarchy, user, operand)
            if not (cls := hierarchy.load(operand)).is_abstract:
                hierarchy.link(cls)
        case Family.NEW_ARRAY:
            access.check_class(hierarchy, user, operand)
        case Family.CONSTANT if isinstance(operand, ClassRef):
            access.check_class(hierarchy, user, operand.name)
        case _:
            pass
