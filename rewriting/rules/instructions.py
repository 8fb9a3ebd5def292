"""The nodes for machine instructions in SSA form.

A value variable stands for any field that is no number, and a constant for an immediate.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.utils.exceptions import VerifyException

from ...dialects.interfaces import Inexpressible
from ...dialects.mach import KILLED, Effect, Field, Flagged, Instr, Reg, Value, reg_class
from ...ir import users_of
from .nodes import AnyValue, Bindings, Node, Output

ROOT = object()
"""The key under which the op that is to be replaced is bound."""


@dataclass(eq=False, repr=False, kw_only=True)
class Fixed(Node):
    value: object

    @property
    def is_constant(self) -> bool:
        return False


@dataclass(eq=False, repr=False, kw_only=True)
class Execute(Node):
    """An instruction. Only the root of a source, or of a target, may touch memory."""

    op_class: type[Instr]
    single_use: bool = False

    @property
    def is_constant(self) -> bool:
        return False

    def match(self, value: SSAValue, found: Bindings) -> bool:
        if type(value) is not OpResult or not isinstance(op := value.op, Instr):
            return False
        return op.effect is Effect.NONE and self.match_op(op, found) and found.bind(self.key, value)

    def match_op(self, op: Operation, found: Bindings) -> bool:
        if not isinstance(op, self.op_class) or op.effect is Effect.UNKNOWN:
            return False
        found.values.setdefault(ROOT, op)
        return self.match_fields(op.flagged_fields[op.opcode.def_count :], found)

    def match_fields(self, flagged: Sequence[Field], found: Bindings) -> bool:
        fields = [_plain(field) for field in flagged]
        if len(fields) != len(self.operands) or any(type(each) is Flagged for each in fields):
            return False
        return all(map(_match_field, self.operands, fields, [found] * len(fields)))

    def build(self, found: Bindings, output: Output) -> SSAValue:
        if self.key not in found.values:
            opcode = self.op_class.opcode
            op = self.op_class(reg_class(opcode.kinds[0]), *self.build_fields(found, output))
            output.rewriter.insert_before(_checked(op), output.anchor)
            found.values[self.key] = op.result
        return found.values[self.key]

    def replace(self, op: Operation, found: Bindings, output: Output) -> None:
        """The new instruction takes over the class of the result, and the memory accesses."""
        if self.key in found.values:
            return super().replace(op, found, output)
        if not isinstance(op, Instr):
            raise Inexpressible("an instruction outside a machine function")
        new = self.op_class(*op.result_types, *self.build_fields(found, output))
        new.set_words("memory", op.words("memory"))
        output.rewriter.replace(op, _checked(new))

    def build_fields(self, found: Bindings, output: Output) -> list[Field]:
        return [_build_field(node, found, output) for node in self.operands]


def _plain(field: Field) -> Field:
    """Whoever writes MIR works out again which use is the last."""
    if type(field) is Flagged and field.place == Value(KILLED):
        return field.value
    return field.with_flags(field.flags & ~KILLED) if type(field) is Reg else field


def _match_field(node: Node, field: Field, found: Bindings) -> bool:
    if type(field) is int:
        return node.is_constant and node.match_number(field, found)
    match node:
        case Fixed():
            return node.value == field
        case AnyValue():
            return found.bind(node.key, field)
    if not (isinstance(node, Execute) and isinstance(field, SSAValue)):
        return False
    return (not node.single_use or _has_one_real_use(field)) and node.match(field, found)


def _has_one_real_use(value: SSAValue) -> bool:
    """Debug information must not change the code."""
    users = users_of(value)
    return sum(not (getattr(op, "mir_name", None) or "").startswith("DBG_") for op in users) == 1


def _build_field(node: Node, found: Bindings, output: Output) -> Field:
    if isinstance(node, Fixed):
        return node.value  # pyright: ignore[reportReturnType]
    if not node.is_constant:
        return node.build(found, output)
    if type(number := node.number(found)) is not int:
        raise Inexpressible("an immediate without a value")
    return number


def _checked(op: Instr) -> Instr:
    try:
        op.opcode.check(op.form)
    except VerifyException as error:
        op.drop_all_references()
        raise Inexpressible(str(error)) from None
    return op
