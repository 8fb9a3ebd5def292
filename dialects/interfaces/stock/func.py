"""xDSL's `func` dialect. New ops in its functions come from `arith` and `cf`."""

from collections.abc import Sequence

from xdsl.dialects import arith, cf, func
from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    FunctionType,
    IndexType,
    IntegerAttr,
    IntegerType,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from ..control import EXIT, Exit
from ..effects import EFFECTS, PURE
from ..symbols import CALL, FUNCTION, Call, Function
from ..values import FLOAT_PREDICATES, INTEGER_PREDICATES, Operator
from ..vocabulary import VOCABULARY, Vocabulary, number_attribute
from . import arith as arith_facts

_COMPARISONS = ((arith.CmpiOp, INTEGER_PREDICATES), (arith.CmpfOp, FLOAT_PREDICATES))


class CoreVocabulary(Vocabulary):
    def jump(self, target: Block, arguments: Sequence[SSAValue] = ()) -> Operation:
        return cf.BranchOp(target, *arguments)

    def conditional(
        self,
        condition: SSAValue,
        if_true: Block,
        true_arguments: Sequence[SSAValue],
        if_false: Block,
        false_arguments: Sequence[SSAValue],
    ) -> Operation:
        return cf.ConditionalBranchOp(condition, if_true, true_arguments, if_false, false_arguments)

    def constant(self, number: int | float, type_: Attribute) -> Operation:
        if isinstance(type_, IndexType):
            return arith.ConstantOp(IntegerAttr(int(number), type_))
        if not isinstance(type_, IntegerType | AnyFloat):
            return super().constant(number, type_)
        value = number_attribute(number, type_)
        return arith.ConstantOp.create(result_types=(type_,), properties={"value": value})

    def compute(
        self, operator: Operator, operands: Sequence[SSAValue], type_: Attribute
    ) -> Operation:
        properties: dict[str, Attribute] = {}
        cls = arith_facts.OPS.get(operator)
        for comparison, predicates in _COMPARISONS:
            if operator in predicates:
                cls = comparison
                properties["predicate"] = number_attribute(predicates.index(operator), i64)
        if cls is None or not all(self.can_select(operand.type) for operand in operands):
            return super().compute(operator, operands, type_)
        return cls.create(operands=operands, result_types=(type_,), properties=properties)

    def can_select(self, type_: Attribute) -> bool:
        return isinstance(type_, IntegerType | IndexType | AnyFloat)


class _Function(Function):
    def is_internal(self, op: Operation) -> bool:
        assert isinstance(op, func.FuncOp)
        private = op.sym_visibility is not None and op.sym_visibility.data == "private"
        # Lowering gives the first a public wrapper, and the second whatever linkage it says.
        is_linked = "llvm.emit_c_interface" in op.attributes or "llvm.linkage" in op.attributes
        return private and not op.is_declaration and not is_linked

    def is_final(self, op: Operation) -> bool:
        return super().is_final(op) and "llvm.linkage" not in op.attributes

    def result_types(self, op: Operation) -> Sequence[Attribute]:
        assert isinstance(op, func.FuncOp)
        return op.function_type.outputs.data

    def can_inline(self, op: Operation) -> bool:
        return "no_inline" not in op.attributes and self.passes_by_value(op)

    def passes_by_value(self, op: Operation) -> bool:
        assert isinstance(op, func.FuncOp)
        return not any("llvm.byval" in each.data for each in op.arg_attrs or ())

    def update_signature(self, op: Operation, kept: Sequence[int], keep_results: bool) -> None:
        assert isinstance(op, func.FuncOp)
        inputs, outputs = op.function_type.inputs.data, op.function_type.outputs.data
        op.function_type = FunctionType.from_lists(
            [inputs[index] for index in kept], outputs if keep_results else ()
        )
        if op.arg_attrs is not None:
            op.arg_attrs = ArrayAttr(op.arg_attrs.data[index] for index in kept)
        if not keep_results:
            op.res_attrs = None


class _Call(Call):
    def verify_callee(self, op: Operation, callee: Operation) -> None:
        expected = FunctionType.from_lists(op.operand_types, op.result_types)
        if not isinstance(callee, func.FuncOp) or callee.function_type != expected:
            raise VerifyException(f"@{self.callee(op)} is not a function of type {expected}")

    def can_rebuild(self, op: Operation) -> bool:
        return True

    def rebuilt(
        self, op: Operation, callee: str, kept: Sequence[int], keep_results: bool
    ) -> Operation:
        arguments = [op.operands[index] for index in kept]
        return func.CallOp(callee, arguments, op.result_types if keep_results else ())


CORE_VOCABULARY = CoreVocabulary()

VOCABULARY.register(CORE_VOCABULARY, func.FuncOp)
FUNCTION.register(_Function(), func.FuncOp)
CALL.register(_Call(), func.CallOp)
EXIT.register(Exit.RETURN, func.ReturnOp)
EFFECTS.register(PURE, func.ReturnOp)
