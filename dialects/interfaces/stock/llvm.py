"""xDSL's `llvm` dialect, whose own traits say too little about effects, or too much."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from xdsl.dialects import llvm
from xdsl.dialects.builtin import AnyFloat, IntegerType, i8, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....diagnostics import Error
from ....ir import create, operands_of
from ... import ext
from ...ext import build, layout
from ...ext.facts import INTRINSICS
from ...ext.lanes import is_vector
from ..control import BRANCH, EXIT, Conditional, Exit, Jump
from ..effects import ALLOCATES, BARRIER, EFFECTS, GUARDED, PURE, READS, WRITES, Effects
from ..memory import ACCESS, OFFSET, SIZE, SLOT, SYMBOL_ADDRESS, Load, Offset, Store
from ..symbols import SymbolOffset
from ..values import (
    CONSTANT,
    FLOAT_PREDICATES,
    INSERTED,
    INTEGER_PREDICATES,
    OPERATOR,
    PERMISSIONS,
    PROMISES,
    Operator,
    Promises,
    by_predicate,
    integer_of,
    number_in,
    value_property,
)
from ..vocabulary import VOCABULARY, Vocabulary, number_attribute
from . import llvm_symbols

__all__ = ["LLVM_VOCABULARY", "LLVMVocabulary", "llvm_symbols"]

_OPS: dict[Operator, type[Operation]] = {
    Operator.ADD: llvm.AddOp,
    Operator.SUB: llvm.SubOp,
    Operator.MUL: llvm.MulOp,
    Operator.SDIV: llvm.SDivOp,
    Operator.UDIV: llvm.UDivOp,
    Operator.SREM: llvm.SRemOp,
    Operator.UREM: llvm.URemOp,
    Operator.AND: llvm.AndOp,
    Operator.OR: llvm.OrOp,
    Operator.XOR: llvm.XOrOp,
    Operator.SHL: llvm.ShlOp,
    Operator.LSHR: llvm.LShrOp,
    Operator.ASHR: llvm.AShrOp,
    Operator.TRUNC: llvm.TruncOp,
    Operator.ZEXT: llvm.ZExtOp,
    Operator.SEXT: llvm.SExtOp,
    Operator.SITOFP: llvm.SIToFPOp,
    Operator.FPEXT: llvm.FPExtOp,
    Operator.FPTRUNC: llvm.FPTruncOp,
    Operator.BITCAST: llvm.BitcastOp,
    Operator.FADD: llvm.FAddOp,
    Operator.FSUB: llvm.FSubOp,
    Operator.FMUL: llvm.FMulOp,
    Operator.FDIV: llvm.FDivOp,
    Operator.FNEG: llvm.FNegOp,
    Operator.SELECT: llvm.SelectOp,
    Operator.UNDEF: llvm.UndefOp,
    Operator.PTRTOINT: llvm.PtrToIntOp,
    Operator.INTTOPTR: llvm.IntToPtrOp,
}
_COMPARISONS = {
    operator: (cls, {"predicate": number_attribute(number, i64)})
    for cls, table in ((llvm.ICmpOp, INTEGER_PREDICATES), (llvm.FCmpOp, FLOAT_PREDICATES))
    for number, operator in enumerate(table)
    if operator is not None
}


class LLVMVocabulary(Vocabulary):
    """Makes `llvm` and `ext` ops. A dialect whose arithmetic is `llvm`'s can extend it."""

    def jump(self, target: Block, arguments: Sequence[SSAValue] = ()) -> Operation:
        return build.br(target, arguments)

    def conditional(
        self,
        condition: SSAValue,
        if_true: Block,
        true_arguments: Sequence[SSAValue],
        if_false: Block,
        false_arguments: Sequence[SSAValue],
    ) -> Operation:
        return build.cond_br(condition, if_true, if_false, true_arguments, false_arguments)

    def switch(
        self,
        value: SSAValue,
        cases: Sequence[int],
        targets: Sequence[Block],
        arguments: Sequence[Sequence[SSAValue]],
    ) -> Operation:
        return ext.SwitchOp(value, cases, targets, arguments)

    def constant(self, number: int | float, type_: Attribute) -> Operation:
        if type(type_) is IntegerType or isinstance(type_, AnyFloat):
            value = number_attribute(number, type_)
            return create(llvm.ConstantOp, result_types=(type_,), properties={"value": value})
        if is_vector(type_):
            return build.constant(number, type_)
        if number == 0 and type(type_) is llvm.LLVMPointerType:
            return create(llvm.ZeroOp, result_types=(type_,))
        return super().constant(number, type_)

    def unreachable(self) -> Operation:
        return llvm.UnreachableOp()

    def undefined(self, type_: Attribute) -> Operation:
        return create(llvm.UndefOp, result_types=(type_,))

    def freeze(self, value: SSAValue) -> Operation | None:
        return ext.FreezeOp(value)

    def compute(
        self, operator: Operator, operands: Sequence[SSAValue], type_: Attribute
    ) -> Operation:
        if operands and is_vector(operands[0].type):
            if operator is Operator.SELECT:
                return build.select(*operands)
            if operator in _COMPARISONS:
                return ext.CompareOp(operator.removeprefix("f"), operands[0], operands[1], type_)
        if (cls := _OPS.get(operator)) is not None:
            properties = build.DEFAULT_PROPERTIES.get(cls, {})
            return create(cls, operands=operands, result_types=(type_,), properties=properties)
        if operator in INTRINSICS:
            return ext.IntrinsicOp(INTRINSICS[operator], *operands)
        if operator in _COMPARISONS:
            cls, properties = _COMPARISONS[operator]
            if cls is llvm.FCmpOp or type(operands[0].type) is IntegerType:
                return create(cls, operands=operands, result_types=(type_,), properties=properties)
        return super().compute(operator, operands, type_)

    def can_select(self, type_: Attribute) -> bool:
        is_scalar = isinstance(type_, IntegerType | AnyFloat | llvm.LLVMPointerType)
        return is_scalar or is_vector(type_)

    def offset(self, base: SSAValue, index: SSAValue | int, scale: int = 1) -> Operation:
        if base.type != build.PTR or scale <= 0:
            return super().offset(base, index, scale)
        if isinstance(index, int) and not build.fits_gep(index):
            return super().offset(base, index, scale)
        return build.gep(base, _type_of_size(scale), (index,), inbounds=False)

    def symbol_address(self, name: str) -> Operation:
        return build.address_of(name)

    def slot(self, type_: Attribute, one: SSAValue) -> Operation:
        return build.alloca(type_, one)

    def buffer(self, size: int, alignment: int, one: SSAValue) -> Operation:
        return build.alloca(llvm.LLVMArrayType(size, i8), one, alignment)

    def table(self, name: str, contents: bytes) -> Operation:
        return _constant_global(name, ext.Image(len(contents), (ext.Piece(0, contents),)))

    def address_table(self, name: str, entries: Sequence[SymbolOffset | None]) -> Operation:
        pieces = (
            ext.Piece(layout.POINTER_SIZE * at, ext.Address(each.symbol, each.offset))
            for at, each in enumerate(entries)
            if each is not None
        )
        return _constant_global(name, ext.Image(layout.POINTER_SIZE * len(entries), tuple(pieces)))

    def copy(self, target: SSAValue, source: SSAValue, size: int) -> Operation:
        return ext.MemCpyOp(target, source, size)

    def load(self, address: SSAValue, type_: Attribute, alignment: int | None = None) -> Operation:
        return build.load(address, type_, _if_unnatural(alignment, type_))

    def store(self, value: SSAValue, address: SSAValue, alignment: int | None = None) -> Operation:
        return build.store(value, address, _if_unnatural(alignment, value.type))


