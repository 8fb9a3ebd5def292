"""Ops without effects, lane by lane. One that has no meaning here is an unknown function."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import reduce

from xdsl.dialects import arith, llvm
from xdsl.dialects.builtin import DenseArrayBase, IntegerType
from xdsl.ir import Attribute, Operation

from ....analysis.folding import ARITY
from ....dialects import ext
from ....dialects.ext import layout
from ....dialects.ext.fast_math import flags_on
from ....dialects.ext.lanes import bits_of, has_integer_lanes
from ....dialects.ext.promises import POISON
from ....dialects.interfaces import CONSTANT, Effects, integer_of, lane_operator_of
from ....dialects.interfaces import Operator as Op
from ..nodes import Function, Node
from ..poison import any_of
from ..program import Assign, Promise
from .arithmetic import DIVISIONS, compute, faults_of_division, flags_of, saturated
from .code import Frame
from .values import Lane, Value, fields_of

_FAST_MATH = ("fastmathFlags", "fastmath")


def identity_of(op: Operation) -> Hashable:
    """All that says what an op does, apart from its operands and its fast-math flags."""
    stated = {**op.attributes, **op.properties}.items()
    kept = frozenset((key, value) for key, value in stated if key not in _FAST_MATH)
    return op.name, kept, *op.operand_types, *op.result_types


def translate_pure(frame: Frame, op: Operation, effects: Effects) -> None:
    code, graph = frame.code, frame.code.graph
    # With such a flag the result is one of many, which no run can know.
    promises = [Promise(flag.value, graph.false) for flag in sorted(flags_on(op), key=str)]
    operands = [frame[each] for each in op.operands]
    if len(op.results) == 1 and (lanes := _known(frame, op, operands)) is not None:
        frame.define(op, op.results[0], lanes, promises)
        return
    identity = identity_of(op)
    given = [node for value in operands for lane in value for node in lane]

    def unknown(what: Hashable, width: int) -> Node:
        return graph.call(Function((identity, what)), given, width)

    if not effects.speculatable:
        code.forbid(op, unknown("faults", 1), f"a '{op.name}' that faults")
    for result in op.results:
        lanes = [
            Lane(unknown((result.index, n), field.width), unknown((result.index, n, POISON), 1))
            for n, field in enumerate(fields_of(result.type))
        ]
        frame.define(op, result, lanes, promises)


def _known(frame: Frame, op: Operation, operands: Sequence[Value]) -> Value | None:
    code, graph = frame.code, frame.code.graph
    fields = fields_of(op.results[0].type)
    operator = lane_operator_of(op)
    if operator is Op.UNDEF:
        if POISON in op.attributes:
            return [Lane(graph.constant(0, field.width), graph.true) for field in fields]
        return [code.undefined(field.width) for field in fields]
    if isinstance(op, ext.FreezeOp):
        return _frozen(frame, op, operands[0])
    kinds = (field for each in op.operands for field in fields_of(each.type))
    if not all(field.is_number for field in (*fields, *kinds)):
        return None
    if (numbers := _constant(op, len(fields))) is not None:
        pairs = zip(numbers, fields, strict=True)
        return [Lane(graph.constant(number, field.width), graph.false) for number, field in pairs]
    if operator is Op.BITCAST:
        return _regrouped(frame, operands[0], [field.width for field in fields])
    if isinstance(op, arith.IndexCastOp):
        is_wider = fields[0].width > operands[0][0].bits.width
        operator = Op.SEXT if is_wider else Op.TRUNC
    if operator is not None:
        return _lane_by_lane(frame, op, operator, operands[: ARITY[operator]])
    return _rearranged(frame, op, operands) or _formula(frame, op, operands)


def _constant(op: Operation, count: int) -> Sequence[int] | None:
    if isinstance(op, llvm.ZeroOp):
        return [0] * count
    if isinstance(op, ext.VectorConstantOp):
        return op.bits.data * (count // len(op.bits.data))
    read = CONSTANT[type(op)]
    number = read(op) if read is not None and count == 1 else None
    return None if number is None else [bits_of(number, fields_of(op.results[0].type)[0].type)]


def _lane_by_lane(frame: Frame, op: Operation, operator: Op, operands: Sequence[Value]) -> Value:
    code, flags = frame.code, flags_of(op)
    fields = fields_of(op.results[0].type)
    source = fields_of(op.operands[0].type)[0].type
    lanes: list[Lane] = []
    for index, field in enumerate(fields):
        given = [value[index % len(value)] for value in operands]  # One bit may select all lanes.
        if operator in DIVISIONS:
            for fault, text in faults_of_division(code.graph, operator, *given):
                code.forbid(op, fault, text)
        lanes.append(compute(code.graph, operator, given, (source, field.type), flags))
    return lanes


def _frozen(frame: Frame, op: ext.FreezeOp, operand: Value) -> Value:
    """The first version may pick what suits the proof, and the second may pick anything."""
    code, graph = frame.code, frame.code.graph
    owner = op.arg.owner
    has_flags = isinstance(owner, Operation) and bool(flags_of(owner))
    is_undefined = isinstance(owner, Operation) and lane_operator_of(owner) is Op.UNDEF
    is_kept = op.result in frame.origins.values()
    lanes: list[Lane] = []
    for lane, (choice, _) in zip(operand, frame.variables(op.result, "choice"), strict=True):
        if code.is_for_runs:
            picked = graph.symbol(f"the pick of freeze {len(frame.choices) + 1}", choice.width)
            frame.choices[Lane(choice, lane.poison)] = choice
            code.add(Assign(op, choice, graph.undefined(choice.width) if code.is_first else picked))
        elif code.is_first and not is_kept:
            choice = lane.bits if has_flags else graph.constant(0, choice.width)
            choice = frame.choices.get(lane, choice)
        else:
            frame.choices[lane] = choice
            code.add(Assign(op, choice, graph.undefined(choice.width), is_arbitrary=True))
        is_picked = graph.true if is_undefined else lane.poison
        lanes.append(Lane(graph.select(is_picked, choice, lane.bits), graph.false))
    return lanes


def _regrouped(frame: Frame, lanes: Value, widths: Sequence[int]) -> Value:
    graph = frame.code.graph
    whole = graph.concat(lane.bits for lane in lanes)
    old, new = lanes[0].bits.width, widths[0]
    return [
        Lane(
            graph.extract(whole, low, new),
            any_of(graph, *(each.poison for each in lanes[low // old : -(-(low + new) // old)])),
        )
        for low in range(0, whole.width, new)
    ]


def _member_at(type_: Attribute, position: DenseArrayBase[IntegerType]) -> slice:
    """Which lanes a member of an aggregate is."""
    start = 0
    for index in position.get_values():
        start += sum(len(fields_of(layout.member_type(type_, n))) for n in range(index))
        type_ = layout.member_type(type_, index)
    return slice(start, start + len(fields_of(type_)))


def _rearranged(frame: Frame, op: Operation, operands: Sequence[Value]) -> Value | None:
    count = len(fields_of(op.results[0].type))
    match op:
        case llvm.ExtractValueOp():
            return operands[0][_member_at(op.container.type, op.position)]
        case llvm.InsertValueOp():
            lanes = [*operands[0]]
            lanes[_member_at(op.container.type, op.position)] = operands[1]
            return lanes
        case ext.SplatOp():
            return [*operands[0]] * count
        case llvm.ShuffleVectorOp():
            both = [*operands[0], *operands[1]]
            unset = frame.code.undefined(both[0].bits.width)
            return [both[pick] if pick >= 0 else unset for pick in map(int, op.mask.get_values())]
        case ext.ExtractElementOp() | llvm.InsertElementOp():
            lanes, index = [*operands[0]], integer_of(op.operands[-1])
            if index is None or not 0 <= index < len(lanes):
                return None
            if isinstance(op, ext.ExtractElementOp):
                return [lanes[index]]
            return [*lanes[:index], *operands[1], *lanes[index + 1 :]]
        case _:
            return None


def _formula(frame: Frame, op: Operation, operands: Sequence[Value]) -> Value | None:
    """Ops that are a few operators, or one unknown function of each lane."""
    graph, field = frame.code.graph, fields_of(op.results[0].type)[0]
    is_integer = has_integer_lanes(op.results[0].type)
    if isinstance(op, ext.ReduceOp) and is_integer:
        operator, types = Op(op.reduction.value), (field.type, field.type)
        lanes = [lane for value in operands for lane in value]
        return [reduce(lambda a, b: compute(graph, operator, (a, b), types), lanes)]

    def in_lane(*bits: Node) -> Node | None:
        match op:
            case ext.MullOp():
                return graph.sum(field.width, ((bits[0], op.factor.value.data),))
            case ext.MulIntegratedOp() if is_integer:
                sign = 1 if op.form is ext.MulForm.MADD else -1
                product = graph.apply(Op.MUL, *bits[:2])
                return graph.sum(field.width, ((product, sign), *((c, 1) for c in bits[2:])))
            case ext.IntrinsicOp() if is_integer:
                return saturated(graph, op.intrinsic.value, *bits)
            case ext.IntrinsicOp():
                return graph.call(Function((op.intrinsic, field.type)), bits, field.width)
            case _:
                return None

    lanes: list[Lane] = []
    for given in zip(*operands, strict=False):
        if (bits := in_lane(*(each.bits for each in given))) is None:
            return None
        lanes.append(Lane(bits, any_of(graph, *(each.poison for each in given))))
    return lanes or None
