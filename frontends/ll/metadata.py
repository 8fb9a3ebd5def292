"""Metadata. A node is read only when something that matters names it."""

from ...diagnostics import Error
from ...dialects.llvm_syntax.tokens import Cursor, name_of
from . import dropped
from .checks import check_attachment, check_module_flag
from .unit import Unit


def read_attachment(cursor: Cursor) -> tuple[str, str]:
    """The two halves of `!kind !node`."""
    if cursor.token[:1] != "!":
        raise cursor.expected("metadata")
    check_attachment(kind := name_of(cursor.advance()))
    if cursor.token[:1] != "!":
        raise cursor.expected("metadata")
    node = cursor.advance()
    if cursor.token in ("(", "{") and not node[1:].isdecimal():
        cursor.skip_group()
    return kind, node


def promises_progress(unit: Unit, loop: str) -> bool:
    """Whether the `!llvm.loop` node of this name says that the loop ends or has effects."""
    properties = (members_of(unit, each) for each in members_of(unit, loop) if each != loop)
    return any(each[:1] == ['!"llvm.loop.mustprogress"'] for each in properties)


def branch_counts(unit: Unit, profile: str) -> list[int]:
    """Those of the `!prof` node of this name. One of another kind has none."""
    members = members_of(unit, profile)
    numbers = [each for each in members if each.removeprefix("-").isdecimal() and len(each) < 24]
    is_branch = members[:1] == ['!"branch_weights"']
    return [int(each) % (1 << 32) for each in numbers] if is_branch else []


def check_named_metadata(unit: Unit) -> None:
    for name, offset in unit.metadata.items():
        if name[0] != "!" or name[1:].isdecimal() or name[1:] in dropped.NAMED_METADATA:
            continue
        members = members_of(unit, name)
        if name == "!llvm.module.flags":
            for flag in members:
                _check_flag(unit, flag, unit.metadata.get(flag, offset))
        elif members:
            raise unit.source.error(offset, f"the metadata '{name}' is not supported")


def _check_flag(unit: Unit, node: str, offset: int) -> None:
    members = members_of(unit, node)
    try:
        if len(members) != 3:
            raise Error("a module flag must have a behaviour, a name and a value")
        name, value = (name_of(each) if each[:2] == '!"' else each for each in members[1:])
        check_module_flag(name, value)
        if value != "0":
            unit.set_flags.add(name)
    except Error as error:
        raise unit.placed(error, offset) from None


def members_of(unit: Unit, name: str) -> list[str]:
    """The last token of each member of a `!{...}`. Any other node has none."""
    if name not in unit.metadata:
        return []
    cursor = Cursor(unit.source, unit.metadata[name])
    cursor.advance()
    cursor.expect("=")
    cursor.accept("distinct")
    if not (cursor.accept("!") and cursor.accept("{")):
        return []

    def member() -> str:
        last = ""
        while cursor.token not in (",", "}", ""):
            if cursor.token in ("(", "[", "{"):
                cursor.skip_group()
            else:
                last = cursor.advance()
        return last

    return cursor.items("}", member)
