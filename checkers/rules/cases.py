"""The types at which a rule is checked, and what comes of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import product

from xdsl.dialects.builtin import f32, f64
from xdsl.dialects.llvm import LLVMPointerType
from xdsl.ir import Attribute

from ...analysis.folding import INTEGER_COMPARISONS, Number
from ...dialects.interfaces import Operator, integer_type, width_of
from ...rewriting.rules.compilation import Compiled
from ...rewriting.rules.instructions import Execute
from ...rewriting.rules.nodes import (
    AnyConstant,
    AnyValue,
    Apply,
    Bindings,
    Kind,
    Literal,
    Node,
    TypeVariable,
    WidthOf,
)
from ...rewriting.rules.selection_nodes import bits_in

WIDTHS = (1, 2, 3, 8, 16, 32, 64)
"""2 and 3 are here because a rule's own numbers may wrap in so few bits."""
_MOST_BITS = 1024
SELECTED_WIDTHS = (1, 8, 16, 32, 64)
"""No others reach a selector."""

Types = dict[TypeVariable, Attribute]


def typings(rule: Compiled) -> list[Types]:
    """Each choice of types for the source that its casts allow, narrow ones first."""
    if isinstance(rule.source, Execute):
        return [{}]
    variables = list(dict.fromkeys(node.type for node in rule.source.walk()))
    casts = [node for node in rule.nodes() if isinstance(node, Apply) and _is_cast(node)]
    widths = SELECTED_WIDTHS if rule.is_selection else _widths_for(rule)
    choices = [_types_for(each, casts, widths) for each in variables]
    found = [dict(zip(variables, types, strict=True)) for types in product(*choices)]
    valid = [
        types
        for types in found
        if rule.has_valid_casts(bindings := Bindings(types=types))
        and all(_has_valid_types(node, bindings) for node in casts)
    ]
    return sorted(valid, key=widest)


def _widths_for(rule: Compiled) -> tuple[int, ...]:
    """The usual ones, and those at which the rule's own numbers may make it act otherwise."""
    widths = set[int](WIDTHS)
    for node in rule.nodes():
        if isinstance(node, Literal) and isinstance(node.value, int) and abs(node.value) >= 63:
            # As a mask, a shift or a count of bits, it may take for granted that 64 is the most.
            widths.add(max(128, node.value.bit_length() + 1))
        elif isinstance(node, Apply) and node.operator in INTEGER_COMPARISONS:
            match node.operands:
                case [WidthOf(), Literal(value=limit)] | [Literal(value=limit), WidthOf()]:
                    widths |= {int(limit), int(limit) + 1}
    return tuple(sorted(width for width in widths if 0 < width <= _MOST_BITS))


def widest(types: Types) -> int:
    return max((width_of(each) or 0 for each in types.values()), default=64)


def _is_cast(node: Apply) -> bool:
    return node.operator in (Operator.BITCAST, Operator.FPEXT, Operator.FPTRUNC, Operator.BSWAP)


def _types_for(
    variable: TypeVariable, casts: list[Apply], widths: tuple[int, ...]
) -> list[Attribute]:
    integers: list[Attribute] = [integer_type(w) for w in widths if variable.width in (None, w)]
    if variable.kind is Kind.FLOAT:
        return [f32, f64]
    if variable.kind is Kind.POINTER:
        return [LLVMPointerType()]
    is_reinterpreted = any(variable in (each.type, each.operands[0].type) for each in casts)
    return [*integers, f32, f64] if variable.kind is Kind.ANY and is_reinterpreted else integers


def _has_valid_types(cast: Apply, found: Bindings) -> bool:
    before, after = (bits_in(found.type_of(node.type)) for node in (cast.operands[0], cast))
    if cast.operator is Operator.BSWAP:
        return before % 16 == 0
    if cast.operator is Operator.BITCAST:
        return before == after
    return before < after if cast.operator is Operator.FPEXT else before > after


def variables_of(source: Node) -> list[AnyValue | AnyConstant]:
    """The source's values and constants, each once."""
    return [
        node for node in dict.fromkeys(source.walk()) if isinstance(node, AnyValue | AnyConstant)
    ]


@dataclass(frozen=True)
class Counterexample:
    inputs: dict[str, str]
    source: str
    target: str

    def __str__(self) -> str:
        inputs = ", ".join(f"{name} = {value}" for name, value in self.inputs.items())
        return f"with {inputs} the source {self.source}, and the target {self.target}"


def shown(number: Number | None, type_: Attribute) -> str:
    return f"{type_} {'poison' if number is None else number}"


@dataclass
class Verdict:
    proved: list[Types] = field(default_factory=list[Types])
    tested: list[Types] = field(default_factory=list[Types])
    counterexample: Counterexample | None = None
    obstacle: str | None = None
    """Why it could be neither proved nor tested."""

    def add(self, outcome: bool | Counterexample, types: Types, *, is_proof: bool) -> None:
        """False means that the rule never applies at these types."""
        if isinstance(outcome, Counterexample):
            self.counterexample = outcome
        elif outcome:
            (self.proved if is_proof else self.tested).append(types)

    def __str__(self) -> str:
        if self.counterexample is not None:
            return f"wrong: {self.counterexample}"
        if self.obstacle is not None:
            return f"not checked: {self.obstacle}"
        if not self.tested:
            return "proved"
        if not self.proved:
            return "tested on edge values"
        tested = sorted({widest(types) for types in self.tested})
        proved = sorted({widest(types) for types in self.proved} - {*tested})
        return f"proved at {_listed(proved)} bits, and tested at {_listed(tested)}"


def _listed(widths: list[int]) -> str:
    return ", ".join(map(str, widths))
