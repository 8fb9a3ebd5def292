"""From a rule's terms to nodes with types.

Types are inferred by unification across the source, the target and the guard. So `x` as the target
of `trunc(sext(x))` says that the rule is for a result of the type of `x`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from ...analysis.folding import CASTS, COMMUTATIVE, INTEGER_COMPARISONS, SWAPPED
from ...analysis.terms import Term
from ...diagnostics import Error
from ...dialects.interfaces import Operator as Op
from ...dialects.interfaces import width_of
from .nodes import (
    AnyConstant,
    AnyValue,
    Apply,
    Bindings,
    Call,
    Kind,
    Literal,
    Node,
    TypeVariable,
    WidthOf,
)
from .selection_nodes import Ask, Choose, OfKind, Perform
from .terms import (
    BySize,
    Computed,
    FixedField,
    Hint,
    Instruction,
    KindTerm,
    Marked,
    Real,
    Step,
    Variable,
    Width,
    is_selection,
)

SYMMETRIC = COMMUTATIVE | {each for each, swapped in SWAPPED.items() if each is swapped}
"""The operators that a source matches with their operands either way round."""

_CAST_KINDS = {
    **dict.fromkeys((Op.TRUNC, Op.ZEXT, Op.SEXT), (Kind.INTEGER, Kind.INTEGER)),
    **dict.fromkeys((Op.SITOFP, Op.UITOFP), (Kind.INTEGER, Kind.FLOAT)),
    **dict.fromkeys((Op.FPTOSI, Op.FPTOUI), (Kind.FLOAT, Kind.INTEGER)),
    **dict.fromkeys((Op.FPEXT, Op.FPTRUNC), (Kind.FLOAT, Kind.FLOAT)),
    Op.BITCAST: (Kind.ANY, Kind.ANY),
    Op.PTRTOINT: (Kind.POINTER, Kind.INTEGER),
    Op.INTTOPTR: (Kind.INTEGER, Kind.POINTER),
}
_ON_FLOATS = {Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV, Op.FNEG, Op.FABS} | (
    SWAPPED.keys() - INTEGER_COMPARISONS
)


class Compiled(NamedTuple):
    source: Node
    target: Node
    guards: Sequence[Node]
    orders: Sequence[Node]
    """The source, with its symmetric operators' operands in each order."""
    narrower: Sequence[tuple[TypeVariable, TypeVariable]]
    """The pairs of integer types of which a cast needs the first to have fewer bits."""
    is_selection: bool

    def admits(self, found: Bindings) -> bool:
        """Whether the rule applies where its source has matched like this."""
        if self.narrower and not self.has_valid_casts(found):
            return False
        return not self.guards or all(guard.remembered_number(found) for guard in self.guards)

    def has_valid_casts(self, found: Bindings) -> bool:
        return all(
            (width_of(found.type_of(narrow)) or 0) < (width_of(found.type_of(wide)) or 0)
            for narrow, wide in self.narrower
        )

    def nodes(self) -> list[Node]:
        return [node for root in (self.source, self.target, *self.guards) for node in root.walk()]


def compile_terms(source: Term, target: Term, guards: Sequence[Term]) -> Compiled:
    """Raises an `Error`, without a place, for terms that make no rule."""
    if source.operator is None and not isinstance(source, Instruction | KindTerm):
        raise Error("the source must be an operator or an instruction")
    if target is source:
        raise Error("the target is the source itself")
    _check_levels(source, target, guards)
    inference = _Inference()
    source_node = inference.source = inference.node(source)
    for node in source_node.walk():
        # In a source, `zext(c)` is an op, but `ones >> 1` is a number.
        if isinstance(node, Apply) and _has_variables(node):
            node.folds = False
    matched = {node.key for node in source_node.walk()}
    target_node = inference.node(target)
    source_node.learn_target(target_node)
    guard_nodes = [inference.node(guard) for guard in guards]
    selects = is_selection(source, target)
    is_machine_code = selects or isinstance(source, Instruction)
    if not is_machine_code:
        inference.unify(source_node.type, target_node.type)
    for guard in guard_nodes:
        if not guard.is_constant:
            raise Error("the guard may name only constants and widths")
        if any(isinstance(node, Ask) for node in guard.walk()[:-1]):
            raise Error("a hint must be a guard of its own")
        inference.unify(guard.type, TypeVariable(Kind.INTEGER, 1))
    for node in inference.finish():
        if isinstance(node, AnyValue | AnyConstant) and node.key not in matched:
            raise Error(f"the source does not have '{node.name}'")
    _check_source(source_node, is_machine_code=isinstance(source, Instruction))
    _check_target(target_node, source_node, is_machine_code=is_machine_code)
    narrower = [pair for node in inference.nodes if (pair := _narrow_and_wide(node))]
    orders = list(_orders(source_node))
    return Compiled(source_node, target_node, guard_nodes, orders, narrower, selects)


