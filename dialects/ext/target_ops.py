"""Operations that only one CPU has, under the names of LLVM's intrinsics for them."""

from collections.abc import Sequence

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    opt_result_def,
    prop_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure

from ..definition import op_definition

_FORMAT = "$function `` `(` $args `)` attr-dict `:` functional-type($args, $result)"


class TargetIntrinsic(IRDLOperation):
    args = var_operand_def()
    result = opt_result_def()
    function = prop_def(StringAttr)

    def __init__(self, function: str, args: Sequence[SSAValue], type_: Attribute | None) -> None:
        properties = {"function": StringAttr(function)}
        super().__init__(operands=[args], result_types=[type_], properties=properties)


@op_definition
class TargetOp(TargetIntrinsic):
    """A pure function that one CPU has an instruction for:
    `ext.target "x86.bmi.pext.32"(%a, %b) : (i32, i32) -> i32`.
    """

    name = "ext.target"

    traits = traits_def(Pure())
    assembly_format = _FORMAT


@op_definition
class TargetEffectOp(TargetIntrinsic):
    """As `ext.target`, but it may have any effect:
    `ext.target_effect "x86.sse2.pause"() : () -> ()`.
    """

    name = "ext.target_effect"

    assembly_format = _FORMAT
