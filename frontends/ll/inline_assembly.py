"""Inline assembly as `ext.asm`, whose operands have one constraint each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, i32
from xdsl.ir import Attribute, SSAValue

from ...diagnostics import Error
from ...dialects import ext
from ...dialects.ext import build, layout
from ...dialects.ext.assembly import LABEL, gives_result, takes_argument
from ...dialects.llvm_syntax.tokens import Cursor, unescape
from .body import Body

_WORDS = ("sideeffect", "alignstack", "inteldialect")
_PARTS = re.compile(r"([=*&%]*)(.*)", re.DOTALL)
_TAKES_REGISTER = re.compile(r"[rgwxvfq{\d]")
_NO_REGISTERS = ("~{memory}", "~{cc}", "~{dirflag}", "~{fpsr}", "~{flags}")
_MEMORY_LETTERS = frozenset("moVQA<>")


@dataclass(frozen=True)
class Statement:
    text: str
    constraints: Sequence[str]
    words: Sequence[str]

    @property
    def is_trivial(self) -> bool:
        """It has no instructions, and names no register or label."""
        others = (each for each in self.constraints if each not in _NO_REGISTERS)
        return not self.text.strip() and not any("{" in x or x == LABEL for x in others)


def read_text(cursor: Cursor) -> str:
    if cursor.token[:1] != '"':
        raise cursor.expected("a string")
    return unescape(cursor.advance()).decode(errors="surrogateescape")


def read_statement(cursor: Cursor) -> Statement:
    """What stands between `asm` and the arguments."""
    words = [word for word in _WORDS if cursor.accept(word)]
    if cursor.token == "unwind":
        raise cursor.error("inline assembly that unwinds is not supported")
    text = read_text(cursor)
    cursor.expect(",")
    return Statement(text, [each for each in read_text(cursor).split(",") if each], words)


def run_statement(
    body: Body,
    statement: Statement,
    arguments: Sequence[SSAValue],
    pointees: Sequence[Attribute | None],
    output: Attribute,
) -> tuple[SSAValue | None, SSAValue | None]:
    """Gives its value, and for `asm goto` the number of the label that it went to.

    An operand that comes by its address and may be a register is loaded, or stored afterwards.
    """
    emit, stated = body.emit, _one_alternative(statement.constraints)
    is_tuple = isinstance(output, llvm.LLVMStructType)
    types = output.types.data if is_tuple else () if output is build.VOID else (output,)
    counts = sum(map(takes_argument, stated)), sum(map(gives_result, stated))
    if counts != (len(arguments), len(types)):
        raise Error("the constraints of this inline assembly do not match its operands")
    given, returned = iter(zip(arguments, pointees, strict=True)), iter(types)
    constraints: list[str] = []
    inputs: list[SSAValue] = []
    outputs: list[Attribute] = []
    destinations: list[SSAValue | None] = []
    for constraint in stated:
        if gives_result(constraint):
            outputs.append(next(returned))
            destinations.append(None)
        elif takes_argument(constraint):
            value, pointee = next(given)
            if "*" in constraint and (scalar := _in_register(constraint, pointee)) is not None:
                constraint = constraint.replace("*", "")
                if gives_result(constraint):
                    outputs.append(scalar)
                    destinations.append(value)
                else:
                    inputs.append(emit(build.load(value, scalar, 1)))
            else:
                # What is tied to an output and too large for a register is in memory with that.
                constraint = "*m" if re.fullmatch(r"\*\d+", constraint) else constraint
                inputs.append(value)
        constraints.append(constraint)
    _check_types(constraints, inputs, outputs)
    outputs += [i32] if LABEL in stated else []
    op = emit.insert(ext.AssemblyOp(statement.text, constraints, inputs, outputs, statement.words))
    values: list[SSAValue] = []
    for result, destination in zip(op.results, destinations, strict=False):
        if destination is None:
            values.append(result)
        else:
            emit.insert(build.store(result, destination, 1))
    return packed(body, values, output), op.results[-1] if LABEL in stated else None


def _check_types(
    constraints: Sequence[str], inputs: Sequence[SSAValue], outputs: Sequence[Attribute]
) -> None:
    """Later passes would split any other value, and no longer know its constraint."""
    typed = [
        *zip(filter(gives_result, constraints), outputs, strict=True),
        *zip(filter(takes_argument, constraints), (each.type for each in inputs), strict=True),
    ]
    for constraint, type_ in typed:
        is_odd = type(type_) is IntegerType and type_.width.data not in (1, 8, 16, 32, 64)
        if is_odd or isinstance(type_, llvm.LLVMStructType | llvm.LLVMArrayType):
            size = layout.size_of(type_)
            raise Error(
                f"the constraint '{constraint}' is not supported on a value of {size} bytes"
            )


def packed(body: Body, values: Sequence[SSAValue], output: Attribute) -> SSAValue | None:
    if not isinstance(output, llvm.LLVMStructType):
        return values[0] if values else None
    result = body.emit(build.undef(output))
    for index, value in enumerate(values):
        result = body.emit(build.insert(result, value, [index]))
    return result


def _in_register(constraint: str, pointee: Attribute | None) -> Attribute | None:
    """The type that an operand in memory would have in a register, if it can go there."""
    if pointee is None or _MEMORY_LETTERS.issuperset(constraint.lstrip("=*&%")):
        return None
    if not isinstance(pointee, llvm.LLVMStructType | llvm.LLVMArrayType | IntegerType):
        return pointee
    size = layout.size_of(pointee)
    return build.integer_type(8 * size) if size in (1, 2, 4, 8) else None


def _one_alternative(constraints: Sequence[str]) -> list[str]:
    """Of `r|m`, the first column that allows registers throughout, or else the first of all."""
    parts = [match.groups() for each in constraints if (match := _PARTS.fullmatch(each))]
    choices = [letters.split("|") for _, letters in parts]
    several = [each for each in choices if len(each) > 1]
    columns = range(min(map(len, several), default=0))
    free = (at for at in columns if all(_TAKES_REGISTER.search(each[at]) for each in several))
    column = next(free, 0)
    return [
        prefix.replace("%", "") + each[column if len(each) > 1 else 0].lstrip("%")
        for (prefix, _), each in zip(parts, choices, strict=True)
    ]
