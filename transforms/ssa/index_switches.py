"""A switch on an entry of a constant table, as a switch on the entry's position."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i32, i64
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from ...analysis.addresses import Address, address_of
from ...analysis.cfg import edges_from, edges_into
from ...analysis.program import Program
from ...dialects.interfaces import (
    ACCESS,
    BRANCH,
    GLOBAL,
    Load,
    Operator,
    Switch,
    effects_of,
    integer_of,
    operator_of,
    size_of,
    width_of,
)
from ...ir import operands_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .cases import has_default, switches_in
from .edit.builder import Builder, builder_before
from .edit.edges import redirect, set_terminator
from .function_pass import plain_functions

_WORD = 8
_LONGEST_TABLE = 1 << 12
_SAME_BITS = (Operator.PTRTOINT, Operator.INTTOPTR)


class _Entry(NamedTuple):
    load: Operation
    address: Address


@dataclass(eq=False, repr=False)
class SwitchOnIndex(Pattern):
    """A switch with no default, on words that are loaded from one table, takes their index."""

    module: Operation

    @cached_property
    def program(self) -> Program:
        return Program(self.module)

    def accepts(self, op_class: type[Operation]) -> bool:
        return isinstance(BRANCH[op_class], Switch)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        branch, block = BRANCH[type(op)], op.parent
        assert isinstance(branch, Switch) and block is not None
        if has_default(op) or branch.condition(op).type != i64:
            return
        word = _without_casts(branch.condition(op))
        is_joined = type(word) is BlockArgument and word.block is block and block.prev_block
        edges = edges_into(block) if is_joined else []
        sources = [edge.arguments[word.index] for edge in edges] if is_joined else [word]  # pyright: ignore[reportAttributeAccessIssue]
        origins = [_origin(each) for each in sources]
        tables = {each.address.base for each in origins if isinstance(each, _Entry)}
        if None in origins or len(tables) != 1 or not (words := self._words(tables.pop())):
            return
        if any(isinstance(each, int) and each not in words for each in origins):
            return
        builder = builder_before(op, rewriter)
        indices = [_index(each, words, builder) for each in origins if each is not None]
        index = block.insert_arg(i64, len(block.args)) if is_joined else indices[0]
        for edge, passed in zip(edges, indices, strict=False):
            redirect(edge, block, [*edge.arguments, passed])
        default, *ways = edges_from(block)
        by_word = dict(zip(branch.cases(op), ways, strict=True))
        cases = {at: by_word[each] for at, each in enumerate(words) if each in by_word}
        kept, arguments = [default, *cases.values()], branch.all_arguments(op)
        targets, passed = [x.target for x in kept], [arguments[x.position] for x in kept]
        set_terminator(block, builder.vocabulary.switch(index, list(cases), targets, passed))

    def _words(self, table: SSAValue | str) -> list[int] | None:
        if not isinstance(table, str) or not self.program.is_constant(table):
            return None
        variable = self.program.graph.nodes[table].op
        facts = GLOBAL[type(variable)]
        count = (size_of(facts.value_type(variable)) or 0) // _WORD if facts else 0
        if facts is None or count > _LONGEST_TABLE:
            return None
        found = [facts.initial_value(variable, _WORD * at, i64) for at in range(count)]
        words = [each for each in found if isinstance(each, int)]
        return words if len(words) == count else None


class IndexSwitchesPass(PatternPass):
    """Turn `goto *labels[op]` into a switch on `op`, whose jump table then stands for `labels`.

    A label's address is a small number, and a computed `goto` a switch that has no default.
    """

    name = "ssa-index-switches"
    patterns = (SwitchOnIndex,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        switches = [each for function in plain_functions(op) for each in switches_in(function)]
        apply_once([SwitchOnIndex(op)], switches)


def _without_casts(word: SSAValue) -> SSAValue:
    while type(word) is OpResult and operator_of(word.op) in _SAME_BITS:
        (source,) = operands_of(word.op)
        if size_of(source.type) != _WORD:
            break
        word = source
    return word


def _origin(word: SSAValue) -> _Entry | int | None:
    word = _without_casts(word)
    if (number := integer_of(word)) is not None or type(word) is not OpResult:
        return number
    access = ACCESS[type(load := word.op)]
    if not isinstance(access, Load) or effects_of(load).observable:
        return None
    address = address_of(operands_of(load)[access.address])
    is_element = address.constant % _WORD == 0 and len(address.terms) <= 1
    is_element &= all(scale == _WORD for _, scale in address.terms)
    return _Entry(load, address) if is_element else None


def _index(origin: _Entry | int, words: list[int], builder: Builder) -> SSAValue:
    if isinstance(origin, int):
        return builder.constant(words.index(origin), i64)
    start = origin.address.constant // _WORD
    if not origin.address.terms:
        return builder.constant(start, i64)
    ((index, _),) = origin.address.terms
    builder.before(origin.load)
    if start:  # The parts of a narrow index add up only modulo 2^32.
        index = builder.resize(index, i64 if width_of(index.type) == 64 else i32, Operator.SEXT)
        index = builder.compute(Operator.ADD, index, start)
    return builder.resize(index, i64, Operator.SEXT)
