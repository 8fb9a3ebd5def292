"""What each pass did to each function."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from operator import is_
from typing import Any

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation

from ...dialects.interfaces import GLOBAL
from ...ir import operands_of, successors_of
from .listing import Lister, Listing

MOST_FUNCTIONS = 300

_LABEL = re.compile(r'^"?(\S.*?)"?:', re.M)
_FUNCTION_END = re.compile(r"^(?:\s*\.size\b|\.Lfunc_end)", re.M)


@dataclass
class Stage:
    title: str
    listing: Listing
    patterns: Counter[str] = field(default_factory=Counter[str])
    """Those that fired on the function's ops."""
    module_patterns: Counter[str] = field(default_factory=Counter[str])
    """Those that fired outside any function, and so may have changed this one."""
    idle_passes: list[str] = field(default_factory=list[str])
    """Those that followed, and changed nothing."""
    ends: bool = False
    """Whether the pass removed the function."""


@dataclass
class Function:
    lister: Lister
    stages: list[Stage] = field(default_factory=list[Stage])
    fingerprint: list[object] = field(default_factory=list[object])


def _name(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


def _functions(module: ModuleOp) -> dict[str, Operation]:
    """In any dialect: the named ops with a body. A module without any is shown whole."""
    found: dict[str, Operation] = {}
    pending: list[Operation] = [module]
    while pending:
        op = pending.pop()
        if not op.regions or op.regions[0].first_block is None or GLOBAL[type(op)] is not None:
            continue
        if isinstance(op, ModuleOp):
            pending += list(op.ops)[::-1]
        elif (name := _name(op)) is not None:
            found.setdefault(name, op)
    return found or ({module.name: module} if module.ops else {})


def _fingerprint(function: Operation) -> list[object]:
    """All that printing would look at, at a fraction of its cost. Compare it by identity."""
    parts: list[object] = []
    for op in function.walk():
        parts += (op, op.parent, *operands_of(op), *successors_of(op))
        parts += (*op.properties.values(), *op.attributes.values())
        for value in op.results if op.prev_op or not op.parent else (*op.results, *op.parent.args):
            parts += (value, value.type)
    return parts


class History:
    """A monitor's observer. With `chosen` names, it leaves the other functions out."""

    def __init__(self, chosen: Collection[str] = ()) -> None:
        self.chosen = chosen
        self.functions: dict[str, Function] = {}
        self._first_names: dict[str, str] = {}
        self.names_seen: set[str] = set()
        self.failure: str | None = None
        self._module: ModuleOp | None = None
        self._present: dict[str, Operation] = {}
        self._origins: dict[Any, Any] = {}
        self._visited: str | None = None
        self._fired: dict[str | None, Counter[str]] = {}

    def before_passes(self, module: ModuleOp) -> None:
        if module is not self._module:
            self._module, self._present = module, {}
            self._record("input", is_pass=False)

    def after_pass(self, name: str) -> None:
        self._record(name, is_pass=True)

    def visit(self, op: Operation) -> None:
        while (parent := op.parent_op()) is not None and not isinstance(parent, ModuleOp):
            op = parent
        name = self._first_name(_name(op) or "") if op.regions else None
        self._visited = name if name in self._present else None

    def fired(self, pattern: str) -> None:
        self._fired.setdefault(self._visited, Counter())[pattern] += 1

    def succeeded(self, successors: Mapping[Any, Any]) -> None:
        for old, new in successors.items():
            self._origins.setdefault(new, old)

    def wrote_assembly(self, text: str) -> None:
        for piece in _FUNCTION_END.split(text):
            labels = ((self._first_name(each[1]), each.start()) for each in _LABEL.finditer(piece))
            name, start = next((each for each in labels if each[0] in self._present), (None, 0))
            if name is not None and name in self.functions:
                code = piece[start:].rstrip().expandtabs(2).split("\n")
                lines = [line for line in code if not line.lstrip().startswith(".cfi_")]
                self.functions[name].stages.append(Stage("assembly", Listing(lines, [])))

    def _first_name(self, name: str) -> str:
        return self._first_names.get(name, name)

    def _by_first_name(self, present: Mapping[str, Operation]) -> dict[str, Operation]:
        """A function that a pass gives another name keeps its history."""
        vanished = {op: name for name, op in self._present.items() if name not in present}
        for name, op in present.items():
            if (first := vanished.get(self._origins.get(op, op))) is not None:
                self._first_names[name] = first
        return {self._first_name(name): op for name, op in present.items()}

    def _record(self, title: str, *, is_pass: bool) -> None:
        assert self._module is not None
        before, self._present = self._present, self._by_first_name(_functions(self._module))
        self.names_seen.update(self._present)
        for name, op in self._present.items():
            is_wanted = name in self.chosen if self.chosen else len(self.functions) < MOST_FUNCTIONS
            if is_wanted and name not in self.functions:
                self.functions[name] = Function(Lister(op, self._origins))
            if name in self.functions:
                self._record_function(name, op, title, is_pass)
        for name in before.keys() - self._present.keys():
            if name in self.functions:
                self.functions[name].stages.append(Stage(title, Listing([], []), ends=True))
        self._origins.clear()
        self._fired.clear()
        self._visited = None

    def _record_function(self, name: str, op: Operation, title: str, is_pass: bool) -> None:
        function = self.functions[name]
        old, new = function.fingerprint, _fingerprint(op)
        function.fingerprint = new
        if len(old) != len(new) or not all(map(is_, old, new)):
            listing = function.lister.listing(op)
            if not function.stages or function.stages[-1].listing != listing:
                own, shared = (self._fired.get(key, Counter()) for key in (name, None))
                function.stages.append(Stage(title, listing, own, shared))
                return
        if is_pass:
            function.stages[-1].idle_passes.append(title)
