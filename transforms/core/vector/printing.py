"""`vector.print`, as calls to the functions of MLIR's runner library."""

from collections.abc import Sequence

from xdsl.dialects import llvm, vector
from xdsl.dialects.builtin import (
    IndexType,
    IntegerType,
    Signedness,
    StringAttr,
    bf16,
    f16,
    f32,
    f64,
    i16,
    i64,
)
from xdsl.ir import Attribute, Block, SSAValue

from ....diagnostics import Error
from ....dialects.core.vector import accesses
from ....dialects.core.vector.accesses import Punctuation
from ....dialects.core.vector.checks import element_of, shape_of
from ....dialects.ext import abi, build
from ....dialects.ext.lanes import is_vector
from .. import extents
from ..lowering import Lowering, LowerOp, Values
from .staging import Staged

_MARKS = {
    Punctuation.NEWLINE: "printNewline",
    Punctuation.COMMA: "printComma",
    Punctuation.OPEN: "printOpen",
    Punctuation.CLOSE: "printClose",
}
_FLOATS: dict[Attribute, str] = {f32: "printF32", f64: "printF64"}
_HALVES: dict[Attribute, str] = {f16: "printF16", bf16: "printBF16"}
"""These take the bits."""


def _print_mark(lowering: Lowering, mark: Punctuation) -> None:
    if mark is not Punctuation.NONE:
        lowering.call(_MARKS[mark], ())


def _print_scalar(lowering: Lowering, value: SSAValue, type_: Attribute) -> None:
    """`type_` is the one before lowering, which knows whether it has a sign."""
    emit = lowering.emit
    if type_ in _FLOATS:
        lowering.call(_FLOATS[type_], [value])
    elif type_ in _HALVES:
        call = lowering.unit.library.call(_HALVES[type_], [emit.bitcast(value, i16)], None)
        abi.set_passing(call, [abi.Passing(extension=abi.Extension.ZERO)], abi.PLAIN)
        emit.insert(call)
    elif isinstance(type_, IndexType):
        lowering.call("printU64", [value])
    elif isinstance(type_, IntegerType) and type_.bitwidth <= i64.bitwidth:
        is_unsigned = type_.signedness.data is Signedness.UNSIGNED
        wide = emit.resize(value, i64, signed=not is_unsigned and type_.bitwidth > 1)
        lowering.call("printU64" if is_unsigned else "printI64", [wide])
    else:
        raise Error(f"printing a value of the type {type_} is not supported")


def _print_lanes(
    lowering: Lowering, lanes: Staged, shape: Sequence[int], type_: Attribute, outer: extents.Extent
) -> None:
    """A loop for each dimension. `outer` counts the parts of this shape that come before."""
    emit = lowering.emit
    if not shape:
        _print_scalar(lowering, lanes.lane(outer), type_)
        return
    _print_mark(lowering, Punctuation.OPEN)
    zero = lowering.index(0)
    item, comma, done = lowering.new_block([zero]), Block(), Block()
    lowering.jump(item, [zero])
    (counter,) = lowering.enter(item)
    number = extents.add(emit, extents.multiply(emit, outer, shape[0]), counter)
    _print_lanes(lowering, lanes, shape[1:], type_, number)
    following = emit.binary(llvm.AddOp, counter, 1)
    emit.insert(build.cond_br(emit.compare("slt", following, shape[0]), comma, done))
    lowering.enter(comma)
    _print_mark(lowering, Punctuation.COMMA)
    lowering.jump(item, [following])
    lowering.enter(done)
    _print_mark(lowering, Punctuation.CLOSE)


class LowerVectorPrint(LowerOp):
    """Calls `printF32` and its like; for a vector, in loops over a copy in the frame."""

    roots = (vector.PrintOp, accesses.PrintOp)

    def lower(self, op: vector.PrintOp | accesses.PrintOp, lowering: Lowering) -> Values:
        if (source := op.source) is not None and is_vector(source.type):
            lanes, shape = Staged(lowering, lowering[source]), shape_of(source) or (1,)
            _print_lanes(lowering, lanes, shape, element_of(source), 0)
        elif source is not None:
            _print_scalar(lowering, lowering[source], source.type)
        if isinstance(op, vector.PrintOp):
            _print_mark(lowering, Punctuation.NEWLINE)
        elif op.text is None:
            _print_mark(lowering, op.punctuation.data)
        else:
            data = op.text.data.encode() if isinstance(op.text, StringAttr) else op.text.data
            name = lowering.unit.library.string(data + b"\0")
            lowering.call("printString", [lowering.emit(build.address_of(name))])
        return ()


PATTERNS = (LowerVectorPrint,)
