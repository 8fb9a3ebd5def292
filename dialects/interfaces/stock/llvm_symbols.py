"""The functions, calls and globals of xDSL's `llvm` dialect."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from xdsl.dialects import llvm
from xdsl.dialects.builtin import Float32Type, Float64Type, IntegerType, UnitAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from ....diagnostics import Error
from ....ir import operands_of
from ...ext import Address, Image, ImageAttr, Repeat, abi, build, image_of, linkage
from ...ext.initializers import decode
from ...ext.lanes import is_vector
from ...ext.layout import align_up
from ...ext.march import has_feature, own_features
from ..control import dense_sizes
from ..effects import BARRIER, Effects
from ..memory import size_of
from ..symbols import CALL, FUNCTION, GLOBAL, Call, Function, Global, Symbol, SymbolOffset

_FINAL = ("internal", "private", "external", "linkonce_odr", "weak_odr", "available_externally")
_READS_AND_PRINTS = Effects(reads=True, observable=True)


def _linkage(op: Operation) -> str:
    assert isinstance(op, llvm.FuncOp | llvm.GlobalOp)
    return op.linkage.linkage.data


def _can_be_replaced(op: Operation) -> bool:
    """Whether a linker may take another definition that means something else."""
    is_in_group = _linkage(op) == "external" and linkage.COMDAT in op.attributes
    return _linkage(op) not in _FINAL or is_in_group or linkage.INTERPOSABLE in op.attributes


def _is_found_otherwise(op: Operation) -> bool:
    """Code that we cannot see may find a symbol by its section, a mark or another name."""
    return any(abi.has_flag(op, flag) for flag in (linkage.SECTION, abi.USED, linkage.ALIASES))


def _is_local(op: Operation) -> bool:
    assert isinstance(op, llvm.FuncOp | llvm.GlobalOp)
    return abi.is_local(op) and not _is_found_otherwise(op)


class _Linked(Symbol):
    def is_discardable(self, op: Operation) -> bool:
        is_copy = _linkage(op) in ("linkonce", "linkonce_odr") and not _is_found_otherwise(op)
        return is_copy or self.is_internal(op)

    def group(self, op: Operation) -> str | None:
        return None if _is_local(op) else linkage.comdat_of(op)


def _kept_passing(
    op: Operation, kept: Sequence[int], keep_results: bool
) -> tuple[list[abi.Passing], abi.Passing]:
    passings = abi.argument_passing(op)
    if len(kept) < len(passings):  # The parts of a split value may not all be among them.
        passings = [abi.PLAIN if each.parts > 1 else each for each in passings]
    return [passings[i] for i in kept], abi.result_passing(op) if keep_results else abi.PLAIN


class LLVMFunction(_Linked, Function):
    def is_internal(self, op: Operation) -> bool:
        return _is_local(op) and super().is_final(op) and abi.KEEPS_SIGNATURE not in op.attributes

    def is_discardable(self, op: Operation) -> bool:
        return super().is_discardable(op) or (_is_local(op) and super().is_final(op))

    def is_final(self, op: Operation) -> bool:
        return super().is_final(op) and not _can_be_replaced(op)

    def result_types(self, op: Operation) -> Sequence[Attribute]:
        assert isinstance(op, llvm.FuncOp)
        output = op.function_type.output
        return () if isinstance(output, llvm.LLVMVoidType) else (output,)

    def can_inline(self, op: Operation) -> bool:
        return not (abi.has_flag(op, "no_inline") or abi.has_flag(op, "optimize_none"))

    def fits_into(self, op: Operation, caller: Operation) -> bool:
        needed, given = own_features(op), own_features(caller)
        if not all(has_feature(caller, each) for each in needed - given):
            return False
        if self.must_inline(op) or all(has_feature(op, each) for each in given - needed):
            return True
        # With more features, its own calls might pass their vectors in other registers.
        calls = (each for each in op.walk() if CALL[type(each)] is not None)
        return not any(is_vector(x) for c in calls for x in (*c.operand_types, *c.result_types))

    def must_inline(self, op: Operation) -> bool:
        return abi.has_flag(op, "always_inline")

    def is_variadic(self, op: Operation) -> bool:
        assert isinstance(op, llvm.FuncOp)
        return op.function_type.is_variadic

    def copied_parameters(self, op: Operation) -> Mapping[int, tuple[int, int]]:
        assert isinstance(op, llvm.FuncOp)
        if not any("llvm.byval" in each.data for each in op.arg_attrs or ()):
            return {}
        passings = enumerate(abi.argument_passing(op))
        return {index: (each.byval, each.alignment) for index, each in passings if each.byval}

    def is_restricted(self, op: Operation, position: int) -> bool:
        assert isinstance(op, llvm.FuncOp)
        stated = op.arg_attrs.data[position : position + 1] if op.arg_attrs else ()
        return any(abi.NOALIAS in each.data for each in stated)

    def forget_restrictions(self, op: Operation) -> None:
        passings = [replace(each, is_restricted=False) for each in abi.argument_passing(op)]
        abi.set_passing(op, passings, abi.result_passing(op))

    def update_signature(self, op: Operation, kept: Sequence[int], keep_results: bool) -> None:
        assert isinstance(op, llvm.FuncOp)
        passing = _kept_passing(op, kept, keep_results)
        old = op.function_type
        inputs = [old.inputs.data[index] for index in kept]
        op.function_type = llvm.LLVMFunctionType(inputs, old.output if keep_results else None)
        abi.set_passing(op, *passing)

    def must_progress(self, op: Operation) -> bool:
        return abi.MUST_PROGRESS in op.attributes

    def forget_progress(self, op: Operation) -> None:
        op.attributes.pop(abi.MUST_PROGRESS, None)

    def allows_invented_stores(self, op: Operation) -> bool:
        return "ext.single_threaded" in op.attributes

    def allows_tail_recursion(self, op: Operation) -> bool:
        return abi.NO_TAIL_CALLS not in op.attributes

    def allows_switch_tables(self, op: Operation) -> bool:
        return abi.NO_JUMP_TABLES not in op.attributes

    def is_entry_point(self, op: Operation) -> bool:
        return linkage.RUNS_ONCE in op.attributes

    def is_compiled_separately(self, op: Operation) -> bool:
        module = op.parent_op()
        return module is not None and abi.TRIPLE in module.attributes

    def declared_effects(self, op: Operation) -> Effects | None:
        if "ext.argument_memory" not in op.attributes:
            return None
        return _READS_AND_PRINTS if "ext.reads_only" in op.attributes else BARRIER


class LLVMCall(Call):
    def arguments(self, op: Operation) -> Sequence[SSAValue]:
        return [*operands_of(op)][0 if "callee" in op.properties else 1 :]

    def verify_callee(self, op: Operation, callee: Operation) -> None:
        if not isinstance(callee, llvm.FuncOp):
            raise VerifyException(f"@{self.callee(op)} is not an llvm.func")

    def pointer(self, op: Operation) -> SSAValue | None:
        return None if "callee" in op.properties else op.operands[0]

    def can_rebuild(self, op: Operation) -> bool:
        return not abi.is_must_tail(op)

    def inlined(self, op: Operation, callee: Operation, blocks: Sequence[Block]) -> None:
        """The callee's tail calls stay such only if it was itself called by one."""
        for block in () if abi.is_must_tail(op) else blocks:
            for inner in block.ops:
                if type(inner) is llvm.CallOp and abi.is_must_tail(inner):
                    abi.set_tail_kind(inner, llvm.TailCallKind.NONE)

    def rebuilt(
        self, op: Operation, callee: str, kept: Sequence[int], keep_results: bool
    ) -> Operation:
        arguments = self.arguments(op)
        properties = op.properties | {
            "callee": build.symbol(callee),
            "operandSegmentSizes": dense_sizes((len(kept), 0)),
        }
        signature = properties.get("var_callee_type")
        if isinstance(signature, llvm.LLVMFunctionType) and not signature.is_variadic:
            del properties["var_callee_type"]
        call = type(op).create(
            operands=[arguments[index] for index in kept],
            result_types=op.result_types if keep_results else (),
            properties=properties,
            attributes=op.attributes,
            location=op.location,
        )
        abi.set_passing(call, *_kept_passing(op, kept, keep_results))
        return call


