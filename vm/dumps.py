"""A method's IR between two of OPT's passes, as text that `lowerdeck opt` continues."""

import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.passes import ModulePass

from ..frontends.java.frontend import CLASS_PATH, FROM_JIT
from ..transforms.hir.switches import positions_of, run_names
from .options import Options

_LONGEST_NAME = 120
_numbers = count(1)
"""They keep files in order, and overloads and a method's loops apart."""


@dataclass(frozen=True)
class PassDumps:
    subject: str
    """The method, or the loop."""
    class_path: Sequence[str]
    options: Options

    def after_pass(self, steps: Sequence[ModulePass], position: int, module: ModuleOp) -> None:
        if not any(position in positions_of(place, steps) for place in self.options.dump_after):
            return
        module.attributes[CLASS_PATH] = ArrayAttr(map(StringAttr, self.class_path))
        module.attributes[FROM_JIT] = UnitAttr()
        run, subject = run_names(steps)[position], " ".join(self.subject.splitlines())
        rest = ",".join(map(str, steps[position + 1 :]))
        flags = f"-p {shlex.quote(rest)} -t lir-asm" if rest else "-t lir-asm"
        text = f"// {subject}: OPT after {run}\n// Continue with: {flags}\n{module!s}\n"
        if (folder := self.options.dump_folder) is None:
            sys.stderr.write(text)
            return
        method = subject.partition("(")[0][-_LONGEST_NAME:]
        name = re.sub(r"[^\w.-]", ".", f"{next(_numbers):04}-{method}-{run}", flags=re.A)
        (folder / f"{name}.mlir").write_text(text, encoding="utf-8")
