"""Building ops on registers, with those that a unit lacks made of others that it has."""

from collections.abc import Callable, Sequence
from functools import partial

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....analysis.folding import NEGATED, SWAPPED, signed
from ....analysis.terms import Term
from ....dialects import ext
from ....dialects.ext import Intrinsic, build
from ....dialects.ext.lanes import has_float_lanes, is_vector, lane_bits, lane_count, with_lanes
from ....dialects.interfaces import Operator
from ....dialects.interfaces.stock.llvm import LLVM_VOCABULARY
from ..expand import float_extreme
from ..formulas import formula_for, with_sign
from .division import DIVISIONS, divided
from .unit import SHIFTS, Form, VectorUnit, comparison_name, mask_lane, uniform_bits

_RESIZES = (llvm.TruncOp, llvm.ZExtOp, llvm.SExtOp)
_AS_SIGNED = {Operator(f"u{way}"): Operator(f"s{way}") for way in ("lt", "le", "gt", "ge")}


class Lacking(Exception):
    """The unit cannot do this in its registers."""


class RegisterEmitter(build.Emitter):
    """Its masks have lanes as wide as those that they go with. `place` inserts each op."""

    def __init__(self, unit: VectorUnit, place: Callable[[Operation], object]) -> None:
        super().__init__(Block())
        self.unit = unit
        self.place = place

    def insert(self, op: Operation) -> Operation:
        if not self.unit.takes(op):
            raise Lacking
        self.place(op)
        return op

    def __call__(self, op: Operation) -> SSAValue:
        if self.unit.takes(op):
            self.place(op)
            return op.results[0]
        if not all(self.unit.holds(each.type) for each in (*op.operands, *op.results)):
            raise Lacking
        value = self._expanded(op)
        op.drop_all_references()
        return value

    def compare(self, predicate: str, lhs: SSAValue, rhs: SSAValue | int | float) -> SSAValue:
        return self(ext.CompareOp(predicate, lhs, self._operand(rhs, lhs), _words(lhs.type)))

    def select(self, condition: SSAValue, then: SSAValue, otherwise: SSAValue | int) -> SSAValue:
        otherwise, maker = self._operand(otherwise, then), condition.owner
        if not is_vector(condition.type):
            word = self.resize(condition, mask_lane(then.type), signed=True)
            condition = self.splat(word, lane_count(then.type))
        elif type(maker) is llvm.XOrOp and uniform_bits(maker.rhs):
            condition, then, otherwise = maker.lhs, otherwise, then
        return self(ext.BlendOp(condition, then, otherwise))

    def _expanded(self, op: Operation) -> SSAValue:
        match op:
            case ext.CompareOp():
                name = comparison_name(op.predicate.data, op.lhs.type)
                return self._comparison(Operator(name), op.lhs, op.rhs)
            case ext.BlendOp():
                return self._on_bits(lambda mask, a, b: b ^ ((a ^ b) & mask), op)
            case llvm.FNegOp():
                return self._on_bits(lambda x: x ^ (1 << (x.width - 1)), op)
            case ext.IntrinsicOp(intrinsic=Intrinsic.FABS | Intrinsic.COPYSIGN):
                return self._on_bits(with_sign, op)
            case ext.IntrinsicOp(intrinsic=Intrinsic.MINIMUM | Intrinsic.MAXIMUM):
                return float_extreme(self, op.intrinsic, *op.args)
            case ext.IntrinsicOp() if (formula := formula_for(op.intrinsic)) is not None:
                return self._on_bits(formula, op)
            case _ if isinstance(op, SHIFTS) and (count := uniform_bits(op.rhs)) is not None:
                if not 0 < count < lane_bits(op.lhs.type):
                    return op.lhs
            case _ if isinstance(op, DIVISIONS) and uniform_bits(op.rhs):
                return self._on_bits(partial(divided, type(op)), op)
            case _ if isinstance(op, _RESIZES):
                return self._in_steps(op)
            case _:
                pass
        raise Lacking

    def _in_steps(self, op: Operation) -> SSAValue:
        """A resize by more than a factor of two."""
        (value,), (type_,) = op.operands, op.result_types
        old, new = lane_bits(value.type), lane_bits(type_)
        if (middle := 2 * old if new > old else old // 2) == new:
            raise Lacking
        is_signed = type(op) is llvm.SExtOp
        halfway = self.resize(value, build.integer_type(middle), is_signed)
        return self.resize(halfway, type_, is_signed)

    def _comparison(self, operator: Operator, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
        def predicate(each: Operator) -> str:
            return each.value.removeprefix("f") if has_float_lanes(lhs.type) else each.value

        for tested, is_negated in ((operator, False), (NEGATED[operator], True)):
            for known, operands in ((tested, (lhs, rhs)), (SWAPPED[tested], (rhs, lhs))):
                if self.unit.has(Form(known.value, lhs.type)):
                    mask = self.compare(predicate(known), *operands)
                    return self.binary(llvm.XOrOp, mask, -1) if is_negated else mask
        if operator in _AS_SIGNED:
            sign = 1 << (lane_bits(lhs.type) - 1)
            lhs, rhs = (self.binary(llvm.XOrOp, each, sign) for each in (lhs, rhs))
            return self.compare(_AS_SIGNED[operator].value, lhs, rhs)
        if operator is Operator.FONE:
            return self.binary(
                llvm.OrOp, self.compare("olt", lhs, rhs), self.compare("ogt", lhs, rhs)
            )
        if operator is Operator.FORD:
            return self.binary(
                llvm.AndOp, self.compare("oeq", lhs, lhs), self.compare("oeq", rhs, rhs)
            )
        if operator in (Operator.FUEQ, Operator.FUNO):
            return self.binary(llvm.XOrOp, self._comparison(NEGATED[operator], lhs, rhs), -1)
        raise Lacking

    def _on_bits(self, formula: Callable[..., Term], op: Operation) -> SSAValue:
        """A formula for integers, in each lane of the op's operands."""
        (type_,), width = op.result_types, lane_bits(op.results[0].type)
        inputs = [self.bitcast(each, _words(type_)) for each in op.operands]
        terms = [
            Term(width, index=index)
            if (bits := uniform_bits(each)) is None
            else Term(width, number=signed(bits, width))
            for index, each in enumerate(op.operands)
        ]

        def constant(number: int, bits: int) -> SSAValue:
            return self.constant(number, with_lanes(type_, build.integer_type(bits)))

        return self.bitcast(formula(*terms).evaluate(inputs, constant, self._step), type_)

    def _step(self, step: Term, operands: Sequence[SSAValue]) -> SSAValue:
        assert step.operator is not None
        if not step.inputs and step.width > 1:
            lane = build.integer_type(step.width)
            return self.constant(step.fold([]), with_lanes(operands[0].type, lane))
        if step.operator in SWAPPED:
            return self.compare(step.operator.value, *operands)
        if step.operator is Operator.SELECT:
            return self.select(*operands)
        type_ = with_lanes(operands[0].type, build.integer_type(step.width))
        return self(LLVM_VOCABULARY.compute(step.operator, operands, type_))


def _words(type_: Attribute) -> Attribute:
    return with_lanes(type_, mask_lane(type_))
