"""Lines that differ from an earlier one only in the names of their values.

Nine in ten of a compiler's lines do. The first line of each shape is read in full, with every
check, and what it made is remembered. A later one whose operands have the same types gets copies of
those ops, without a token being looked at. Any other line, a faulty one too, is read in full.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics.ir import location
from ...dialects import ext
from ...dialects.ext import abi
from ...ir import create, links, operands_of
from .body import Body, Pooled
from .constants import CASTS
from .operators import BINARY

# What starts the next line must show that this one is a whole instruction.
_LINE = re.compile(
    r"([ \t]*)(?:%([-\w.$]+) = )?([a-z][^\n]*)\n"
    r"(?=\s*(?:[%}]|#dbg_|[-\w.$]+:|(?:store|br|call|tail|ret|switch|invoke|unreachable)\b))",
    re.ASCII,
)
_VALUE_NAME = re.compile(r"%(?!(?:struct|union|class)\.)([-\w.$]+)", re.ASCII)
_PLACE = re.compile(r", !dbg ![0-9]+")
_PLAIN_OPCODES = ("load", "store", "getelementptr", "alloca", "icmp", "fcmp", "select", "fneg")
_DEPENDS_ON_TYPES_ALONE = re.compile(
    rf"(?:{'|'.join((*_PLAIN_OPCODES, *BINARY, *CASTS))}) "
    r'|(?:tail )?call (?!.*(?: asm |@"?llvm\.(?!mem(?:cpy|move|set)\.p|fmuladd\.)))'
)
"""Given that no operand is a constant by name. Other intrinsics may look at more, or leave more."""
_LIFETIME = re.compile(r"call void @llvm\.lifetime\.")
_CONSTANTS = (llvm.ConstantOp, llvm.ZeroOp, llvm.UndefOp, ext.VectorConstantOp)

Shape = tuple[str, ...]
"""The text between the names."""
_JUMP: Shape = ("br label ", "")
_BRANCH: Shape = ("br i1 ", ", label ", ", label ", "")


class _Step(NamedTuple):
    op_class: type[Operation]
    operands: list[int]
    result_types: list[Attribute]
    properties: Mapping[str, Attribute]
    attributes: Mapping[str, Attribute]


class Recipe(NamedTuple):
    """Values are numbered: first those that the line names, then constants, then results."""

    named_types: list[Attribute]
    constants: list[Pooled]
    steps: list[_Step]
    result: int | None
    is_quiet_call: bool


_NOTHING = Recipe([], [], [], None, is_quiet_call=False)


class _Lesson(NamedTuple):
    """A line of a new shape, and how things stood before it was read."""

    shape: Shape
    names: list[str]
    end: int
    last_op: Operation | None
    quiet_calls: int


class Repeats:
    """Reads the repeated lines of one body."""

    def __init__(self, body: Body) -> None:
        self._body = body
        # A function's attributes have a say in what its calls and its variables become.
        attributes = tuple(body.header.attributes.items())
        self._recipes: dict[Shape, Recipe | None] = body.unit.recipes.setdefault(attributes, {})
        self._is_on = not body.unit.keeps_promises
        self._lesson: _Lesson | None = None

    def read(self) -> bool:
        """Move the cursor past as many as follow. Says whether they have ended the block."""
        body, recipes = self._body, self._recipes
        unit, source, start = body.unit, body.unit.source, body.cursor.offset
        has_places = unit.debug.is_present
        number, column = source.line_and_column(start)
        while self._is_on and (line := _LINE.match(source.text, start)) is not None:
            _, name, text = line.groups()
            parts = _VALUE_NAME.split(_PLACE.sub("", text) if has_places else text)
            shape, names = tuple(parts[::2]), parts[1::2]
            recipe = recipes.get(shape)
            if recipe is not _NOTHING:
                first = line.end(1)
                body.emit.location = (
                    unit.debug.of_instruction(first)
                    if has_places
                    else location(source.name, number, column + first - start)
                )
            if recipe is None:
                if name is None and self._branch(shape, names, line.end()):
                    return True
                if shape not in recipes:
                    self._start_lesson(shape, names, line.end())
                break
            if not self._follow(recipe, name, names):
                break
            start, number, column = line.end(), number + 1, 1
        if start != body.cursor.offset:
            body.cursor.seek(start)
        return False

    def _branch(self, shape: Shape, names: list[str], end: int) -> bool:
        body = self._body
        if shape == _JUMP:
            body.cursor.seek(end)
            body.jump(*names)
            return True
        condition = body.values.get(names[0]) if shape == _BRANCH else None
        if condition is None or condition.type is not i1:
            return False
        body.cursor.seek(end)
        body.branch(condition, names[1:])
        return True

    def _follow(self, recipe: Recipe, name: str | None, names: list[str]) -> bool:
        body = self._body
        known = body.values
        if name is not None and (recipe.result is None or name in known):
            return False
        values: list[SSAValue] = []
        for each, type_ in zip(names, recipe.named_types, strict=False):
            if (value := known.get(each)) is None or value.type is not type_:
                return False
            values.append(value)
        if name is None and recipe.result is not None:
            return False
        for key, make, _ in recipe.constants:
            values.append(body.pool.get(key) or body.pooled(key, make))
        block, place = body.emit.block, body.emit.location
        for op_class, numbers, result_types, properties, attributes in recipe.steps:
            operands = [values[number] for number in numbers]
            op = create(op_class, operands, result_types, properties, (), attributes, place)
            links.link_last(op, block)
            values += op.results
        if recipe.is_quiet_call and block.last_op is not None:
            body.unit.quiet_calls.append(block.last_op)
        if recipe.result is not None:
            body.define(name, values[recipe.result])
        return True

    def _start_lesson(self, shape: Shape, names: list[str], end: int) -> None:
        body = self._body
        body.operands_read.clear()
        body.constants_read.clear()
        self._lesson = _Lesson(
            shape, names, end, body.emit.block.last_op, len(body.unit.quiet_calls)
        )

    def learn(self, result: SSAValue | None) -> None:
        """After each instruction that was read in full."""
        body, lesson, self._lesson = self._body, self._lesson, None
        if result is not None and type(result.owner) in _CONSTANTS:
            self._is_on = False  # From here on, a name may stand for a number.
        elif lesson is not None and body.cursor.has_just_passed(lesson.end):
            self._recipes[lesson.shape] = self._recipe(lesson, result)

    def _recipe(self, lesson: _Lesson, result: SSAValue | None) -> Recipe | None:
        body, text = self._body, "%".join(lesson.shape)
        ops = _ops_after(lesson.last_op, body)
        if _LIFETIME.match(text) and not ops and result is None:
            return _NOTHING
        marks_function = body.calls_setjmp or abi.AVX_CALLS in body.function.attributes
        if not _DEPENDS_ON_TYPES_ALONE.match(text) or (marks_function and "call " in text):
            return None
        if [token for token, _ in body.operands_read] != [f"%{each}" for each in lesson.names]:
            return None  # A type was taken for a value, or a value's name has quotes.
        named = [value for _, value in body.operands_read]
        constants = [*{each.key: each for each in body.constants_read}.values()]
        values = [*named, *(each.value for each in constants)]
        values += (value for op in ops for value in op.results)
        numbers = {id(value): number for number, value in enumerate(values)}
        used = [value for op in ops for value in operands_of(op)] + ([result] if result else [])
        if len(numbers) < len(values) or any(id(value) not in numbers for value in used):
            return None
        steps = [
            _Step(
                type(op),
                [numbers[id(value)] for value in operands_of(op)],
                [value.type for value in op.results],
                dict(op.properties),
                dict(op.attributes),
            )
            for op in ops
        ]
        return Recipe(
            [value.type for value in named],
            constants,
            steps,
            None if result is None else numbers[id(result)],
            is_quiet_call=len(body.unit.quiet_calls) > lesson.quiet_calls,
        )


def _ops_after(last: Operation | None, body: Body) -> list[Operation]:
    ops: list[Operation] = []
    op = body.emit.block.first_op if last is None else last.next_op
    while op is not None:
        ops.append(op)
        op = op.next_op
    return ops
