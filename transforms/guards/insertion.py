"""Writes checks into a module of core dialects, whose tensors have become `memref`s."""

from dataclasses import dataclass
from typing import Any, cast

from xdsl.dialects import arith, llvm, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    BoolAttr,
    IndexType,
    MemRefType,
    ModuleOp,
    StridedLayoutAttr,
    UnrealizedConversionCastOp,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr

from ...dialects import ext
from ...dialects.core.memref import RankOp
from ...dialects.ext import Intrinsic, build, lanes
from ...rewriting import Pattern, Rewriter, apply_once
from ..core.types import lower_type
from ..ext.emitter import PatternEmitter
from .demands import is_masked_transfer
from .failures import Failure, Failures, Name, any_lane, source_of
from .formulas import is_ranked
from .naming import failure_of
from .placement import Check, Placement
from .quantities import Applied, Atom, Extent, Function, Measure, Quantity
from .requirements import Complaint, Lanes


class _Writer:
    """Computes quantities at one place, each once, as `i64`."""

    def __init__(self, emit: build.Emitter) -> None:
        self.emit = emit
        self._computed: dict[Quantity | Atom, SSAValue] = {}

    def violation(self, check: Check) -> SSAValue:
        emit, requirement = self.emit, check.requirement
        value, limit = self[check.value], self[requirement.limit]
        if requirement.lanes is not None:
            return self._has_stray_lane(requirement.lanes, value, limit)
        is_wrong = emit.compare("ne" if requirement.is_exact else "uge", value, limit)
        for start, stop in requirement.guards:
            if start.terms or stop.terms:
                runs = emit.compare("slt", self[start], self[stop])
                is_wrong = emit.binary(llvm.AndOp, is_wrong, runs)
        return is_wrong

    def _has_stray_lane(self, used: Lanes, start: SSAValue, limit: SSAValue) -> SSAValue:
        emit, mask = self.emit, self.lowered(used.mask)
        count = lanes.lane_count(mask.type)
        if used.offsets is not None:
            offsets = emit.resize(self.lowered(used.offsets), i64, signed=True)
        else:
            offsets = emit(build.vector_constant(range(count), lanes.vector_type(i64, count)))
        if used.are_packed:
            total = emit(ext.ReduceOp(ext.Reduction.ADD, emit.resize(mask, i64)))
            mask = emit.compare("ult", offsets, emit.splat(total, count))
        places = emit.binary(llvm.AddOp, offsets, emit.splat(start, count))
        is_outside = emit.compare("uge", places, emit.splat(limit, count))
        return any_lane(emit, emit.binary(llvm.AndOp, mask, is_outside))

    def lowered(self, value: SSAValue) -> SSAValue:
        type_ = lower_type(value.type)
        if type_ == value.type:
            return value
        return self.emit(UnrealizedConversionCastOp.get([value], [type_]))

    def __getitem__(self, quantity: Quantity) -> SSAValue:
        if quantity not in self._computed:
            emit, total = self.emit, None
            for atom, coefficient in quantity.terms.items():
                if atom not in self._computed:
                    self._computed[atom] = self._atom(atom)
                term = self._computed[atom]
                if coefficient != 1:
                    term = emit.binary(llvm.MulOp, term, coefficient)
                total = term if total is None else emit.binary(llvm.AddOp, total, term)
            if total is None:
                total = emit.constant(quantity.constant, i64)
            elif quantity.constant:
                total = emit.binary(llvm.AddOp, total, quantity.constant)
            self._computed[quantity] = total
        return self._computed[quantity]

    def _atom(self, atom: Atom) -> SSAValue:
        if isinstance(atom, Applied):
            return self._applied(atom.function, self[atom.lhs], self[atom.rhs])
        value = self._extent(atom) if isinstance(atom, Extent) else atom
        return self.emit.resize(self.lowered(value), i64, signed=True)

    def _applied(self, function: Function, lhs: SSAValue, rhs: SSAValue) -> SSAValue:
        emit = self.emit
        if function is Function.PRODUCT:
            return emit.binary(llvm.MulOp, lhs, rhs)
        if function in (Function.MIN, Function.MAX):
            extreme = Intrinsic.SMIN if function is Function.MIN else Intrinsic.SMAX
            return emit.intrinsic(extreme, lhs, rhs)
        if (build.integer_value(rhs) or 0) < 1:  # It may be, where a guard is false.
            rhs = emit.intrinsic(Intrinsic.SMAX, rhs, emit.constant(1, i64))
        # For a negative x, x // y is ~(~x // y).
        sign = emit.binary(llvm.AShrOp, lhs, 63)
        magnitude = emit.binary(llvm.UDivOp, emit.binary(llvm.XOrOp, lhs, sign), rhs)
        quotient = emit.binary(llvm.XOrOp, magnitude, sign)
        if function is Function.QUOTIENT:
            return quotient
        return emit.binary(llvm.SubOp, lhs, emit.binary(llvm.MulOp, quotient, rhs))

    def index(self, number: int) -> SSAValue:
        return self.emit(arith.ConstantOp.from_int_and_width(number, IndexType()))

    def _extent(self, extent: Extent) -> SSAValue:
        emit, array = self.emit, extent.array
        if extent.measure is Measure.RANK:
            return emit(RankOp.create(operands=[array], result_types=[IndexType()]))
        if extent.measure is not Measure.STRIDE:
            return emit(memref.DimOp(array, self.index(extent.dimension)))
        if not is_ranked(array):
            element = cast("MemRefType[Attribute]", array.type).element_type
            layout = StridedLayoutAttr([None] * extent.rank, None)
            ranked = MemRefType(element, [DYNAMIC_INDEX] * extent.rank, layout)
            array = emit(memref.CastOp.get(array, ranked))
        metadata = memref.ExtractStridedMetaDataOp(array)
        emit.insert(metadata)
        return metadata.strides[extent.dimension]


