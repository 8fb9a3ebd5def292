"""Lines that differ from an earlier one only in the names of their values.

Nine in ten of a compiler's lines do. The first line of each shape is read in full, with every
check, and what it made is remembered. A later one whose operands have the same types gets copies of
those ops, without a token being looked at. Labels and plain branches need no first of their kind.
Any other line, a faulty one too, is read in full.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import LocationAttr, i1
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics.ir import location
from ...dialects import ext
from ...dialects.ext import abi, build
from ...ir import create, links, operands_of, type_of
from .body import Body, Pooled
from .constants import CASTS
from .lines import HOLE, Lines
from .operators import BINARY
from .variables import plain_variables, unmade_load

_INSTRUCTION = re.compile(rf"([ \t]*)({HOLE} = )?([a-z].*\S)")
_LABEL = re.compile(r"([-\w.$]+):(?: +;.*)?", re.ASCII)
_BRANCH = re.compile(rf"([ \t]*)br (?:i1 {HOLE}, label {HOLE}, )?label {HOLE}")
_PLAIN_OPCODES = ("load", "store", "getelementptr", "alloca", "icmp", "fcmp", "select", "fneg")
_DEPENDS_ON_TYPES_ALONE = re.compile(
    rf"(?:{'|'.join((*_PLAIN_OPCODES, *BINARY, *CASTS))}) "
    r'|(?:tail )?call (?!.*(?: asm |@"?llvm\.(?!mem(?:cpy|move|set)\.p|fmuladd\.)))'
)
"""Given that no operand is a constant by name. Other intrinsics may look at more, or leave more."""
_DEPENDS_ON_FUNCTION = ("call ", "tail ", "alloca ")
"""Its attributes have a say in what these become."""
_LIFETIME = "call void @llvm.lifetime."
_CONSTANTS = (llvm.ConstantOp, llvm.ZeroOp, llvm.UndefOp, ext.VectorConstantOp)


class _Step(NamedTuple):
    op_class: type[Operation]
    operands: list[int]
    result_types: list[Attribute]
    properties: Mapping[str, Attribute]
    attributes: Mapping[str, Attribute]


class Recipe(NamedTuple):
    """Values are numbered: first the operands that the line names, then constants, then results."""

    indent: int
    named_types: list[Attribute]
    constants: list[Pooled]
    steps: list[_Step]
    result: int | None
    """If there is one, the line's first name is for it."""
    is_quiet_call: bool


_NOTHING = Recipe(0, [], [], [], None, is_quiet_call=False)
_Recipes = dict[str, Recipe | None]
"""By shape. None for one that is always read in full."""


class _Lesson(NamedTuple):
    """A line of a new shape, and how things stood before it was read."""

    line: int
    last_op: Operation | None
    quiet_calls: int


