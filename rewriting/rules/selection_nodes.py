"""The nodes of the terms that only selection rules have. A selector carries them out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.folding import Number, signed
from ...dialects.interfaces import size_of, width_of
from .nodes import Bindings, Node, Output
from .terms import Action, OpKind


def bits_in(type_: Attribute) -> int:
    return width_of(type_) or 8 * (size_of(type_) or 0)


@dataclass(eq=False, repr=False, kw_only=True)
class Perform(Node):
    action: Action | Callable[..., Any]

    @property
    def is_constant(self) -> bool:
        return False


@dataclass(eq=False, repr=False, kw_only=True)
class Choose(Node):
    """The operand for each of `sizes`, and then the one for any other."""

    sizes: tuple[int, ...]
    of: Node

    @property
    def is_constant(self) -> bool:
        return False

    def chosen(self, found: Bindings) -> Node:
        size = bits_in(found.type_of(self.of.type))
        return self.operands[self.sizes.index(size) if size in self.sizes else -1]


@dataclass(eq=False, repr=False, kw_only=True)
class Ask(Node):
    """A hint. To a proof it always holds, since the rule must be right without it."""

    function: Callable[..., bool]

    def number(self, found: Bindings) -> Number | None:
        return -1


@dataclass(eq=False, repr=False, kw_only=True)
class OfKind(Node):
    """The root of a source, for an op that has no operator."""

    kind: OpKind
    meaning: Node | None

    @property
    def is_constant(self) -> bool:
        return False

    def match_op(self, op: Operation, found: Bindings) -> bool:
        (result,) = op.results
        if (parts := self.kind.parts(op)) is None or not found.bind_type(self.type, result.type):
            return False
        return all(
            node.match_number(signed(part, bits_in(result.type)), found)
            if isinstance(part, int)
            else node.match(part, found)
            for node, part in zip(self.operands, parts, strict=True)
        )

    def build(self, found: Bindings, output: Output) -> SSAValue:
        parts = [
            node.number(found) if index in self.kind.numbers else node.build(found, output)
            for index, node in enumerate(self.operands)
        ]
        op = self.kind.make(*parts)
        output.rewriter.insert_before(op, output.anchor)
        return op.results[0]


def constant_fields(node: Node, found: Bindings) -> list[Node]:
    """The whole constants in a target, at these types."""
    if node.is_constant:
        return [node]
    if isinstance(node, Choose):
        return constant_fields(node.chosen(found), found)
    return [each for operand in node.operands for each in constant_fields(operand, found)]
