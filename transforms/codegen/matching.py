"""Selecting an op by the first of a list of rules that applies to it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.folding import Number, signed
from ...diagnostics import Error
from ...dialects.interfaces import width_of
from ...rewriting import PatternSet
from ...rewriting.monitor import current_monitor
from ...rewriting.rules import Rule
from ...rewriting.rules.instructions import Execute, Fixed
from ...rewriting.rules.nodes import AnyConstant, Apply, Bindings, Node, TypeVariable
from ...rewriting.rules.selection_nodes import Ask, Choose, Perform, constant_fields
from ...rewriting.rules.terms import Action, Requirement
from ..ext.vectors.lane_bindings import LaneBindings, operator_in_lanes
from .selection import Selection, type_name, width

_MOST_REMEMBERED = 4096

Numbers = dict[Node, Number]
"""The value of each constant in a target."""
_UNKNOWN: Numbers = {}


class RuleList:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = list(rules)
        for rule in self.rules:
            if not rule.is_selection:
                raise Error(f"the rule '{rule.name}' selects no instruction", rule.place)
        self._requirements = {
            rule: {each.function for each in rule.guards if isinstance(each, Requirement)}
            for rule in self.rules
        }
        self._questions = list({each for own in self._requirements.values() for each in own})
        self._indices: dict[frozenset[object], PatternSet] = {}

    def select(self, selection: Selection, op: Operation, *, has_fallback: bool) -> SSAValue | None:
        """The register of the result. Without a fallback, the last rule that applies must."""
        matches = self._matches(selection, op)
        match = next(matches, None)
        if (monitor := current_monitor()) is not None:
            while match is not None:
                following = next(matches, None)
                if following is None and not has_fallback:
                    monitor.record_last_resort(match.rule)
                    break
                if monitor.allows(match.rule):
                    monitor.record(match.rule)
                    break
                match = following
        return None if match is None else match.emit()

    def _index_for(self, selection: Selection) -> PatternSet:
        """Without the rules for instructions that the CPU lacks, so that they cost nothing."""
        if (index := selection.rule_indices.get(self)) is None:
            met = frozenset(each for each in self._questions if each(selection))
            if met not in self._indices:
                usable = [rule for rule in self.rules if self._requirements[rule] <= met]
                self._indices[met] = PatternSet(usable)
            index = selection.rule_indices[self] = self._indices[met]
        return index

    def _matches(self, selection: Selection, op: Operation) -> Iterator[_Match]:
        for rule in self._index_for(selection).candidates(op):
            assert isinstance(rule, Rule)
            if (match := _matcher(rule).match(selection, op, _PointersAsIntegers)) is not None:
                yield match


class LaneRuleList(RuleList):
    """Rules that match ops on vectors lane by lane."""

    def _matches(self, selection: Selection, op: Operation) -> Iterator[_Match]:
        operator = operator_in_lanes(op)
        for rule in self.rules:
            if rule.source.operator is operator and rule.accepts(type(op)):
                if (match := _matcher(rule).match(selection, op, LaneBindings)) is not None:
                    yield match


class _PointersAsIntegers(Bindings):
    def bind_type(self, variable: TypeVariable, type_: Attribute) -> bool:
        return super().bind_type(variable, i64 if type(type_) is llvm.LLVMPointerType else type_)


class _Matcher:
    """One rule, with its nodes sorted by the part that they play."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        compiled = rule.compiled
        *inner, _ = compiled.source.walk()
        self.folded = [node for node in inner if isinstance(node, Apply) and not node.folds]
        self.constants = [node for node in inner if isinstance(node, AnyConstant)]
        self.hints = [guard for guard in compiled.guards if isinstance(guard, Ask)]
        self._types = list({node.type for node in compiled.source.walk()})
        self._known: dict[tuple[str, ...], Numbers | None] = {}

    def match(self, selection: Selection, op: Operation, bindings: type[Bindings]) -> _Match | None:
        for source in self.rule.compiled.orders:
            found = bindings({}, {})
            if not source.match_op(op, found) or not self._can_fold(selection, found):
                continue
            if (numbers := self._numbers(found)) is not None and self._pays(selection, found):
                return _Match(self.rule, selection, op, found, numbers)
        return None

    def _can_fold(self, selection: Selection, found: Bindings) -> bool:
        for node in self.folded:
            reach = selection.foldable if node.single_use else selection.nearby
            if reach(found.values[node.key]) is None:
                return False
        return True

    def _pays(self, selection: Selection, found: Bindings) -> bool:
        return not self.hints or all(
            hint.function(selection, *(found.values[node.key] for node in hint.operands))
            for hint in self.hints
        )

    def _numbers(self, found: Bindings) -> Numbers | None:
        """None if the guard fails. Programs use few constants, so the answers are remembered."""
        key = [repr(found.values[node.key]) for node in self.constants]
        key += [type_name(found.type_of(each)) for each in self._types]
        if (numbers := self._known.get(whole_key := tuple(key), _UNKNOWN)) is _UNKNOWN:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            numbers = self._known[whole_key] = self._work_out(found)
        return numbers

    def _work_out(self, found: Bindings) -> Numbers | None:
        for node in self.constants:  # An attribute may be wider than the value that it gives.
            if (bits := width_of(found.type_of(node.type))) is not None:
                found.values[node.key] = signed(found.values[node.key], bits)
        if not self.rule.compiled.admits(found):
            return None
        numbers: Numbers = {}
        for node in constant_fields(self.rule.compiled.target, found):
            if (number := node.number(found)) is None:
                return None
            is_flag = width_of(found.type_of(node.type)) == 1
            numbers[node] = abs(number) if is_flag else number
        return numbers


