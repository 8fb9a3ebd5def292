"""OPT, for the JIT. This is the one module of the virtual machine that imports xDSL."""

from collections.abc import Callable, Sequence

from ..frontends.java.classes import Method
from ..frontends.java.layout import Layout
from ..frontends.java.loop_region import LoopRegion
from ..frontends.java.profile import Profile
from ..frontends.java.program import Program
from ..targets.x86.encoding import MachineCode
from ..transforms.hir.pipeline import compile_method
from ..transforms.insertion import Insertion


def machine_code(
    layout: Layout,
    method: Method | LoopRegion,
    profile: Profile,
    observe: Callable[[str, object], None] | None,
    insertions: Sequence[Insertion],
    march: str,
) -> MachineCode:
    # A program that was kept would remember answers, and hide which classes they rest on.
    program = Program(layout.hierarchy, layout, profile)
    return MachineCode(compile_method(program, method, observe, insertions, march))
