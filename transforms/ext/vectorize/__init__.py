"""Several iterations of a loop at once, as ops on vectors.

`plan` decides whether that is allowed, from what `body`, `accesses`, `carried` and `dependences`
find. `shapes` decides whether it pays, by the prices of `costs`. `skeleton` then puts `guards` and
a `vector_loop` or two ahead of the loop, and `widening` fills those. The vectors may be of any
length: `ext-legalize-vectors` fits them to the CPU.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ....analysis.access_tags import tags_of
from ....analysis.aliasing import Aliasing, lazy_aliasing
from ....dialects.interfaces import FUNCTION
from ....rewriting import Pattern, PatternPass
from ....rewriting.monitor import remarks_for
from ....rewriting.passes import late_patterns
from ...loops.loop_pass import ROUND_PATTERNS, Workspace, simple_loops
from ...ssa.function_pass import plain_functions
from ..capabilities import capabilities_of

if TYPE_CHECKING:
    from .accesses import Access


def loop_patterns() -> Sequence[type[Pattern] | Pattern]:
    from .rules import EXTREMA
    from .skeleton import VectorizeLoop

    return (*EXTREMA, VectorizeLoop, *ROUND_PATTERNS)


@dataclass(frozen=True)
class VectorizePass(PatternPass):
    """Run several iterations of a rotated innermost loop at once, where that costs less.

    The loop must know its number of iterations when it starts. It may branch, reduce, and walk
    through arrays of any numbers by constant strides. Arrays that may overlap are checked at run
    time. Floats change their order only where fast-math flags allow it.

    `target` is the CPU, by default that of the module's `ext.march` or else the host. `explain`
    says on standard error why each loop is or is not vectorised.
    """

    name = "ext-vectorize"
    patterns = late_patterns(loop_patterns)

    target: str | None = None
    explain: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = [each for each in plain_functions(op) if type(each) is llvm.FuncOp]
        found = {each: loops for each in functions if (loops := simple_loops(each.regions[0]))}
        if not found:
            return
        from .loops import vectorize_loops  # A program without loops need not load all this.
        from .plan import Setting

        aliasing, remarks = lazy_aliasing(op), remarks_for(self.explain)
        for function, loops in found.items():
            objects = _Objects(function, aliasing)
            capabilities = capabilities_of(function, self.target)
            setting = Setting(
                capabilities, objects.may_alias, objects.may_rewrite, objects.never_faults
            )
            vectorize_loops(loops, Workspace(function), setting, remarks)


@dataclass
class _Objects:
    function: Operation
    get_aliasing: Callable[[], Aliasing]

    @property
    def aliasing(self) -> Aliasing:
        return self.get_aliasing()

    def may_alias(self, store: Access, other: Access) -> bool:
        aliasing = self.aliasing
        written, touched = aliasing.at(store.base, None), aliasing.at(other.base, None)
        written.tags, touched.tags = tags_of(store.op), tags_of(other.op)
        # Such a load only overtakes stores, so types are enough to keep them apart.
        loads_first = not other.is_store and other.position < store.position
        may_meet = aliasing.may_feed if loads_first else aliasing.may_alias
        return not aliasing.is_constant(touched) and may_meet(written, touched)

    def never_faults(self, load: Operation) -> bool:
        location = self.aliasing.location(load)
        return location is not None and self.aliasing.is_dereferenceable(location)

    def may_rewrite(self, pointer: SSAValue) -> bool:
        aliasing, facts = self.aliasing, FUNCTION[type(self.function)]
        whole = aliasing.at(pointer, None)
        is_known = aliasing.object_size(whole.address.base) is not None
        if not is_known or facts is None or aliasing.is_constant(whole):
            return False
        return facts.allows_invented_stores(self.function) or aliasing.is_private(whole)