_matcher = cache(_Matcher)


@dataclass(slots=True)
class _Match:
    rule: Rule
    selection: Selection
    op: Operation
    found: Bindings
    numbers: Numbers

    def emit(self) -> SSAValue:
        (result,) = self.op.results
        self.selection.class_of(result.type)
        return self.selection.reg(self._field(self.rule.compiled.target))

    def _field(self, node: Node, is_shared: bool = False) -> Any:
        """A value of the source stays one, so that the selector may choose what stands for it."""
        if node in self.numbers:
            return self.numbers[node]
        made = self.found.values
        if node.key not in made:
            made[node.key] = self._make(node, is_shared)
        return made[node.key]

    def _make(self, node: Node, is_shared: bool) -> Any:
        match node:
            case Execute():
                fields = [self._field(operand) for operand in node.operands]
                return self.selection.result_of(node.op_class, fields, is_shared=is_shared)
            case Choose():
                return self._field(node.chosen(self.found), is_shared)
            case Fixed():
                return node.value
        assert isinstance(node, Perform)
        return self._perform(node)

    def _perform(self, node: Perform) -> Any:
        selection, action = self.selection, node.action
        fields = [self._field(each, action is Action.SHARED) for each in node.operands]
        match action, fields:
            case Action.IN_REGISTER, [int(number)]:
                (constant,) = node.operands
                return selection.integer(number, self.found.type_of(constant.type))
            case Action.IN_REGISTER | Action.SHARED, [value]:
                return selection.reg(value)
            case Action.SIGN_EXTENDED | Action.ZERO_EXTENDED, [value]:
                if width(value) == 64 or selection.constant(value) == 0:
                    return value
                return selection.extended(value, signed=action is Action.SIGN_EXTENDED)
            case Action.WRAPPED, [register]:
                return selection.wrapped(self.op, register)
            case Action.KNOWN_SIGNED | Action.KNOWN_UNSIGNED, [register, bits]:
                return selection.note(register, bits, signed=action is Action.KNOWN_SIGNED)
        assert callable(action)
        return action(selection, *fields)