def _check_levels(source: Term, target: Term, guards: Sequence[Term]) -> None:
    """Only machine code has instructions, and fields that are neither values nor numbers."""
    is_machine_code = isinstance(source, Instruction) or is_selection(source, target)
    if isinstance(source, Instruction) and not _is_value(target):
        raise Error("only an instruction or a value can replace an instruction")
    for term in guards if is_machine_code else (source, target, *guards):
        for step in term.steps:
            if isinstance(step, FixedField):
                raise Error(f"{step.value!r} is not a term")
            if isinstance(step, Instruction):
                raise Error(f"{step.op_class.name} stands where no instruction can")


def _is_value(term: Term) -> bool:
    return isinstance(term, Instruction) or (isinstance(term, Variable) and not term.is_constant)


def _check_source(source: Node, *, is_machine_code: bool) -> None:
    for node in source.walk():
        # Matching may come to it before the value that it measures.
        if isinstance(node, WidthOf) and node.measured is not node.type:
            raise Error("bits() cannot be in a source: match a constant, and test it in the guard")
        if is_machine_code and isinstance(node, Apply) and not node.folds:
            raise Error(f"the source's '{node.operator}' is not an instruction")


def _check_target(target: Node, source: Node, *, is_machine_code: bool) -> None:
    matched, typed = source.walk(), {node.type for node in source.walk()}
    for node in target.walk():
        if not isinstance(node, Apply) or node.folds or node in matched:
            continue
        if is_machine_code:
            raise Error(f"the target's '{node.operator}' is not an instruction")
        if node.type not in typed and node.type.width is None:
            raise Error(f"nothing says what type the target's '{node.operator}' has")


def _has_variables(node: Node) -> bool:
    return any(isinstance(each, AnyValue | AnyConstant) for each in node.walk())


def _narrow_and_wide(node: Node) -> tuple[TypeVariable, TypeVariable] | None:
    if not isinstance(node, Apply) or node.operator not in (Op.TRUNC, Op.ZEXT, Op.SEXT):
        return None
    before, after = node.operands[0].type, node.type
    return (after, before) if node.operator is Op.TRUNC else (before, after)


def _orders(node: Node) -> Iterator[Node]:
    if not isinstance(node, Apply) or node.folds:
        yield node
        return
    for operands in product(*map(_orders, node.operands)):
        yield replace(node, operands=operands)
        if node.operator in SYMMETRIC:
            yield replace(node, operands=operands[::-1])


