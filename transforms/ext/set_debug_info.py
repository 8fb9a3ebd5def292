"""Records in the IR that its assembly is to have line tables."""

import os
from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from ...diagnostics import Error
from ...diagnostics.locations import written_at
from ...dialects.ext.debug_info import DEBUG_INFO, DWARF_VERSIONS, DebugInfo, debug_info_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once


@dataclass(eq=False, repr=False)
class RecordDebugInfo(Pattern):
    """Gives a module its `ext.debug_info`, or takes that away."""

    roots = (ModuleOp,)
    is_required = True

    wanted: Attribute | None

    def rewrite(self, op: ModuleOp, rewriter: Rewriter) -> None:
        if op.attributes.get(DEBUG_INFO) == self.wanted:
            return
        if self.wanted is None:
            del op.attributes[DEBUG_INFO]
        else:
            op.attributes[DEBUG_INFO] = self.wanted
        rewriter.notify_op_modified(op)


@dataclass(frozen=True)
class SetDebugInfo(PatternPass):
    """Have the module's locations printed with it, and written as line tables in its assembly.

    `version` is DWARF's. `directory` is where relative file names start, by default the current
    one, and each of `prefix-maps` is `OLD=NEW`. A module that came with debug information keeps
    its own paths. `strip=true` undoes all this.
    """

    name = "ext-set-debug-info"
    patterns = (RecordDebugInfo,)

    version: int | None = None
    directory: str | None = None
    prefix_maps: tuple[str, ...] = ()
    strip: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_once([RecordDebugInfo(None if self.strip else self._wanted(op).attribute())], [op])

    def _wanted(self, module: ModuleOp) -> DebugInfo:
        if self.version not in (None, *DWARF_VERSIONS):
            raise Error("the version of DWARF is from 2 to 5")
        info = debug_info_of(module)
        if info is None:
            places = filter(None, (written_at(op.location) for op in module.walk()))
            file = next((place.filename.data for place in places), "")
            info = DebugInfo(file, self.directory or os.getcwd(), prefix_maps=self.prefix_maps)
        return replace(info, version=self.version or info.version)
