"""Splitting the ops that compute: on integers of any width, and on aggregates."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import Float32Type, IntegerType
from xdsl.ir import Operation, SSAValue

from ....diagnostics import Error
from ....dialects import ext
from ....dialects.ext import build
from ....dialects.interfaces import Operator, integer_of, operator_of
from . import limbs
from .control import unpacked
from .parts import Signature, member_range, parts_of
from .splitter import SplitOp, Splitter, Values, integer_width

_SIGNED = frozenset({Operator.SDIV, Operator.SREM, Operator.SITOFP, Operator.FPTOSI})
_SUPPORT_FUNCTIONS = {
    Operator.SDIV: "__divti3",
    Operator.UDIV: "__udivti3",
    Operator.SREM: "__modti3",
    Operator.UREM: "__umodti3",
    Operator.SITOFP: "__floatti{}",
    Operator.UITOFP: "__floatunti{}",
    Operator.FPTOSI: "__fix{}ti",
    Operator.FPTOUI: "__fixuns{}ti",
}


def _operator(op: Operation) -> Operator:
    operator = operator_of(op)
    assert operator is not None
    return operator


class SplitConstant(SplitOp):
    """A constant for each part. What is undefined becomes zero."""

    roots = (llvm.UndefOp, llvm.ZeroOp, llvm.ConstantOp)

    def split(self, op: Operation, splitter: Splitter) -> Values:
        (result,) = op.results
        number = (
            (integer_of(result) or 0) % (1 << integer_width(result.type)) if op.properties else 0
        )
        return [
            splitter.builder.constant(number >> 64 * at, part.type)
            for at, part in enumerate(parts_of(result.type))
        ]


class SplitExtract(SplitOp):
    """A member is some of its aggregate's parts."""

    roots = (llvm.ExtractValueOp,)

    def split(self, op: llvm.ExtractValueOp, splitter: Splitter) -> Values:
        member = member_range(op.container.type, op.position.get_values())
        return splitter.parts(op.container)[member]


class SplitInsert(SplitOp):
    """A member's parts take the place of some of its aggregate's."""

    roots = (llvm.InsertValueOp,)

    def split(self, op: llvm.InsertValueOp, splitter: Splitter) -> Values:
        parts = splitter.parts(op.container)
        parts[member_range(op.container.type, op.position.get_values())] = splitter.parts(op.value)
        return parts


class SplitFreeze(SplitOp):
    """Freezes each part."""

    roots = (ext.FreezeOp,)

    def split(self, op: ext.FreezeOp, splitter: Splitter) -> Values:
        return [splitter.builder.value(ext.FreezeOp(part)) for part in splitter.parts(op.arg)]


class SplitCarrierCast(SplitOp):
    """A vector with unusual lanes has the parts of the value that carries its bits."""

    roots = (llvm.BitcastOp,)

    def split(self, op: llvm.BitcastOp, splitter: Splitter) -> Values:
        if parts_of(op.arg.type) != parts_of(op.result.type):
            raise Error(f"'{op.name}' is not supported on these types")
        return splitter.parts(op.arg)


class SplitSelect(SplitOp):
    """Selects each part."""

    roots = (llvm.SelectOp,)

    def split(self, op: llvm.SelectOp, splitter: Splitter) -> Values:
        pairs = zip(splitter.parts(op.lhs), splitter.parts(op.rhs), strict=True)
        return [splitter.terms.compute(Operator.SELECT, (op.cond, a, b), a.type) for a, b in pairs]


class SplitArithmetic(SplitOp):
    """Does an operator limb by limb."""

    roots = (
        *(llvm.AndOp, llvm.OrOp, llvm.XOrOp, llvm.AddOp, llvm.SubOp, llvm.MulOp),
        *(llvm.ShlOp, llvm.LShrOp, llvm.AShrOp, llvm.ICmpOp),
    )

    def split(self, op: Operation, splitter: Splitter) -> Values:
        lhs, rhs = op.operands
        width = integer_width(lhs.type)
        result = limbs.binary(_operator(op), splitter.limbs(lhs), splitter.limbs(rhs), width)
        return splitter.built(result)


class SplitResize(SplitOp):
    """Drops limbs, or adds some."""

    roots = (llvm.TruncOp, llvm.ZExtOp, llvm.SExtOp)

    def split(self, op: Operation, splitter: Splitter) -> Values:
        (value,), signed = op.operands, isinstance(op, llvm.SExtOp)
        old, new = integer_width(value.type), integer_width(op.results[0].type)
        return splitter.built(limbs.resize(splitter.limbs(value), old, new, signed))


class ComputeAtFullWidth(SplitOp):
    """Extends the integers to 32, 64 or 128 bits, where an instruction or a function exists."""

    roots = (
        *(llvm.SDivOp, llvm.UDivOp, llvm.SRemOp, llvm.URemOp),
        *(llvm.SIToFPOp, ext.UIToFPOp, ext.FPToSIOp, ext.FPToUIOp),
    )

    def split(self, op: Operation, splitter: Splitter) -> Values:
        operator, (result,), builder = _operator(op), op.results, splitter.builder
        types = [each.type for each in (*op.operands, result)]
        width = next(integer_width(each) for each in types if type(each) is IntegerType)
        full = next((full for full in (32, 64, 128) if width <= full), None)
        if full is None:
            raise Error(f"'{op.name}' is not supported beyond 128 bits")
        operands: list[SSAValue] = []
        for each in op.operands:
            if type(each.type) is IntegerType:
                extended = limbs.resize(splitter.limbs(each), width, full, operator in _SIGNED)
                operands += splitter.built(extended)
            else:
                operands.append(each)
        is_integer = type(result.type) is IntegerType
        output = build.integer_type(full) if is_integer else result.type
        if full <= 64:
            parts = [builder.value(type(op).create(operands=operands, result_types=[output]))]
        else:
            mode = "sf" if any(isinstance(each, Float32Type) for each in types) else "df"
            name = _SUPPORT_FUNCTIONS[operator].format(mode)
            output = Signature.of([], [], output, splitter.triple).output
            parts = unpacked(builder.insert(splitter.library.call(name, operands, output)), builder)
        if not is_integer:
            return parts
        return splitter.built(limbs.resize(splitter.as_limbs(parts), full, width, signed=False))


PATTERNS = (
    *(SplitConstant, SplitExtract, SplitInsert, SplitFreeze, SplitSelect, SplitCarrierCast),
    *(SplitArithmetic, SplitResize, ComputeAtFullWidth),
)
