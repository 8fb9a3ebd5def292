"""Library methods that are translated as ops, not as calls."""

from collections.abc import Callable
from functools import partial

from xdsl.dialects.builtin import f32, f64, i32, i64
from xdsl.ir import Attribute, Block, SSAValue

from ....analysis.frequency import WEIGHTS
from ....dialects import ext, hir
from ....dialects.ext import build
from ....dialects.interfaces import Operator, constant_of
from .builder import LIKELY, Builder, Site
from .joins import Join

_ARRAY_COPY = "(Ljava/lang/Object;ILjava/lang/Object;II)"

Expansion = Callable[..., SSAValue | None]
"""Takes the builder, the site and the arguments."""


def _operator(operator: Operator, builder: Builder, site: Site, *arguments: SSAValue) -> SSAValue:
    return builder.compute(operator, *arguments)


def _bit_count(operator: Operator, builder: Builder, site: Site, value: SSAValue) -> SSAValue:
    count = builder.compute(operator, value)
    return builder.compute(Operator.TRUNC, count, type_=i32) if value.type == i64 else count


def _rotate(
    operator: Operator, builder: Builder, site: Site, value: SSAValue, count: SSAValue
) -> SSAValue:
    if value.type == i64:
        count = builder.compute(Operator.ZEXT, count, type_=i64)
    return builder.compute(operator, value, value, count)


def _reinterpret(type_: Attribute, builder: Builder, site: Site, value: SSAValue) -> SSAValue:
    return builder.compute(Operator.BITCAST, value, type_=type_)


def _on_double(intrinsic: ext.Intrinsic, builder: Builder, site: Site, value: SSAValue) -> SSAValue:
    return builder.value(ext.IntrinsicOp(intrinsic, value))


def _class_of(builder: Builder, site: Site, value: SSAValue) -> SSAValue:
    return builder.pure(hir.ClassOfOp, value, builder.non_null(site, value))


def _math(method: str, builder: Builder, site: Site, *arguments: SSAValue) -> SSAValue:
    if ".pow(" in method and constant_of(arguments[1]) == 2:
        return builder.compute(Operator.FMUL, arguments[0], arguments[0])
    return builder.value(hir.MathOp.of(*arguments, subject=method, result=f64, at=site.position()))


def _array_copy(builder: Builder, site: Site, *arguments: SSAValue) -> None:
    """The method itself is called only to check each element, or to throw."""
    native = f"java/lang/VM.copy{_ARRAY_COPY}Z"
    method = f"java/lang/System.arraycopy{_ARRAY_COPY}V"
    if builder.program.method(native) is None:
        builder.throwing(site, hir.CallOp, *arguments, subject=method)
        return
    copied = builder.value(hir.ArrayCopyOp.of(*arguments, subject=native, at=site.position()))
    done, slow, scope = Join(), Block(), builder.scope
    branch = build.cond_br(
        builder.compute(Operator.NE, copied, builder.integer(0)), done.block, slow
    )
    branch.attributes[WEIGHTS] = LIKELY
    builder.follow(builder.end(branch), done, [], scope)
    builder.start(slow, scope)
    builder.throwing(site, hir.CallOp, *arguments, subject=method)
    builder.jump(done, [])
    builder.open(done)


def _table() -> dict[str, Expansion]:
    table: dict[str, Expansion] = {
        "Object.getClass()Ljava/lang/Class;": _class_of,
        "Math.abs(F)F": partial(_operator, Operator.FABS),
        "Math.abs(D)D": partial(_operator, Operator.FABS),
        "Math.multiplyHigh(JJ)J": partial(_operator, Operator.SMULH),
        "Math.unsignedMultiplyHigh(JJ)J": partial(_operator, Operator.UMULH),
        "Float.floatToRawIntBits(F)I": partial(_reinterpret, i32),
        "Float.intBitsToFloat(I)F": partial(_reinterpret, f32),
        "Double.doubleToRawLongBits(D)J": partial(_reinterpret, i64),
        "Double.longBitsToDouble(J)D": partial(_reinterpret, f64),
    }
    table[f"System.arraycopy{_ARRAY_COPY}V"] = _array_copy
    for name in ("sqrt", "floor", "ceil", "rint"):
        exact = partial(_on_double, ext.Intrinsic(name))
        table[f"Math.{name}(D)D"] = table[f"StrictMath.{name}(D)D"] = exact
    unary = ("sin", "cos", "tan", "exp", "log", "log10")
    for name in (*(f"Math.{each}(D)D" for each in unary), "Math.pow(DD)D"):
        table[name] = partial(_math, f"java/lang/{name}")
    for box, t in (("Integer", "I"), ("Long", "J")):
        table |= {
            f"Math.abs({t}){t}": partial(_operator, Operator.ABS),
            f"Math.min({t}{t}){t}": partial(_operator, Operator.SMIN),
            f"Math.max({t}{t}){t}": partial(_operator, Operator.SMAX),
            f"{box}.reverseBytes({t}){t}": partial(_operator, Operator.BSWAP),
            f"{box}.bitCount({t})I": partial(_bit_count, Operator.CTPOP),
            f"{box}.numberOfLeadingZeros({t})I": partial(_bit_count, Operator.CTLZ),
            f"{box}.numberOfTrailingZeros({t})I": partial(_bit_count, Operator.CTTZ),
            f"{box}.rotateLeft({t}I){t}": partial(_rotate, Operator.FSHL),
            f"{box}.rotateRight({t}I){t}": partial(_rotate, Operator.FSHR),
        }
    return {f"java/lang/{name}": expansion for name, expansion in table.items()}


INTRINSICS = _table()
"""By the method's name in HIR."""
