"""OPT, for the JIT. This is the one module of the virtual machine that imports xDSL."""

from collections.abc import Callable

from ..frontends.java.classes import Method
from ..frontends.java.layout import Layout
from ..frontends.java.loop_region import LoopRegion
from ..frontends.java.profile import Profile
from ..frontends.java.program import Program
from ..targets.x86.encoding import MachineCode
from ..transforms.hir.pipeline import AfterPass, compile_method
from .options import Options


def machine_code(
    layout: Layout,
    method: Method | LoopRegion,
    profile: Profile,
    observe: Callable[[str, object], None] | None,
    after_pass: AfterPass | None,
    options: Options,
) -> MachineCode:
    # A program that was kept would remember answers, and hide which classes they rest on.
    program = Program(layout.hierarchy, layout, profile)
    insertions, disabled = options.insertions, options.disabled_passes
    return MachineCode(
        compile_method(program, method, observe, insertions, options.march, disabled, after_pass)
    )
