"""Records in the IR what a module will be linked into."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Operation

from ...dialects.ext import linkage
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once


@dataclass(eq=False, repr=False)
class MarkLinkage(Pattern):
    """Gives a module, a function or a variable the marks that the options ask for."""

    roots = (ModuleOp, llvm.FuncOp, llvm.GlobalOp)
    is_required = True

    options: "BindSymbols"

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        before = dict(op.attributes)
        if isinstance(op, llvm.FuncOp) and op.body.first_block is not None:
            self._mark_function(op)
        elif isinstance(op, llvm.GlobalOp) and self.options.data_sections:
            op.attributes[linkage.OWN_SECTION] = UnitAttr()
        elif isinstance(op, ModuleOp):
            self._mark_module(op)
        if op.attributes != before:
            rewriter.notify_op_modified(op)

    def _mark_module(self, op: ModuleOp) -> None:
        if self.options.library:
            op.attributes[linkage.LIBRARY_CODE] = UnitAttr()
        if not self.options.unwind_tables:
            op.attributes[linkage.NO_UNWIND_TABLES] = UnitAttr()

    def _mark_function(self, op: llvm.FuncOp) -> None:
        options = self.options
        if options.function_sections:
            op.attributes[linkage.OWN_SECTION] = UnitAttr()
        if options.library and options.interposition and linkage.is_exported_function(op):
            op.attributes[linkage.INTERPOSABLE] = UnitAttr()
        if options.library or options.whole_program is False:
            op.attributes.pop(linkage.RUNS_ONCE, None)
        elif options.whole_program and op.sym_name.data == "main":
            op.attributes[linkage.RUNS_ONCE] = UnitAttr()


@dataclass(frozen=True)
class BindSymbols(PatternPass):
    """Say what the module will be linked into, for the optimiser and the back end to go by.

    With `library`, the code suits a shared library, and the dynamic linker may replace each
    exported function unless `interposition=false`. `whole_program` says whether `main` runs only
    once; by default, that stays as the front end left it. `function_sections` and `data_sections`
    give each function or variable a section of its own. `unwind_tables=false` leaves out the
    call-frame information.
    """

    name = "ext-bind-symbols"
    patterns = (MarkLinkage,)

    library: bool = False
    interposition: bool = True
    whole_program: bool | None = None
    function_sections: bool = False
    data_sections: bool = False
    unwind_tables: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_once([MarkLinkage(self)], [op, *op.ops])