class Repeats:
    """Reads the repeated lines of one body. The cursor is at its `{`."""

    def __init__(self, body: Body) -> None:
        self._body, unit = body, body.unit
        self._has_places = unit.debug.is_present
        start, end = body.cursor.offset, body.header.body_end
        self._lines = Lines(unit.source, start, end, has_places=self._has_places)
        attributes = tuple(body.header.attributes.items())
        self._recipes: _Recipes = unit.recipes.setdefault(attributes, {})
        self._for_any_function: _Recipes = unit.recipes.setdefault(None, {})
        self._is_on = not unit.keeps_promises
        self._lesson: _Lesson | None = None
        if unit.accesses is not None:
            body.variables = {name: [] for name in plain_variables(self._lines, body.values)}

    def read(self, *, is_open: bool) -> bool:
        """Move the cursor past as many as follow. Says whether a block is still open then."""
        cursor = self._body.cursor
        if not self._is_on or not cursor.starts_line or cursor.offset >= self._body.header.body_end:
            return is_open
        first = index = self._lines.index_at(cursor.offset)
        while True:
            if not is_open:
                if (after_label := self._label(index)) is None:
                    break
                index = after_label
            index = self._instructions(index)
            if is_open := not self._branch(index):
                self._start_lesson(index)
                break
            index += 1
        if index != first:
            cursor.seek(self._lines.offset_of(index))
        return is_open

    def _label(self, index: int) -> int | None:
        """If the next line that is not empty opens a block, the one after that."""
        shapes = self._lines.shapes
        while not shapes[index]:
            index += 1
        label = _LABEL.fullmatch(shapes[index].rstrip())
        if label is None or self._body.has_block(label[1]):
            return None
        self._body.enter(label[1])
        return index + 1

    def _instructions(self, index: int) -> int:
        """Gives the first line that has no recipe, or that does not fit it."""
        shapes, recipes, shared = self._lines.shapes, self._recipes, self._for_any_function
        while recipe := shared.get(shapes[index]) or recipes.get(shapes[index]):
            if recipe is not _NOTHING and not self._follow(recipe, index):
                break
            index += 1
        return index

    def _branch(self, index: int) -> bool:
        body = self._body
        if (line := _BRANCH.fullmatch(self._lines.shapes[index])) is None:
            return False
        first, *others = self._lines.names_in(index)
        if not others:
            op = build.br(body.target(first))
        elif (condition := body.values.get(first)) is not None and type_of(condition) is i1:
            then, otherwise = map(body.target, others)
            op = build.cond_br(condition, then, otherwise)
        else:
            return False
        body.emit.location = self._place(index, line.end(1))
        body.terminate(op)
        return True

    def _follow(self, recipe: Recipe, index: int) -> bool:
        body, names = self._body, self._lines.names_in(index)
        indent, named_types, constants, steps, result, is_quiet_call = recipe
        known, block = body.values, body.emit.block
        name = None if result is None else names.pop(0)
        if name in known:
            return False
        accesses = body.variables.get(names[-1]) if names else None
        if accesses is not None and name is not None:
            (type_,) = steps[0].result_types
            body.define(name, loaded := unmade_load(type_))
            accesses.append((block, loaded))
            return True
        values: list[SSAValue] = []
        for each in names:
            if (value := known.get(each)) is None or type_of(value) is not named_types[len(values)]:
                return False
            values.append(value)
        for key, make, _ in constants:
            values.append(body.pool.get(key) or body.pooled(key, make))
        is_erased_soon = accesses is not None and len(steps) == 1  # A store to a variable.
        place = None if is_erased_soon else self._place(index, indent)
        op = None
        for op_class, numbers, result_types, properties, attributes in steps:
            operands = [*map(values.__getitem__, numbers)]
            op = create(op_class, operands, result_types, properties, (), attributes, place)
            links.link_last(op, block)
            values += op.results
        if result is not None:
            body.define(name, values[result])
        elif accesses is not None and op is not None:
            accesses.append((block, op))
        if is_quiet_call and op is not None:
            body.unit.quiet_calls.append(op)
        return True

    def _place(self, index: int, indent: int) -> LocationAttr:
        lines = self._lines
        if self._has_places:
            return self._body.unit.debug.of_instruction(lines.offset_of(index) + indent)
        return location(lines.source.name, lines.first_number + index, indent + 1)

    def _start_lesson(self, index: int) -> None:
        body, shape = self._body, self._lines.shapes[index]
        if shape not in self._recipes and shape not in self._for_any_function:
            body.operands_read.clear()
            body.constants_read.clear()
            self._lesson = _Lesson(index, body.emit.block.last_op, len(body.unit.quiet_calls))

    def learn(self, result: SSAValue | None) -> None:
        """After each instruction that was read in full."""
        lines, lesson, self._lesson = self._lines, self._lesson, None
        if result is not None and type(result.owner) in _CONSTANTS:
            self._is_on = False  # From here on, a name may stand for a number.
        elif lesson is not None and (line := _INSTRUCTION.fullmatch(lines.shapes[lesson.line])):
            if self._body.cursor.has_just_passed(lines.offset_of(lesson.line + 1)):
                is_own = line[3].startswith(_DEPENDS_ON_FUNCTION)
                recipes = self._recipes if is_own else self._for_any_function
                recipes[line[0]] = self._recipe(lesson, line, result)

    def _recipe(
        self, lesson: _Lesson, line: re.Match[str], result: SSAValue | None
    ) -> Recipe | None:
        body, (indent, defined, text) = self._body, line.groups()
        if text.startswith(_LIFETIME) and body.emit.block.last_op is lesson.last_op:
            return None if result else _NOTHING
        marks_function = body.calls_setjmp or abi.AVX_CALLS in body.function.attributes
        if not _DEPENDS_ON_TYPES_ALONE.match(text) or (marks_function and "call " in text):
            return None
        if (defined is None) != (result is None):
            return None
        names = self._lines.names_in(lesson.line)[1 if defined else 0 :]
        if [token for token, _ in body.operands_read] != [f"%{each}" for each in names]:
            return None  # A type was taken for a value, or a value's name has quotes.
        named = [value for _, value in body.operands_read]
        constants = {each.value: each for each in body.constants_read}
        values: list[SSAValue] = [*named, *constants]
        ops = _ops_after(lesson.last_op, body)
        for op in ops:
            values += op.results
        numbers = dict(zip(values, count()))
        if len(numbers) < len(values):
            return None
        try:
            steps = [_step(op, numbers) for op in ops]
            number = None if result is None else numbers[result]
        except KeyError:  # It uses a value that came from elsewhere.
            return None
        is_quiet_call = len(body.unit.quiet_calls) > lesson.quiet_calls
        types = [*map(type_of, named)]
        return Recipe(len(indent), types, [*constants.values()], steps, number, is_quiet_call)


def _step(op: Operation, numbers: Mapping[SSAValue, int]) -> _Step:
    operands, types = [*map(numbers.__getitem__, operands_of(op))], [*map(type_of, op.results)]
    return _Step(type(op), operands, types, op.properties.copy(), op.attributes.copy())


def _ops_after(last: Operation | None, body: Body) -> list[Operation]:
    ops: list[Operation] = []
    op = body.emit.block.first_op if last is None else last.next_op
    while op is not None:
        ops.append(op)
        op = op.next_op
    return ops
