"""Works out the bytes of an `llvm.mlir.global` that has a region, or a list, for its value."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
)
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.utils.hints import isa

from ...diagnostics import Error
from ...diagnostics.ir import error_at, placed_at
from ...dialects import ext
from ...dialects.core.llvm import CARRIED
from ...dialects.ext import abi, build, layout
from ...dialects.ext.dense import contents
from ...dialects.ext.initializers import encode
from ...dialects.ext.lanes import is_vector, lane_bits, lane_type
from ...rewriting import Pattern, Rewriter

Content: TypeAlias = "bytes | ext.Address | dict[int, Content]"
"""A dictionary has the members that are not zero."""

_ZEROS = ("llvm.mlir.undef", "llvm.mlir.zero")
_KEEPING_BITS = ("llvm.bitcast", "llvm.inttoptr", "llvm.ptrtoint", "llvm.addrspacecast")
_LAST_PRIORITY = 65535


def _member(type_: Attribute, at: int) -> tuple[Attribute, int]:
    """Its type and its offset."""
    if is_vector(type_) and lane_bits(type_) == 8 * layout.size_of(lane_type(type_)):
        return lane_type(type_), at * lane_bits(type_) // 8
    if not 0 <= at < layout.member_count(type_):
        raise Error(f"the member {at} of {type_} cannot be given an initial value")
    return layout.member_type(type_, at), layout.offset_at(type_, [0, at])[0]


def _of_attribute(value: Attribute, type_: Attribute) -> Content:
    if isa(value, ArrayAttr):
        return {at: _of_attribute(each, _member(type_, at)[0]) for at, each in enumerate(value)}
    if isinstance(value, IntegerAttr | FloatAttr):
        return encode(type_, [value.value.data])
    if isinstance(value, StringAttr):
        return value.data.encode()
    if isa(value, DenseIntOrFPElementsAttr):
        data, repeats = contents(value)
        if len(data) * repeats == layout.size_of(type_):
            return data * repeats
    raise Error(f"{str(value)[:60]} is not supported as an initial value of the type {type_}")


def _inserted(whole: Content, position: tuple[int, ...], member: Content, is_last: bool) -> Content:
    """`is_last` says that nothing else will read `whole`, which then need not be copied."""
    if not position:
        return member
    if not isinstance(whole, dict):
        raise Error("a member of a constant cannot be replaced in an initial value")
    whole = whole if is_last else dict(whole)
    whole[position[0]] = _inserted(whole.get(position[0], {}), position[1:], member, False)
    return whole


def _number(content: Content) -> int:
    if isinstance(content, ext.Address):
        raise Error("an index in an initial value must be a number")
    return int.from_bytes(content, "little", signed=True) if isinstance(content, bytes) else 0


def _result_of(op: Operation, known: dict[SSAValue, Content]) -> Content:
    operands = [known[each] for each in op.operands]
    if op.name in _ZEROS:
        return {}
    if op.name == "llvm.mlir.constant":
        return _of_attribute((op.properties | op.attributes)["value"], op.results[0].type)
    if isinstance(op, llvm.AddressOfOp):
        return ext.Address(op.global_name.root_reference.data)
    if isinstance(op, llvm.InsertValueOp):
        position = op.position.get_values()
        return _inserted(operands[0], position, operands[1], op.container.has_one_use())
    if isinstance(op, llvm.InsertElementOp):
        return _inserted(operands[0], (_number(operands[2]),), operands[1], False)
    if isinstance(op, llvm.GEPOp):
        offset, terms = layout.gep_offset(op)
        offset += sum(_number(known[index]) * scale for index, scale in terms)
        if isinstance(base := operands[0], ext.Address):
            return replace(base, addend=base.addend + offset)
        return encode(build.integer_type(64), [_number(base) + offset])
    sizes = {layout.size_of(each) for each in (*op.operand_types, *op.result_types)}
    if (
        op.name in _KEEPING_BITS
        and len(sizes) == 1
        and not (isinstance(operands[0], dict) and operands[0])
    ):
        return operands[0]
    raise Error(f"'{op.name}' is not supported in a global's initial value")


def _of_region(body: Region, type_: Attribute) -> Content:
    known: dict[SSAValue, Content] = {}
    *ops, exit_ = body.blocks[0].ops
    if not isinstance(exit_, llvm.ReturnOp) or exit_.operand_types != (type_,):
        raise error_at(exit_, f"a global's region must return a {type_}")
    for op in ops:
        with placed_at(op):
            known.update(dict.fromkeys(op.results, _result_of(op, known)))
    return known[exit_.operands[0]]


def _pieces(content: Content, type_: Attribute, offset: int) -> Iterator[ext.Piece]:
    if isinstance(content, dict):
        for at in sorted(content):
            member, start = _member(type_, at)
            yield from _pieces(content[at], member, offset + start)
    elif isinstance(content, ext.Address) or any(content):
        yield ext.Piece(offset, content)


def _image(content: Content, type_: Attribute) -> ext.ImageAttr:
    return ext.ImageAttr(ext.Image(layout.size_of(type_), tuple(_pieces(content, type_, 0))))


class EvaluateInitialValue(Pattern):
    """A global's region, or its list of members, becomes an `#ext.image`."""

    roots = (llvm.GlobalOp,)
    is_required = True

    def rewrite(self, op: llvm.GlobalOp, rewriter: Rewriter) -> None:
        with placed_at(op):
            if op.body.first_block is not None:
                content = _of_region(op.body, op.global_type)
            elif isinstance(op.value, ArrayAttr):
                content = _of_attribute(op.value, op.global_type)
            else:
                return
            properties = op.properties | {"value": _image(content, op.global_type)}
        new = llvm.GlobalOp.create(
            properties=properties, attributes=op.attributes, regions=[Region()]
        )
        new.location = op.location
        rewriter.replace(op, new)


class ListConstructors(Pattern):
    """Each constructor or destructor becomes a pointer in the section that the loader walks."""

    roots = (CARRIED["llvm.mlir.global_ctors"], CARRIED["llvm.mlir.global_dtors"])
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        kind = op.name.removeprefix("llvm.mlir.global_")
        functions, priorities = op.attributes.get(kind), op.attributes.get("priorities")
        if not isa(functions, ArrayAttr[SymbolRefAttr]) or not isa(
            priorities, ArrayAttr[IntegerAttr]
        ):
            raise error_at(op, f"'{op.name}' needs functions and their priorities")
        entries: list[Operation] = []
        for at, (function, priority) in enumerate(zip(functions, priorities, strict=False)):
            section = ".init_array" if kind == "ctors" else ".fini_array"
            name = f"{section}.{function.root_reference.data}.{at}"
            if priority.value.data != _LAST_PRIORITY:
                section += f".{priority.value.data:05}"
            value = _image(ext.Address(function.root_reference.data), build.PTR)
            entries.append(llvm.GlobalOp(build.PTR, name, "internal", value=value, section=section))
            entries[-1].attributes[abi.USED] = UnitAttr()
        rewriter.replace(op, entries, ())
