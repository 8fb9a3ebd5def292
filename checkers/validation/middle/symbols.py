"""The functions and globals of one module, and what a pass could know from seeing it whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.ir import Operation

from ....analysis.cfg import ops_in
from ....diagnostics import Error
from ....dialects import ext
from ....dialects.interfaces import CALL, FUNCTION, GLOBAL, Function, functions_in


def has_body(op: Operation | None) -> bool:
    return isinstance(op, llvm.FuncOp | func.FuncOp) and op.body.first_block is not None


def facts_of(function: Operation) -> Function:
    facts = FUNCTION[type(function)]
    assert facts is not None
    return facts


def middle_functions(module: ModuleOp) -> dict[str, Operation]:
    """Those of a nested module are named after it as well."""
    found: dict[str, Operation] = {}
    for function in filter(has_body, functions_in(module)):
        name, outer = facts_of(function).name(function), function.parent_op()
        while outer is not module and outer is not None and outer.parent is not None:
            name = f"{outer.parent.get_operation_index(outer)}::{name}"
            outer = outer.parent_op()
        found[name] = function
    return found


def image_of(op: Operation | None) -> ext.Image | None:
    """What a global holds when the program starts, if that is certain."""
    facts = GLOBAL[type(op)]
    if not isinstance(op, llvm.GlobalOp) or facts is None or not facts.is_final(op):
        return None
    try:
        return ext.image_of(op)
    except Error:
        return None


class Symbols:
    def __init__(self, module: Operation) -> None:
        self.ops: dict[str, Operation] = {}
        for op in ops_in(module.regions[0]):
            if (facts := FUNCTION[type(op)] or GLOBAL[type(op)]) is not None:
                self.ops[facts.name(op)] = op
        self.calls = cache(self._calls)
        self.named_in = cache(self._named_in)
        self.image = cache(lambda name: image_of(self.ops.get(name)))

    def is_internal(self, name: str) -> bool:
        op = self.ops.get(name)
        facts = FUNCTION[type(op)] or GLOBAL[type(op)]
        return op is not None and facts is not None and facts.is_internal(op)

    def is_constant(self, name: str) -> bool:
        op = self.ops.get(name)
        facts = GLOBAL[type(op)]
        return op is not None and facts is not None and facts.is_constant(op)

    def is_private_state(self, name: str) -> bool:
        """Whether it is a variable that no other module can name."""
        is_global = GLOBAL[type(self.ops.get(name))] is not None
        return is_global and self.is_internal(name) and not self.is_constant(name)

    def _calls(self, function: Operation) -> Counter[str]:
        """How often it calls each function whose body is here."""
        calls = ((op, CALL[type(op)]) for op in ops_in(function.regions[0]))
        names = (facts.callee(op) for op, facts in calls if facts is not None)
        return Counter(name for name in names if name and has_body(self.ops.get(name)))

    def _named_in(self, op: Operation) -> set[str]:
        facts = GLOBAL[type(op)]
        return {*_references(op), *(facts.referenced_symbols(op) if facts else ())}

    @cached_property
    def named(self) -> set[str]:
        return {name for op in self.ops.values() for name in self.named_in(op)}

    def is_self_contained(self, name: str) -> bool:
        """Whether the rest of the module says nothing of a function's inputs, calls and stores."""
        function = self.ops[name]
        return not self.is_internal(name) and not any(
            has_body(self.ops.get(each)) or self.is_private_state(each)
            for each in self.named_in(function)
        )

    def visible_callers(self, name: str) -> list[str]:
        """The functions through which other modules can reach this one, the nearest first."""
        found = [name]
        for callee in found:
            callers = (n for n, op in self.ops.items() if has_body(op) and callee in self.calls(op))
            found += [each for each in callers if each not in found]
        return [each for each in found if not self.is_internal(each)]


def _references(root: Operation) -> Iterator[str]:
    for op in root.walk():
        for attribute in (*op.properties.values(), *op.attributes.values()):
            if type(attribute) is SymbolRefAttr:
                yield attribute.root_reference.data
