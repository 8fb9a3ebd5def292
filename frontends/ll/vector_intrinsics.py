"""LLVM's intrinsics that only vectors have. `intrinsics` checks their arguments and calls them."""

from collections.abc import Callable, Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.exceptions import VerifyException

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import Reduction, build, layout
from ...dialects.ext.expressions import Expression
from ...dialects.ext.lanes import is_vector, lane_bits, lane_count, lane_type, with_lanes
from ...dialects.ext.masked import MaskedAccess

Values = Sequence[SSAValue]
Rule = Callable[[build.Emitter, str, Values, Attribute], SSAValue | None]
"""Is given the intrinsic's name, its arguments and the type of its result."""

RULES: dict[str, tuple[str, Rule]] = {}

_REDUCTIONS = {each.value: each for each in Reduction if not each.startswith(("min", "max"))}
_REDUCTIONS |= {"fmin": Reduction.MINNUM, "fmax": Reduction.MAXNUM}
_REDUCTIONS |= {"fminimum": Reduction.MINIMUM, "fmaximum": Reduction.MAXIMUM}
_WITH_START = ("fadd", "fmul")


def _expands(shape: str, *names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, (shape, rule)))
        return rule

    return register


def _known(value: SSAValue) -> int:
    return build.integer_value(value) or 0


def _verified(emit: build.Emitter, op: ext.ReduceOp | MaskedAccess) -> SSAValue | None:
    try:
        op.verify()
    except VerifyException as error:
        raise Error(f"these are not the intrinsic's arguments: {error}") from None
    return next(iter(emit.insert(op).results), None)


def _pick(emit: build.Emitter, vector: SSAValue, lanes: Sequence[int]) -> SSAValue:
    if not lanes or not all(-1 <= lane < lane_count(vector.type) for lane in lanes):
        raise Error(f"these lanes are not those of {vector.type}")
    return emit.shuffle(vector, vector, lanes)


def _steps(emit: build.Emitter, type_: Attribute) -> SSAValue:
    return emit(build.vector_constant(range(lane_count(type_)), type_))


@_expands("v", *(f"vector.reduce.{each}" for each in _REDUCTIONS if each not in _WITH_START))
@_expands("fv", *(f"vector.reduce.{each}" for each in _WITH_START))
def _reduce(emit: build.Emitter, name: str, arguments: Values, _: Attribute) -> SSAValue | None:
    *start, vector = arguments
    reduction = _REDUCTIONS[name.rpartition(".")[2]]
    return _verified(emit, ext.ReduceOp(reduction, vector, start[0] if start else None))


@_expands("*vvi", *(f"vp.reduce.{each}" for each in _REDUCTIONS))
def _reduce_some(
    emit: build.Emitter, name: str, arguments: Values, output: Attribute
) -> SSAValue | None:
    """A lane that is left out gets a value that changes nothing, which is often the first one."""
    start, vector, mask, length = arguments
    count, kind = lane_count(vector.type), name.rpartition(".")[2]
    if start.type != lane_type(vector.type) or mask.type != with_lanes(vector.type, i1):
        raise Error(f"these are not the arguments that 'llvm.{name}' takes")
    if _known(length) < count:
        lengths = emit.splat(emit.resize(length, i64), count)
        mask = emit.binary(
            llvm.AndOp, mask, emit.compare("ult", _steps(emit, lengths.type), lengths)
        )
    neutral = {"add": 0, "xor": 0, "mul": 1, "fadd": -0.0, "fmul": 1.0}.get(kind)
    filler = emit.splat(start, count) if neutral is None else emit.constant(neutral, vector.type)
    return _reduce(emit, name, [start, emit.select(mask, vector, filler)], output)


_ADJACENT = {
    "masked.load": ext.MaskedLoadOp,
    "masked.store": ext.MaskedStoreOp,
    "masked.expandload": ext.ExpandLoadOp,
    "masked.compressstore": ext.CompressStoreOp,
}


@_expands("pcvv pvv", "masked.load", "masked.expandload")
@_expands("vpcv vpv", "masked.store", "masked.compressstore")
@_expands("vcvv vvv", "masked.gather")
@_expands("vvcv vvv", "masked.scatter")
def _masked(emit: build.Emitter, name: str, arguments: Values, _: Attribute) -> SSAValue | None:
    """Before LLVM 22, the alignment was an argument."""
    is_load = name.endswith(("load", "gather"))
    address, *stated, mask, data = arguments if is_load else (*arguments[1:], arguments[0])
    least = max(_known(stated[0]), 1) if stated else 1
    alignment = least if least < layout.alignment_of(lane_type(data.type)) else None
    if name in _ADJACENT:
        return _verified(emit, _ADJACENT[name](address, mask, data, alignment))
    if not isinstance(lane_type(address.type), llvm.LLVMPointerType):
        raise Error(f"'llvm.{name}' needs a vector of pointers")
    null, bits = emit.constant(0, build.PTR), emit.bitcast(address, with_lanes(address.type, i64))
    kind = ext.GatherOp if is_load else ext.ScatterOp
    return _verified(emit, kind(null, bits, 1, mask, data, alignment))


