"""Matching rules lane by lane, with constants whose lanes are all alike."""

from xdsl.ir import Attribute, Operation, SSAValue

from ....analysis.folding import Number
from ....dialects.ext.lanes import is_vector, lane_count, lane_type, number_of
from ....dialects.interfaces import Operator, lane_operator_of
from ....ir import operands_of
from ....rewriting.rules.nodes import Bindings, TypeVariable
from .unit import uniform_bits


def operator_in_lanes(op: Operation) -> Operator | None:
    """Only for an op whose operands and result are vectors of one length."""
    types = [each.type for each in (*operands_of(op), *op.results)]
    is_lanewise = all(map(is_vector, types)) and len(set(map(lane_count, types))) == 1
    return lane_operator_of(op) if is_lanewise and len(types) > 1 else None


def number_in_lanes(vector: SSAValue) -> Number | None:
    bits = uniform_bits(vector)
    number = None if bits is None else number_of(bits, lane_type(vector.type))
    return number if number == number else None


class LaneBindings(Bindings):
    operator_of = staticmethod(operator_in_lanes)
    constant_of = staticmethod(number_in_lanes)

    def bind_type(self, variable: TypeVariable, type_: Attribute) -> bool:
        return super().bind_type(variable, lane_type(type_))