class _Global(_Linked, Global):
    def __init__(self) -> None:
        self._images = WeakKeyDictionary[Operation, tuple[Attribute | None, Image | None]]()

    def is_internal(self, op: Operation) -> bool:
        return _is_local(op)

    def is_final(self, op: Operation) -> bool:
        return not _can_be_replaced(op) and self._image(op) is not None

    def value_type(self, op: Operation) -> Attribute:
        return op.properties["global_type"]

    def is_constant(self, op: Operation) -> bool:
        return "constant" in op.properties

    def make_constant(self, op: Operation) -> None:
        if "thread_local_" not in op.properties:
            op.properties["constant"] = UnitAttr()

    def initial_value(
        self, op: Operation, offset: int, type_: Attribute
    ) -> int | float | SymbolOffset | None:
        image, size = self._image(op), size_of(type_)
        if image is None or size is None or size not in (1, 2, 4, 8) or not self.is_final(op):
            return None
        found = image.read(offset, size)
        if isinstance(found, Address):
            return SymbolOffset(found.symbol, found.addend) if type_ == build.PTR else None
        if found is None:
            return None
        if type(type_) is IntegerType:
            return decode(type_, found)[0] if type_.width.data == 8 * size else None
        if isinstance(type_, Float32Type | Float64Type):
            (number,) = decode(type_, found)
            return number if number == number else None  # Python may change a NaN's bits.
        return 0 if type_ == build.PTR and not any(found) else None

    def initial_elements(self, op: Operation, type_: Attribute) -> Collection[int] | None:
        image, size = self._image(op), size_of(type_)
        if image is None or size is None or size not in (1, 2, 4, 8) or not self.is_final(op):
            return None
        numbers: set[int] = set()
        for piece in image.pieces:
            start, end = piece.offset // size * size, align_up(piece.end, size)
            if isinstance(piece.content, Repeat):
                return None  # Reading it would take time for each element.
            if not isinstance(data := image.read(start, end - start), bytes):
                return None
            numbers.update(map(int, decode(type_, data)))
        return numbers

    def referenced_symbols(self, op: Operation) -> Sequence[str]:
        value = op.properties.get("value")
        return value.data.symbols if isinstance(value, ImageAttr) else ()

    def _image(self, op: Operation) -> Image | None:
        assert isinstance(op, llvm.GlobalOp)
        known = self._images.get(op)
        if known is None or known[0] is not op.value:
            try:
                image = image_of(op)
            except Error:
                image = None
            known = self._images[op] = op.value, image
        return known[1]


FUNCTION.register(LLVMFunction(), llvm.FuncOp)
CALL.register(LLVMCall(), llvm.CallOp)
GLOBAL.register(_Global(), llvm.GlobalOp)
