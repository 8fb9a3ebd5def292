"""Inline assembly, and the address of a function's frame."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ArrayAttr, StringAttr, UnitAttr
from xdsl.dialects.llvm import LLVMPointerType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    opt_prop_def,
    prop_def,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from ...diagnostics.ir import error_at
from ..definition import op_definition

MODULE_ASSEMBLY = "llvm.module_asm"
"""On a module: the lines of its assembly at file scope."""

LABEL = "!i"
"""The constraint of a label of `asm goto`."""


def module_assembly(module: Operation) -> list[str]:
    if (lines := module.attributes.get(MODULE_ASSEMBLY)) is None:
        return []
    if not isa(lines, ArrayAttr[StringAttr]):
        raise error_at(module, f"'{MODULE_ASSEMBLY}' must be an array of strings")
    return [line.data for line in lines]


def gives_result(constraint: str) -> bool:
    return constraint.startswith("=") and "*" not in constraint


def takes_argument(constraint: str) -> bool:
    return not gives_result(constraint) and not constraint.startswith(("~", "!"))


@op_definition
class AssemblyOp(IRDLOperation):
    """Inline assembly, with LLVM's template and constraints, and a result for each output.

    If it has labels, one more result is the number of the label that it went to, from 1, or 0.
    """

    name = "ext.asm"

    args = var_operand_def()
    outputs = var_result_def()
    text = prop_def(StringAttr)
    constraints = prop_def(StringAttr)
    sideeffect = opt_prop_def(UnitAttr)
    alignstack = opt_prop_def(UnitAttr)
    inteldialect = opt_prop_def(UnitAttr)
    assembly_format = (
        "(`sideeffect` $sideeffect^)? (`alignstack` $alignstack^)?"
        " (`inteldialect` $inteldialect^)? $text `,` $constraints `` `(` $args `)` attr-dict"
        " `:` functional-type($args, $outputs)"
    )

    def __init__(
        self,
        text: str,
        constraints: Sequence[str],
        args: Sequence[SSAValue] = (),
        outputs: Sequence[Attribute] = (),
        words: Sequence[str] = ("sideeffect",),
    ) -> None:
        properties: dict[str, Attribute] = dict.fromkeys(words, UnitAttr())
        properties |= {"text": StringAttr(text), "constraints": StringAttr(",".join(constraints))}
        super().__init__(operands=[args], result_types=[outputs], properties=properties)

    @property
    def listed(self) -> list[str]:
        """The constraints. An operand's number in the text is its place here."""
        return [each for each in self.constraints.data.split(",") if each]

    @property
    def only_computes(self) -> bool:
        """Whether its result depends on its arguments alone, and is all that it does."""
        touches_memory = any("*" in each or each == "~{memory}" for each in self.listed)
        return self.sideeffect is None and not touches_memory and len(self.results) == 1

    def verify_(self) -> None:
        listed = self.listed
        results = sum(map(gives_result, listed)) + (LABEL in listed)
        if (sum(map(takes_argument, listed)), results) != (len(self.args), len(self.results)):
            raise VerifyException("the constraints do not match the arguments and the results")


@op_definition
class FrameAddressOp(IRDLOperation):
    """The frame pointer, beside which the ABI keeps the caller's and the return address."""

    name = "ext.frame_address"

    result = result_def(LLVMPointerType())
    assembly_format = "attr-dict"

    def __init__(self) -> None:
        super().__init__(result_types=[LLVMPointerType()])