class _Inference:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.source: Node | None = None
        self._shared: dict[object, Node] = {}
        self._merged: dict[TypeVariable, TypeVariable] = {}

    def node(self, term: Term) -> Node:
        key = (term.name, term.is_constant) if isinstance(term, Variable) else id(term)
        if (node := self._shared.get(key)) is not None:
            return node
        node = self._new_node(term)
        node.key = key
        self.nodes.append(node)
        if term.width:
            self.unify(node.type, TypeVariable(Kind.INTEGER, term.width))
        # What names no variable, such as `ones`, takes its type anew in each place.
        if _has_variables(node):
            self._shared[key] = node
        return node

    def _new_node(self, term: Term) -> Node:
        own, operands = TypeVariable(), [self.node(operand) for operand in term.operands]
        match term:
            case Variable():
                own.kind = Kind.FLOAT if term.is_float else Kind.ANY
                return (AnyConstant if term.is_constant else AnyValue)(own, name=term.name)
            case Real():
                return Literal(TypeVariable(Kind.FLOAT), value=term.value)
            case Width():
                measured = operands[0].type if operands else own
                self.unify(measured, TypeVariable(Kind.INTEGER))
                return WidthOf(own, measured=measured)
            case Computed():
                self.unify(own, *(operand.type for operand in operands))
                return Call(own, operands=operands, function=term.function)
            case Instruction() | FixedField():
                return _machine_node(term, operands)
            case Step():
                return Perform(own, operands=operands, action=term.action)
            case Hint():
                return Ask(own, operands=operands, function=term.function)
            case BySize():
                if (of := self.source if term.of is None else self.node(term.of)) is None:
                    raise Error("only a target can choose by size")
                return Choose(own, operands=operands, sizes=term.sizes, of=of)
            case KindTerm():
                return self._of_kind(term, operands)
        if term.operator is None:
            if not isinstance(term.number, int):
                raise Error(f"Python's operators are for integers, and {term.number!r} is not one")
            return Literal(own, value=term.number)
        self._constrain(term.operator, own, [operand.type for operand in operands])
        return Apply(
            own,
            operands=operands,
            operator=term.operator,
            no_signed_wrap=isinstance(term, Marked) and term.no_signed_wrap,
            is_exact=isinstance(term, Marked) and term.is_exact,
            single_use=isinstance(term, Marked) and term.single_use,
            folds=all(operand.is_constant for operand in operands),
        )

    def _of_kind(self, term: KindTerm, operands: list[Node]) -> Node:
        kind = term.kind
        own = TypeVariable(Kind.FLOAT if kind.is_float else Kind.INTEGER)
        self.unify(own, *(operand.type for operand in operands))
        meaning = None if kind.meaning is None else self.node(kind.meaning(*term.operands))
        return OfKind(own, operands=operands, kind=kind, meaning=meaning)

    def _constrain(self, operator: Op, result: TypeVariable, operands: list[TypeVariable]) -> None:
        kind = Kind.FLOAT if operator in _ON_FLOATS else Kind.INTEGER
        if operator in CASTS:
            before, after = _CAST_KINDS[operator]
            self.unify(operands[0], TypeVariable(before))
            self.unify(result, TypeVariable(after))
        elif operator is Op.SELECT:
            self.unify(operands[0], TypeVariable(Kind.INTEGER, 1))
            self.unify(result, *operands[1:])
        elif operator in SWAPPED:
            # The integer comparisons apply to pointers too.
            self.unify(*operands, TypeVariable(Kind.FLOAT if kind is Kind.FLOAT else Kind.ANY))
            self.unify(result, TypeVariable(Kind.INTEGER, 1))
        else:
            self.unify(result, *operands, TypeVariable(kind))

    def unify(self, first: TypeVariable, *others: TypeVariable) -> None:
        first = self._leader(first)
        for other in map(self._leader, others):
            if other is first:
                continue
            kinds = {first.kind, other.kind} - {Kind.ANY}
            if len(kinds) > 1 or len({first.width, other.width} - {None}) > 1:
                raise Error("the types of its terms do not agree")
            first.kind = kinds.pop() if kinds else Kind.ANY
            first.width = first.width or other.width
            self._merged[other] = first

    def _leader(self, variable: TypeVariable) -> TypeVariable:
        while variable in self._merged:
            variable = self._merged[variable]
        return variable

    def finish(self) -> list[Node]:
        for node in self.nodes:
            node.type = self._leader(node.type)
            if isinstance(node, WidthOf):
                node.measured = self._leader(node.measured)
            if node.is_constant and node.type.kind is Kind.ANY:
                node.type.kind = Kind.INTEGER
        return self.nodes


def _machine_node(term: Instruction | FixedField, operands: list[Node]) -> Node:
    from .instructions import Execute, Fixed  # Most rules need no machine dialect.

    if isinstance(term, FixedField):
        return Fixed(TypeVariable(), value=term.value)
    if term.builder is not None:
        from .described import described_node

        return described_node(term.builder, operands, term.single_use)
    opcode = term.op_class.opcode
    count = len(opcode.kinds) - opcode.def_count
    if len(operands) < count or (len(operands) > count and not opcode.is_variadic):
        raise Error(f"{opcode.name} takes {count} fields after its result: `{opcode.signature}`")
    return Execute(
        TypeVariable(), operands=operands, op_class=term.op_class, single_use=term.single_use
    )
