"""`ext.vector`, in which stored IR may have its vectors. No pass makes it.

`ext-legalize`, selection and `-t ll` each turn it into the ordinary ops that mean the same.
"""

from enum import StrEnum

from xdsl.dialects.builtin import VectorType, f32, i32
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, SpacedOpaqueSyntaxAttribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from ..definition import op_definition
from .build import integer_value

LANES = 4
INTEGERS = VectorType(i32, [LANES])
FLOATS = VectorType(f32, [LANES])


class Lanewise(StrEnum):
    """Each acts on every lane as LLVM's instruction of its name does, but for those described."""

    SPLAT = "splat"
    """Its scalar operand in every lane."""
    IOTA = "iota"
    """0, 1, 2, 3."""
    LANE = "lane"
    """The lane that a constant numbers."""
    SELECT = "select"
    """By a mask, whose lanes are all ones or all zeros. Comparisons give such masks."""
    ADD = "add"
    SUB = "sub"
    MUL = "mul"
    SMULH = "smulh"
    """The high half of the signed product."""
    AND = "and"
    OR = "or"
    XOR = "xor"
    SMIN = "smin"
    SMAX = "smax"
    EQ = "eq"
    SGT = "sgt"
    SHL = "shl"
    """All three shift by a constant scalar from 1 to 31."""
    LSHR = "lshr"
    ASHR = "ashr"
    SITOFP = "sitofp"
    FADD = "fadd"
    FSUB = "fsub"
    FMUL = "fmul"
    FDIV = "fdiv"
    FOEQ = "foeq"
    FOGT = "fogt"
    FOGE = "foge"


_I, _F = INTEGERS, FLOATS
_FORMS: dict[str, list[tuple[Attribute, ...]]] = {
    "splat": [(i32, _I), (f32, _F)],
    "iota": [(_I,)],
    "lane": [(_I, i32, i32), (_F, i32, f32)],
    "select": [(_I, _I, _I, _I), (_I, _F, _F, _F)],
    "add sub mul smulh and or xor smin smax eq sgt": [(_I, _I, _I)],
    "shl lshr ashr": [(_I, i32, _I)],
    "sitofp": [(_I, _F)],
    "fadd fsub fmul fdiv": [(_F, _F, _F)],
    "foeq fogt foge": [(_F, _F, _I)],
}
"""The types of the operands, and then of the result."""
_SIGNATURES = {Lanewise(name): forms for names, forms in _FORMS.items() for name in names.split()}
_IMMEDIATES = {
    Lanewise.LANE: range(LANES),
    **dict.fromkeys((Lanewise.SHL, Lanewise.LSHR, Lanewise.ASHR), range(1, 32)),
}


@irdl_attr_definition
class LanewiseAttr(EnumAttribute[Lanewise], SpacedOpaqueSyntaxAttribute):  # pyright: ignore[reportInvalidTypeArguments]
    name = "ext.lanewise"


@op_definition
class VectorOp(IRDLOperation):
    """An operation on four lanes of `i32` or `f32` at once, which is only read:
    `ext.vector add(%a, %b) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>`.
    """

    name = "ext.vector"

    args = var_operand_def()
    result = result_def()
    kind = prop_def(LanewiseAttr)
    traits = traits_def(Pure())

    assembly_format = "$kind `` `(` $args `)` attr-dict `:` functional-type($args, $result)"

    def __init__(self, kind: Lanewise, *args: SSAValue) -> None:
        given = tuple(arg.type for arg in args)
        result = next(form[-1] for form in _SIGNATURES[kind] if form[:-1] == given)
        super().__init__(
            operands=[args], result_types=[result], properties={"kind": LanewiseAttr(kind)}
        )

    @property
    def lanewise(self) -> Lanewise:
        return self.kind.data

    @property
    def immediate(self) -> int:
        """The lane's number, or the count of a shift."""
        return integer_value(self.args[1]) or 0

    def verify_(self) -> None:
        kind = self.lanewise
        if (*self.operand_types, self.result.type) not in _SIGNATURES[kind]:
            raise VerifyException(f"{kind} is not defined on these types")
        if (allowed := _IMMEDIATES.get(kind)) and integer_value(self.args[1]) not in allowed:
            raise VerifyException(f"{kind} needs a constant from {allowed[0]} to {allowed[-1]}")