def _constant_global(name: str, image: ext.Image) -> Operation:
    type_, value = llvm.LLVMArrayType(image.size, i8), ext.ImageAttr(image)
    return llvm.GlobalOp(type_, name, "internal", constant=True, value=value, alignment=16)


def _if_unnatural(alignment: int | None, type_: Attribute) -> int | None:
    return alignment if alignment and alignment < layout.alignment_of(type_) else None


@lru_cache(maxsize=256)
def _type_of_size(size: int) -> Attribute:
    return {1: i8, 4: i32, 8: i64}.get(size) or llvm.LLVMArrayType(size, i8)


def _gep_offset(op: Operation) -> Offset | None:
    try:
        start, indices = layout.gep_offset(op)
    except Error:
        return None
    base, *_ = operands_of(op)
    if not indices:
        return Offset(base, start)
    terms: list[tuple[SSAValue, int]] = []
    for index, scale in indices:
        if (known := integer_of(index)) is not None:
            start += known * scale
        elif scale:
            terms.append((index, scale))
    return Offset(base, start, tuple(terms))


def _aggregate_size(type_: Attribute) -> int | None:
    try:
        return layout.size_of(type_)
    except Error:
        return None


def _access_effects(plain: Effects) -> Callable[[Operation], Effects]:
    def effects(op: Operation) -> Effects:
        properties = op.properties
        is_ordered = "ordering" in properties and number_in(properties["ordering"])
        return BARRIER if is_ordered or "volatile_" in properties else plain

    return effects


def _division_effects(op: Operation) -> Effects:
    _, divisor = operands_of(op)
    return GUARDED if integer_of(divisor) in (None, 0, -1) else PURE


