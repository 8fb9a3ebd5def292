"""A rule, and the pattern that it is."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cached_property

from xdsl.ir import Operation

from ...analysis.folding import signed
from ...analysis.terms import Term
from ...diagnostics import Error, Place
from ...dialects.interfaces import OPERATOR, Operator
from ...ir import operands_of
from ..constants import pool_around
from ..patterns import KNOWN_NAMES, Pattern
from ..rewriter import Rewriter
from ..shapes import Shape, Source, is_constant, source_of_number
from .compilation import SYMMETRIC, Compiled, compile_terms
from .nodes import Bindings, Output
from .spelling import spelled
from .terms import Instruction, KindTerm, Variable, as_term, is_selection

DEFINED: list[Rule] = []
"""Every rule so far, in order."""


class Rule(Pattern):
    """Where `source` matches and each guard holds, `target` replaces it.

    It does not fire where a constant in the target has no value, or the dialect cannot say it. It
    is compiled when it is first tried, as most rules never are in one run.
    """

    def __init__(
        self, name: str, source: Term, target: Term, guards: Sequence[Term], place: Place
    ) -> None:
        self.name = name
        self.source = source
        self.target = target
        self.guards = guards
        self.place = place
        self.is_selection = is_selection(source, target)
        """Then only a selector applies it."""
        self._op_class = source.op_class if isinstance(source, Instruction | KindTerm) else None
        """Of the source's root, unless that is an operator."""
        KNOWN_NAMES.add(name)
        DEFINED.append(self)

    def __str__(self) -> str:
        guard = f" when {' and '.join(map(spelled, self.guards))}" if self.guards else ""
        return f"{spelled(self.source)} => {spelled(self.target)}{guard}"

    @cached_property
    def compiled(self) -> Compiled:
        try:
            return compile_terms(self.source, self.target, self.guards)
        except Error as error:
            raise Error(f"in the rule '{self.name}', {error.cause}", self.place) from None

    def accepts(self, op_class: type[Operation]) -> bool:
        if self._op_class is not None:
            return op_class is self._op_class
        operator = OPERATOR[op_class]
        return callable(operator) or (operator is not None and operator is self.source.operator)

    def fits(self, shape: Shape) -> bool:
        if self._op_class is not None:
            return True
        if shape.operator is not self.source.operator:
            return False
        operands = self.source.operands
        if len(operands) > 1 and operands[0] is operands[1] and not shape.is_repeated:
            return False
        if not _may_match(operands, shape):
            if shape.operator not in SYMMETRIC or not _may_match(operands[::-1], shape):
                return False
        return self.compiled.source.operands[0].type.width in (None, shape.width)

    def match(self, op: Operation, bindings: type[Bindings] = Bindings) -> Bindings | None:
        """What the source's variables stand for, if the rule applies to `op`."""
        compiled = self.compiled
        for source in compiled.orders:
            found = bindings()
            if source.match_op(op, found) and compiled.admits(found):
                return found
        return None

    def rewrite(self, op: Operation, rewriter: Rewriter, /) -> None:
        if self.is_selection or (found := self.match(op)) is None:
            return
        operands = operands_of(op)
        self.compiled.target.replace(op, found, Output(rewriter, op, pool_around(op, rewriter)))
        rewriter.erase_if_dead(operands)


def _may_match(operands: Sequence[Term], shape: Shape) -> bool:
    width = None if shape.operator is Operator.SELECT else shape.width
    if operands and not _may_come_from(operands[0], shape.left, width):
        return False
    return len(operands) < 2 or _may_come_from(operands[1], shape.right, width)


def _may_come_from(term: Term, source: Source, width: int | None) -> bool:
    if isinstance(term, Variable):
        return not term.is_constant or is_constant(source)
    if not is_constant(source):
        return term.operator is source
    if width is not None and type(term) is Term and term.operator is None:
        return source == source_of_number(signed(term.number, width))
    return not any(isinstance(step, Variable) for step in term.steps)


def rule(
    name: str, source: Term, target: Term | int | float, when: Term | Sequence[Term] = ()
) -> Rule:
    """`when` is a condition on the source's constants and widths, or several that must all hold."""
    guards = (when,) if isinstance(when, Term | bool) else tuple(when)
    caller = sys._getframe(1)
    place = Place(caller.f_code.co_filename, caller.f_lineno, 1)
    return Rule(name, source, as_term(target), [as_term(guard) for guard in guards], place)