def _of_integers(name: str, output: Attribute) -> Attribute:
    if not is_vector(output) or lane_type(output) != build.integer_type(lane_bits(output)):
        raise Error(f"'llvm.{name}' does not give {output}")
    return output


@_expands("", "stepvector", "experimental.stepvector")
def _step_vector(emit: build.Emitter, name: str, _: Values, output: Attribute) -> SSAValue:
    return _steps(emit, _of_integers(name, output))


@_expands("i=", "get.active.lane.mask")
def _lanes_below(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    base, limit = arguments
    room = emit.intrinsic(ext.Intrinsic.USUB_SAT, limit, base)
    rooms = emit.splat(room, lane_count(_of_integers(name, output)))
    return emit.compare("ult", _steps(emit, rooms.type), rooms)


@_expands("v", "vector.reverse")
def _reverse(emit: build.Emitter, name: str, arguments: Values, _: Attribute) -> SSAValue:
    return _pick(emit, arguments[0], range(lane_count(arguments[0].type))[::-1])


@_expands("v=", "vector.interleave2")
def _interleave(emit: build.Emitter, name: str, arguments: Values, _: Attribute) -> SSAValue:
    count = lane_count(arguments[0].type)
    return emit.shuffle(
        arguments[0], arguments[1], [at // 2 + at % 2 * count for at in range(2 * count)]
    )


@_expands("v", "vector.deinterleave2")
def _deinterleave(emit: build.Emitter, name: str, arguments: Values, _: Attribute) -> SSAValue:
    (vector,), lanes = arguments, range(lane_count(arguments[0].type))
    return build.pair(emit, _pick(emit, vector, lanes[0::2]), _pick(emit, vector, lanes[1::2]))


@_expands("vc", "vector.extract")
def _extract(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    vector, start = arguments[0], _known(arguments[1])
    return _pick(emit, vector, range(start, start + lane_count(output)))


@_expands("vvc", "vector.insert")
def _insert(emit: build.Emitter, name: str, arguments: Values, _: Attribute) -> SSAValue:
    whole, part, start = arguments[0], arguments[1], _known(arguments[2])
    count, places = lane_count(whole.type), range(start, start + lane_count(part.type))
    if lane_type(whole.type) != lane_type(part.type) or not 0 <= start <= count - len(places):
        raise Error(f"{part.type} is not a part of {whole.type} there")
    moved = _pick(emit, part, [at - start if at in places else -1 for at in range(count)])
    return emit.shuffle(whole, moved, [count + at if at in places else at for at in range(count)])


# A matrix is a vector of its columns, one after another.


@_expands("vcc", "matrix.transpose")
def _transpose(emit: build.Emitter, name: str, arguments: Values, _: Attribute) -> SSAValue:
    matrix, rows, columns = arguments[0], _known(arguments[1]), _known(arguments[2])
    if rows * columns != lane_count(matrix.type):
        raise Error(f"{matrix.type} has not {rows} rows and {columns} columns")
    return _pick(emit, matrix, [c * rows + r for r in range(rows) for c in range(columns)])


@_expands("vvccc", "matrix.multiply")
def _multiply(emit: build.Emitter, name: str, arguments: Values, output: Attribute) -> SSAValue:
    """A sum of the products of each column on the left with its row on the right."""
    left, right, (rows, inner, columns) = arguments[0], arguments[1], map(_known, arguments[2:])
    sizes = lane_count(left.type), lane_count(right.type)
    if sizes != (rows * inner, inner * columns) or lane_type(left.type) != lane_type(right.type):
        raise Error(f"{left.type} and {right.type} are not matrices of these sizes")
    places = [(row, column) for column in range(columns) for row in range(rows)]
    first, *others = (
        Expression(emit, _pick(emit, left, [k * rows + row for row, _ in places]))
        * Expression(emit, _pick(emit, right, [column * inner + k for _, column in places]))
        for k in range(inner)
    )
    return sum(others, first).value