def _zero(op: Operation) -> int | float | None:
    (result,) = op.results
    if isinstance(result.type, AnyFloat):
        return 0.0
    return 0 if isinstance(result.type, IntegerType | llvm.LLVMPointerType) else None


def _has_no_signed_wrap(op: Operation) -> bool:
    return bool(int(number_in(op.properties.get("overflowFlags")) or 0) & build.NSW)


def _promise_no_signed_wrap(op: Operation) -> None:
    flags = int(number_in(op.properties.get("overflowFlags")) or 0)
    op.properties["overflowFlags"] = number_attribute(flags | build.NSW, i32)


LLVM_VOCABULARY = LLVMVocabulary()
VOCABULARY.register(LLVM_VOCABULARY, llvm.FuncOp)

BRANCH.register(Jump(), llvm.BrOp)
BRANCH.register(Conditional(), llvm.CondBrOp)
EXIT.register(Exit.RETURN, llvm.ReturnOp)
EXIT.register(Exit.UNREACHABLE, llvm.UnreachableOp)

for _operator, _op in _OPS.items():
    OPERATOR.register(_operator, _op)
OPERATOR.register(by_predicate(INTEGER_PREDICATES), llvm.ICmpOp)
OPERATOR.register(by_predicate(FLOAT_PREDICATES), llvm.FCmpOp)
OPERATOR.register(Operator.FABS, llvm.FAbsOp)
CONSTANT.register(value_property, llvm.ConstantOp)
CONSTANT.register(_zero, llvm.ZeroOp)

PROMISES.register(
    Promises(("overflowFlags",), _has_no_signed_wrap, _promise_no_signed_wrap),
    llvm.ArithmeticBinOpOverflow,
)
PROMISES.register(Promises(("overflowFlags",)), llvm.TruncOp)
PROMISES.register(Promises(("isExact",), exact="isExact"), llvm.ArithmeticBinOpExact)
PROMISES.register(Promises(("isDisjoint",)), llvm.OrOp)
PROMISES.register(Promises(("nonNeg",)), llvm.ZExtOp)
PERMISSIONS.register("fastmathFlags", llvm.AbstractFloatArithOp, llvm.FNegOp, llvm.FCmpOp)
PERMISSIONS.register("fastmathFlags", llvm.SelectOp, llvm.FAbsOp)
PROMISES.register(Promises(("inbounds",)), llvm.GEPOp)

EFFECTS.register(
    PURE,
    *_OPS.values(),
    *(
        llvm.ICmpOp,
        llvm.FCmpOp,
        llvm.FRemOp,
        llvm.FAbsOp,
        llvm.FSqrtOp,
        llvm.FFloorOp,
        llvm.FCeilOp,
    ),
    *(llvm.ConstantOp, llvm.ZeroOp, llvm.AddressOfOp, llvm.GEPOp),
    *(llvm.IntToPtrOp, llvm.PtrToIntOp, llvm.ExtractValueOp, llvm.InsertValueOp),
    *(llvm.InsertElementOp, llvm.ShuffleVectorOp),
    *(llvm.BrOp, llvm.CondBrOp, llvm.ReturnOp, llvm.UnreachableOp),
)
EFFECTS.register(_division_effects, llvm.SDivOp, llvm.UDivOp, llvm.SRemOp, llvm.URemOp)
EFFECTS.register(_access_effects(READS), llvm.LoadOp)
EFFECTS.register(_access_effects(WRITES), llvm.StoreOp)
EFFECTS.register(ALLOCATES, llvm.AllocaOp)
EFFECTS.register(BARRIER, llvm.CallOp, llvm.CallIntrinsicOp, llvm.InlineAsmOp)

ACCESS.register(Load(address=0), llvm.LoadOp)
ACCESS.register(Store(address=1, value=0), llvm.StoreOp)
OFFSET.register(_gep_offset, llvm.GEPOp)
SLOT.register(lambda op: (op.properties["elem_type"], integer_of(op.operands[0])), llvm.AllocaOp)
SYMBOL_ADDRESS.register(
    lambda op: op.properties["global_name"].root_reference.data,  # pyright: ignore
    llvm.AddressOfOp,
)


def _inserted(op: Operation) -> SSAValue | None:
    assert isinstance(op, llvm.ExtractValueOp)
    wanted, source = op.position.get_values(), op.container.owner
    while type(source) is llvm.InsertValueOp:
        position = source.position.get_values()
        if all(first == second for first, second in zip(position, wanted, strict=False)):
            return source.value if len(position) == len(wanted) else None
        source = source.container.owner
    return None


INSERTED.register(_inserted, llvm.ExtractValueOp)

SIZE.register(lambda type_: layout.POINTER_SIZE, llvm.LLVMPointerType)
SIZE.register(_aggregate_size, llvm.LLVMArrayType, llvm.LLVMStructType)
