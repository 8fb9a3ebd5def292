"""The registers that an instruction names, in one form before and after allocation."""

from ...dialects.mach import DEF, Field, Instr, Reg
from ...ir import operands_of


def as_read(field: Field) -> Field:
    """A field without the flags of a definition, so that it equals its uses."""
    return Reg(field.name) if type(field) is Reg else field


def written_by(op: Instr) -> set[Field]:
    return {*op.results, *(as_read(each) for each in op.form.registers if each.flags & DEF)}


def read_by(op: Instr) -> set[Field]:
    named = (as_read(each) for each in op.form.registers if not each.flags & DEF)
    return {*operands_of(op), *named}
