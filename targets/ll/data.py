"""Globals as LLVM IR. A sparse initialiser is a packed struct of its runs."""

from collections.abc import Iterator

from xdsl.dialects import llvm
from xdsl.dialects.builtin import FloatAttr, IntAttr, IntegerAttr

from ...dialects import ext
from ...dialects.ext.initializers import decode
from . import linking, spelling
from .spelling import type_name


def initializer(op: llvm.GlobalOp) -> tuple[str, str | None]:
    """The type that the global has in LLVM IR, and its value unless it is only declared."""
    declared, value, image = type_name(op.global_type), op.value, ext.image_of(op)
    if image is None:
        return declared, None
    if isinstance(value, IntegerAttr | FloatAttr):
        return declared, spelling.number(value.value.data, op.global_type)
    if not image.pieces:
        return declared, "zeroinitializer"
    fields = list(_runs(value) if isinstance(value, ext.PlainTensorAttr) else _pieces(image))
    types = ", ".join(type_ for type_, _ in fields)
    values = ", ".join(f"{type_} {text}" for type_, text in fields)
    return f"<{{{types}}}>", f"<{{{values}}}>"


def _runs(tensor: ext.PlainTensorAttr) -> Iterator[tuple[str, str]]:
    element = type_name(tensor.element)
    for run in tensor.runs.data:
        if isinstance(run, IntAttr):
            yield f"[{run.data} x {element}]", "zeroinitializer"
            continue
        values = decode(tensor.element, run.data)
        items = ", ".join(f"{element} {spelling.number(each, tensor.element)}" for each in values)
        yield f"[{len(values)} x {element}]", f"[{items}]"


def _pieces(image: ext.Image) -> Iterator[tuple[str, str]]:
    end = 0
    for piece in (*image.pieces, ext.Piece(image.size, b"")):
        if piece.offset > end:
            yield f"[{piece.offset - end} x i8]", "zeroinitializer"
        if isinstance(content := piece.content, ext.Address):
            name = spelling.symbol(content.symbol)
            moved = f"getelementptr (i8, ptr {name}, i64 {content.addend})"
            yield "ptr", moved if content.addend else name
        elif content:
            yield f"[{len(content)} x i8]", f"c{spelling.quoted(content[:])}"
        end = piece.end


def definition(op: llvm.GlobalOp, type_: str, value: str | None) -> str:
    linkage = spelling.linkage(op) or ("external " if value is None else "")
    kind = "constant" if op.constant is not None else "global"
    content = type_ if value is None else f"{type_} {value}"
    words = f"{linkage}{linking.visibility(op)}{linking.storage(op)}{kind}"
    clauses = ", ".join(linking.placement(op, ext.global_alignment(op)))
    return f"{spelling.symbol(op.sym_name.data)} = {words} {content}, {clauses}"