@dataclass(eq=False, repr=False)
class InsertChecks(Pattern):
    """Puts ahead of an op the checks that were placed there."""

    is_required = True

    placement: Placement
    failures: Failures

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        writer, done = _Writer(PatternEmitter.ahead_of(op)), set[object]()
        for check in self.placement.checks[op]:
            requirement = check.requirement
            test = check.value, requirement.limit, requirement.guards, requirement.is_exact
            if test not in done or requirement.lanes:
                done.add(test)
                is_wrong = writer.violation(check)
                values = writer[check.value], writer[requirement.limit]
                failure = failure_of(requirement.complaint)
                self.failures.fail_if(writer.emit, is_wrong, failure, values)


@dataclass(eq=False, repr=False)
class CheckUnrankedCopy(Pattern):
    """Compares the sizes in a loop, after the check that has compared the ranks."""

    is_required = True

    failures: Failures

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name == "memref.copy"

    def rewrite(self, op: Any, rewriter: Rewriter) -> None:
        if any(map(is_ranked, op.operands)):
            return
        from xdsl.dialects import scf

        outside, body = _Writer(PatternEmitter.ahead_of(op)), Block(arg_types=[IndexType()])
        inside, arrays = _Writer(build.Emitter(body)), (op.destination, op.source)
        sizes = [inside.lowered(inside.emit(memref.DimOp(array, body.args[0]))) for array in arrays]
        complaint = Complaint(op, "{0} has the size {value} where {1} has {limit}", arrays)
        differ = inside.emit.compare("ne", *sizes)
        self.failures.fail_if(inside.emit, differ, failure_of(complaint), sizes)
        inside.emit.insert(scf.YieldOp())
        rank = outside.emit(RankOp.create(operands=[op.source], result_types=[IndexType()]))
        outside.emit.insert(scf.ForOp(outside.index(0), rank, outside.index(1), [], Region(body)))


class DistrustMaskedTransfer(Pattern):
    """Has a masked transfer stop at the end of its array, whatever it promises."""

    is_required = True

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name in ("vector.transfer_read", "vector.transfer_write")

    def rewrite(self, op: Any, rewriter: Rewriter) -> None:
        if is_masked_transfer(op):
            subscripts = op.permutation_map.data.results
            are_broadcast = (not isinstance(each, AffineDimExpr) for each in subscripts)
            op.in_bounds = ArrayAttr(map(BoolAttr.from_bool, are_broadcast))
            rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class RaiseOnAssertion(Pattern):
    """A failed `cf.assert` is an `AssertionError`."""

    is_required = True

    failures: Failures

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name == "cf.assert"

    def rewrite(self, op: Any, rewriter: Rewriter) -> None:
        emit = PatternEmitter.ahead_of(op)
        failure = Failure(AssertionError, "{0}", [Name(op.msg.data)], source_of(op))
        self.failures.fail_if(emit, emit.binary(llvm.XOrOp, op.arg, 1), failure)
        rewriter.erase(op)


def insert_checks(module: ModuleOp, failures: Failures, *, of_indices: bool = True) -> None:
    """Shapes and assertions are always checked."""
    placement, ops = Placement(module, of_indices), list(module.walk())
    apply_once([InsertChecks(placement, failures)], list(placement.checks))
    masks = [DistrustMaskedTransfer()] if of_indices else []
    apply_once([CheckUnrankedCopy(failures), RaiseOnAssertion(failures), *masks], ops)
