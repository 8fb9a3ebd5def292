"""MIR as llc writes it, of which only the functions that are asked for become IR.

Building a function and writing it again cost more than llc takes to compile it. So one that no pass
can touch stays text, and one that no pass has touched goes back as the text that it was.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, StringAttr

from ...diagnostics.source import Source
from ...dialects.mach import FuncOp
from ...dialects.mach.mir import EMBEDDED_IR
from ...frontends.mir import read_mir
from ...frontends.mir.outline import FunctionText
from ...ir import snapshot
from ...targets.mir import function_document, ir_document, is_misprinted

_SEPARATOR = "\n...\n---\n"
_END = "\n...\n"
_REGISTER_DEFAULTS = ", preferred-register: '', flags: [  ] }\n"
"""A fifth of what llc writes. It need not be searched here, nor parsed by llc again."""


@dataclass(frozen=True)
class _Built:
    function: FuncOp
    snapshot: object


class Documents:
    def __init__(self, mir: bytes, architecture: str) -> None:
        self.architecture = architecture
        text = mir.decode(errors="surrogateescape").removesuffix(_END)
        self.head, *functions = text.split(_SEPARATOR)
        """The embedded IR, with the marker before it and the indentation."""
        self.functions = [
            FunctionText(each.replace(_REGISTER_DEFAULTS, " }\n")) for each in functions
        ]
        self._built: dict[FunctionText, _Built] = {}
        self._module = ModuleOp([])
        self._ir = self._module.attributes.get(EMBEDDED_IR)

    def build(
        self, wanted: Collection[FunctionText], with_callers: Collection[FunctionText], name: str
    ) -> ModuleOp:
        """Each caller of an internal function among `with_callers` must be wanted."""
        chosen = [
            each
            for each in self.functions
            if each in wanted or is_misprinted(each.text, self.architecture)
        ]
        text = _SEPARATOR.join([self.head, *(each.text for each in chosen)]) + _END
        callers_known = {each.name or "" for each in with_callers}
        self._module = read_mir(Source(name, text), self.architecture, callers_known)
        self._ir = self._module.attributes.get(EMBEDDED_IR)
        for document, function in zip(chosen, self._module.ops, strict=True):
            assert isinstance(function, FuncOp)
            self._built[document] = _Built(function, snapshot(function))
        return self._module

    def functions_of(self, documents: Iterable[FunctionText]) -> dict[FuncOp, str]:
        """What has been built of each, with its text, unless a pass has erased it."""
        pairs = ((self._built[each].function, each.text) for each in documents)
        return {function: text for function, text in pairs if function.parent is not None}

    def changed(self) -> list[FuncOp]:
        """Those of the module's functions that are new, or not as they were read."""
        before = {each.function: each.snapshot for each in self._built.values()}
        functions = (op for op in self._module.ops if isinstance(op, FuncOp))
        return [each for each in functions if snapshot(each) != before.get(each)]

    def text(self) -> str:
        return "".join(self._pieces())

    def _pieces(self) -> Iterator[str]:
        ir = self._module.attributes.get(EMBEDDED_IR)
        is_edited = ir is not self._ir
        yield ir_document(ir.data) if is_edited and isinstance(ir, StringAttr) else self.head + _END
        remaining = dict.fromkeys(self._module.ops)
        changed = set(self.changed())
        for document in self.functions:
            if (built := self._built.get(document)) is not None:
                if built.function not in remaining:
                    continue
                del remaining[built.function]
                if built.function in changed or is_misprinted(document.text, self.architecture):
                    yield function_document(built.function)
                    continue
            yield f"---\n{document.text}{_END}"
        yield from map(function_document, remaining)
