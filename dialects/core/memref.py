"""The ops of MLIR's `memref` dialect that xDSL lacks, and wider forms of some that it has."""

from enum import IntEnum, auto
from typing import ClassVar

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    I32,
    I64,
    AffineMapAttr,
    AnyFloat,
    BoolAttr,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    StringAttr,
    SymbolNameConstraint,
    UnitAttr,
    UnrankedMemRefType,
    i64,
)
from xdsl.ir import Attribute, Dialect
from xdsl.ir.affine import AffineDimExpr
from xdsl.irdl import (
    AnyAttr,
    AttrSizedOperandSegments,
    IRDLOperation,
    VarConstraint,
    base,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import (
    IsTerminator,
    MemoryReadEffect,
    MemoryWriteEffect,
    NoMemoryEffect,
    SymbolOpInterface,
)
from xdsl.utils.exceptions import VerifyException

from ..definition import op_definition

_ANY_RANK = base(MemRefType) | base(UnrankedMemRefType)


class Combining(IntEnum):
    """How `memref.atomic_rmw` and `affine.parallel` combine two values, numbered as in MLIR 22."""

    ADDF = 0
    ADDI = auto()
    ANDI = auto()
    ASSIGN = auto()
    MAXIMUMF = auto()
    MAXNUMF = auto()
    MAXS = auto()
    MAXU = auto()
    MINIMUMF = auto()
    MINNUMF = auto()
    MINS = auto()
    MINU = auto()
    MULF = auto()
    MULI = auto()
    ORI = auto()
    XORI = auto()

    def accepts(self, type_: Attribute) -> bool:
        if self is Combining.ASSIGN:
            return True
        return isinstance(type_, AnyFloat if self.name.endswith("F") else IntegerType | IndexType)


@op_definition
class ReallocOp(IRDLOperation):
    """A row of another length, which starts with the same elements. It may be the same memory."""

    name = "memref.realloc"

    T: ClassVar = VarConstraint("T", AnyAttr())
    source = operand_def(MemRefType.constr(T))
    size = opt_operand_def(IndexType)
    result = result_def(MemRefType.constr(T))
    alignment = opt_prop_def(IntegerAttr[I64])

    def verify_(self) -> None:
        for type_ in (self.source.type, self.result.type):
            assert isinstance(type_, MemRefType)
            if type_.get_num_dims() != 1 or (type_.get_strides(), type_.get_offset()) != ((1,), 0):
                raise VerifyException(f"{type_} must have one dimension and no layout")


@op_definition
class ReshapeOp(IRDLOperation):
    """A row-major view whose sizes are the elements of `shape`."""

    name = "memref.reshape"

    source = operand_def(_ANY_RANK)
    shape = operand_def(MemRefType.constr(base(IndexType) | base(IntegerType)))
    result = result_def(_ANY_RANK)
    traits = traits_def(MemoryReadEffect())

    def verify_(self) -> None:
        shape, result = self.shape.type, self.result.type
        assert isinstance(shape, MemRefType)
        if shape.get_num_dims() != 1:
            raise VerifyException("the shape must have one dimension")
        if isinstance(result, MemRefType) and shape.get_shape() != (result.get_num_dims(),):
            raise VerifyException(f"the shape must have an element for each dimension of {result}")


@op_definition
class TransposeOp(IRDLOperation):
    """A view with the dimensions in another order."""

    name = "memref.transpose"

    source = operand_def(MemRefType)
    result = result_def(MemRefType)
    permutation = prop_def(AffineMapAttr)
    traits = traits_def(NoMemoryEffect())

    @property
    def order(self) -> list[int]:
        """For each dimension of the result, that of the source."""
        results = self.permutation.data.results
        return [each.position if isinstance(each, AffineDimExpr) else -1 for each in results]

    def verify_(self) -> None:
        assert isinstance(self.source.type, MemRefType)
        if sorted(self.order) != list(range(self.source.type.get_num_dims())):
            raise VerifyException(f"{self.permutation} does not permute the source's dimensions")


@op_definition
class AtomicYieldOp(IRDLOperation):
    """Gives the value to store."""

    name = "memref.atomic_yield"

    value = operand_def()
    traits = traits_def(IsTerminator())
    assembly_format = "$value attr-dict `:` type($value)"


@op_definition
class GenericAtomicRMWOp(IRDLOperation):
    """Replaces an element with what the body makes of it, in one step, and gives what it was."""

    name = "memref.generic_atomic_rmw"

    T: ClassVar = VarConstraint("T", AnyAttr())
    memref = operand_def(MemRefType.constr(T))
    indices = var_operand_def(IndexType)
    result = result_def(T)
    body = region_def("single_block")

    def verify_(self) -> None:
        block, types = self.body.block, self.result_types
        end = block.last_op
        if block.arg_types != types or type(end) is not AtomicYieldOp or end.operand_types != types:
            raise VerifyException(f"the body must take and yield one {self.result.type}")


@op_definition
class PrefetchOp(IRDLOperation):
    """Says that an element will soon be needed."""

    name = "memref.prefetch"

    memref = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    isWrite = prop_def(BoolAttr)
    localityHint = prop_def(IntegerAttr[I32])
    isDataCache = prop_def(BoolAttr)


@op_definition
class DistinctObjectsOp(IRDLOperation):
    """Gives its operands, and promises that they do not overlap."""

    name = "memref.distinct_objects"

    arrays = var_operand_def(MemRefType)
    distinct = var_result_def(MemRefType)
    traits = traits_def(NoMemoryEffect())

    def verify_(self) -> None:
        if self.operand_types != self.result_types:
            raise VerifyException("the results must have the types of the operands")


DIALECT = Dialect(
    "memref",
    [
        *(ReallocOp, ReshapeOp, TransposeOp),
        *(GenericAtomicRMWOp, AtomicYieldOp, PrefetchOp, DistinctObjectsOp),
    ],
)

# The reader takes these only where xDSL's class of the same name cannot hold the op.


@op_definition
class ExternalGlobalOp(IRDLOperation):
    """A global that another file defines."""

    name = "memref.global"

    sym_name = prop_def(SymbolNameConstraint())
    sym_visibility = prop_def(StringAttr)
    type = prop_def(MemRefType)
    constant = opt_prop_def(UnitAttr)
    alignment = opt_prop_def(IntegerAttr[I64])
    traits = traits_def(SymbolOpInterface())


@op_definition
class RankOp(IRDLOperation):
    """Of an unranked `memref`."""

    name = "memref.rank"

    source = operand_def(UnrankedMemRefType)
    rank = result_def(IndexType)
    traits = traits_def(NoMemoryEffect())


@op_definition
class ExtractAlignedPointerAsIndexOp(IRDLOperation):
    """Of an unranked `memref`."""

    name = "memref.extract_aligned_pointer_as_index"

    source = operand_def(UnrankedMemRefType)
    aligned_pointer = result_def(IndexType)
    traits = traits_def(NoMemoryEffect())


@op_definition
class MemorySpaceCastOp(IRDLOperation):
    """Of an unranked `memref`."""

    name = "memref.memory_space_cast"

    source = operand_def(UnrankedMemRefType)
    dest = result_def(UnrankedMemRefType)
    traits = traits_def(NoMemoryEffect())


@op_definition
class ReinterpretCastOp(IRDLOperation):
    """Of an unranked `memref`, or to a type that leaves open a size which the op states."""

    name = "memref.reinterpret_cast"

    source = operand_def(_ANY_RANK)
    offsets = var_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    strides = var_operand_def(IndexType)
    static_offsets = prop_def(DenseArrayBase.constr(i64))
    static_sizes = prop_def(DenseArrayBase.constr(i64))
    static_strides = prop_def(DenseArrayBase.constr(i64))
    result = result_def(MemRefType)
    traits = traits_def(NoMemoryEffect())
    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def verify_(self) -> None:
        if not _are_compatible(self.result.type.get_shape(), self.static_sizes.get_values()):
            raise VerifyException(f"the sizes are not those of {self.result.type}")


@op_definition
class CopyOp(IRDLOperation):
    """Between types that do not state the same shape."""

    name = "memref.copy"

    source = operand_def(_ANY_RANK)
    destination = operand_def(_ANY_RANK)
    traits = traits_def(MemoryWriteEffect(), MemoryReadEffect())

    def verify_(self) -> None:
        a, b = self.operand_types
        assert isinstance(a, MemRefType | UnrankedMemRefType)
        assert isinstance(b, MemRefType | UnrankedMemRefType)
        is_alike = a.element_type == b.element_type
        if isinstance(a, MemRefType) and isinstance(b, MemRefType):
            is_alike &= _are_compatible(a.get_shape(), b.get_shape())
        if not is_alike:
            raise VerifyException(f"{a} and {b} must have the same shape and element type")


def _are_compatible(a: tuple[int, ...], b: tuple[int, ...]) -> bool:
    pairs = zip(a, b, strict=False)
    return len(a) == len(b) and all(x == y or DYNAMIC_INDEX in (x, y) for x, y in pairs)
