"""Splitting accesses and addresses."""

from functools import reduce
from operator import or_

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import build, layout
from . import limbs
from .parts import Part, is_legal, parts_of
from .splitter import SplitOp, Splitter, Values, integer_width


def _chunks(part: Part) -> list[tuple[int, Attribute]]:
    """The accesses, by offset and type, that touch exactly the bytes of a part."""
    if part.bits is None:
        return [(0, part.type)]
    total = (part.bits + 7) // 8
    sizes = [size for size in (8, 4, 2, 1) if total & size]
    return [(sum(sizes[:at]), build.integer_type(8 * size)) for at, size in enumerate(sizes)]


def _alignment(access: Operation | None, chunk: Attribute) -> int | None:
    """The alignment that a piece of an access must state, if it is less than its type's."""
    stated = None if access is None else access.properties.get("alignment")
    if isinstance(stated, IntegerAttr) and stated.value.data < layout.alignment_of(chunk):
        return stated.value.data
    return None


def read(
    splitter: Splitter, address: SSAValue, type_: Attribute, access: Operation | None = None
) -> Values:
    builder, values = splitter.builder, list[SSAValue]()
    for part in parts_of(type_):
        loaded: list[SSAValue] = []
        for offset, chunk in _chunks(part):
            at = builder.offset(address, part.offset + offset)
            if isinstance(access, ext.VolatileLoadOp):
                loaded.append(builder.value(ext.VolatileLoadOp(at, chunk)))
            else:
                loaded.append(builder.value(build.load(at, chunk, _alignment(access, chunk))))
        values += loaded if part.bits is None else splitter.built(_joined(splitter, loaded, part))
    return values


def _joined(splitter: Splitter, loaded: Values, part: Part) -> limbs.Limbs:
    """A limb that is not full, from its chunks. Memory can hold anything beyond its bits."""
    chunks = zip(splitter.as_limbs(loaded), _chunks(part), strict=True)
    width = integer_width(part.type)
    limb = reduce(or_, (term.resize(width) << 8 * offset for term, (offset, _) in chunks))
    return limbs.cleared([limb], part.bits) if part.bits and part.bits % 8 else [limb]


def write(
    splitter: Splitter, address: SSAValue, value: SSAValue, access: Operation | None = None
) -> None:
    builder, terms = splitter.builder, splitter.terms
    for whole, part in zip(splitter.parts(value), parts_of(value.type), strict=True):
        for offset, chunk in _chunks(part):
            at, piece = builder.offset(address, part.offset + offset), whole
            if part.bits is not None:
                piece = terms.build((terms.term(whole) >> 8 * offset).resize(integer_width(chunk)))
            if isinstance(access, ext.VolatileStoreOp):
                builder.insert(ext.VolatileStoreOp(piece, at))
            else:
                builder.insert(build.store(piece, at, _alignment(access, chunk)))


class SplitLoad(SplitOp):
    """Loads each part."""

    roots = (llvm.LoadOp, ext.VolatileLoadOp)

    def split(self, op: Operation, splitter: Splitter) -> Values:
        (address,), (type_,) = op.operands, op.result_types
        return read(splitter, address, type_, op)


class SplitStore(SplitOp):
    """Stores each part."""

    roots = (llvm.StoreOp, ext.VolatileStoreOp)

    def split(self, op: Operation, splitter: Splitter) -> Values:
        value, address = op.operands
        write(splitter, address, value, op)
        return []


class ResizeIndices(SplitOp):
    """An index, or the count of an `llvm.alloca`, gets 64 bits."""

    roots = (llvm.GEPOp, llvm.AllocaOp)

    def split(self, op: Operation, splitter: Splitter) -> None:
        def resized(index: SSAValue) -> SSAValue:
            width, signed = integer_width(index.type), isinstance(op, llvm.GEPOp)
            (limb,) = limbs.resize(splitter.limbs(index), width, 64, signed)
            return splitter.terms.build(limb)

        op.operands = [each if is_legal(each.type) else resized(each) for each in op.operands]


class SplitBarrier(SplitOp):
    """Keeps each part alive."""

    roots = (ext.BarrierOp,)

    def split(self, op: ext.BarrierOp, splitter: Splitter) -> None:
        op.operands = splitter.parts(*op.args)


PATTERNS = (SplitLoad, SplitStore, ResizeIndices, SplitBarrier)
