"""Records in the IR what the CPU has, and how freely products and sums may be fused."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr

from ...diagnostics import Error
from ...dialects.ext.march import CONTRACTIONS, FP_CONTRACT, MARCH, stated_march
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ...runtime.toolchain import march_named


@dataclass(eq=False, repr=False)
class RecordOptions(Pattern):
    """Gives a module the attributes that the options ask for."""

    roots = (ModuleOp,)
    is_required = True

    values: dict[str, str | None]

    def rewrite(self, op: ModuleOp, rewriter: Rewriter) -> None:
        wanted = {name: StringAttr(value) for name, value in self.values.items() if value}
        if any(op.attributes.get(name) != value for name, value in wanted.items()):
            op.attributes.update(wanted)
            rewriter.notify_op_modified(op)


@dataclass(frozen=True)
class SetMarch(PatternPass):
    """Say which instructions the module's code may use, for all later passes to go by.

    `march` takes what `-march=` does. `default` is for a module that has no `ext.march` yet.
    `fp-contract` is `off`, `on` or `fast`.
    """

    name = "ext-set-march"
    patterns = (RecordOptions,)

    march: str | None = None
    default: str | None = None
    fp_contract: str | None = None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.fp_contract not in (None, *CONTRACTIONS):
            raise Error(f"fp-contract is one of {', '.join(CONTRACTIONS)}")
        name = self.march or (None if stated_march(op) else self.default)
        values = {MARCH: name and march_named(name).name, FP_CONTRACT: self.fp_contract}
        apply_once([RecordOptions(values)], [op])
