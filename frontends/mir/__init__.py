"""The `mir` front end: LLVM's machine IR, as llc writes it and as people write it in tests."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr

from ...diagnostics.ir import Reader
from ...diagnostics.source import Source
from ...dialects.mach.mir import EMBEDDED_IR, NO_TRIPLE
from .body import error_in_line
from .envelope import Document, read_documents
from .function import FunctionReader

_TRIPLE = re.compile(r'^\s*target\s+triple\s*=\s*"([^"]+)"', re.M)
_TELLTALES = {
    "amdgcn": r"\$(?:[vsa]gpr\d|exec|vcc)|\b(?:S_ENDPGM|SI_[A-Z]|[vs]gpr_32|[vs]reg_\d)",
    "aarch64": r"\$(?:w\d|[xw]zr|nzcv)|\b(?:RET_ReallyLR|gpr32|gpr64)",
    "x86_64": r"\$(?:[er][a-d]x|[er][sd]i|eflags)\b|\bgr(?:32|64)\b",
    "riscv32": r"\b[A-Z0-9_]+_RV32\b",
}
"""What gives an architecture away in a function. With none of them, it is taken for RV64."""


@dataclass(frozen=True)
class MIRFrontend(Reader):
    """Reads LLVM's MIR into `mach`, `rv` and `gcn`, and keeps what it does not interpret.

    `triple` names the target. Without it the embedded IR does, or else the opcodes and registers.
    """

    name = "mir"

    triple: str | None = None

    def read(self, ctx: Context, data: bytes, name: str) -> ModuleOp:
        return read_mir(Source.decode(name, data), self.triple)


def read_mir(source: Source, triple: str | None, with_callers: Collection[str] = ()) -> ModuleOp:
    """Where some machine functions are left out, those `with_callers` still have all of theirs."""
    documents = [document for document in read_documents(source) if document.tree is not None]
    embedded_ir = None
    if documents and isinstance(documents[0].tree, str) and _is_literal(source, documents[0]):
        embedded_ir = str(documents.pop(0).tree)
    for document in documents:
        if not isinstance(document.tree, dict):
            cause = "expected a machine function: a YAML map with a 'name' and a 'body'"
            raise error_in_line(source, document.line, cause)

    stated = _TRIPLE.search(embedded_ir or "")
    triple = triple or (stated and stated[1])
    bodies = (str(d.tree.get("body")) for d in documents if isinstance(d.tree, dict))
    target = triple.partition("-")[0] if triple else likely_target("\n".join(bodies))
    functions = [FunctionReader(source, document, target).read() for document in documents]
    module = ModuleOp([*functions])
    seen: set[str] = set()
    for function, document in zip(functions, documents, strict=True):
        if function.sym_name.data in seen:
            cause = f"the function {function.sym_name.data} is defined twice"
            raise error_in_line(source, document.lines["name"], cause)
        seen.add(function.sym_name.data)
        if not triple and target == "riscv64":
            function.attributes[NO_TRIPLE] = UnitAttr()
    if embedded_ir is not None:
        module.attributes[EMBEDDED_IR] = StringAttr(embedded_ir)
        if target == "riscv64" and functions:
            from .riscv_abi import mark_extensions

            mark_extensions(embedded_ir, functions, with_callers)
    return module


def likely_target(text: str) -> str:
    text = re.sub(r';.*|"[^"\n]*"|[@&%][\w.$-]+', "", text)
    return next((name for name, sign in _TELLTALES.items() if re.search(sign, text)), "riscv64")


def _is_literal(source: Source, document: Document) -> bool:
    return "|" in source.line(document.line)
