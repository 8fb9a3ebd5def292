"""Selection of the address of a thread-local variable.

That of an executable, or of a library loaded with it, lies at a fixed distance from the thread
pointer. Any other library must ask the dynamic linker. That is a `mach.call` of the variable with
the modifier `TLS_LOOKUP`, which each printer writes as the sequence that its linker recognises.
"""

from dataclasses import replace

from xdsl.ir import SSAValue

from ...diagnostics import Error
from ...dialects import ext, mach
from ...dialects.ext.build import PTR
from ...dialects.mach import Symbol
from ...dialects.mach.function import TLS_LOOKUP
from .calls import CallSelection
from .selection import When, selects


class ThreadLocalSelection(CallSelection):
    def static_thread_local(self, name: str) -> SSAValue:
        """The address of a variable whose distance is fixed, made with `shared`."""
        raise Error(f"thread-local data is not supported by the {self.target} back end")

    @selects(ext.ThreadLocalOp, when=When.IN_ORDER)
    def select_thread_local(self, op: ext.ThreadLocalOp) -> SSAValue | None:
        name = op.global_name.root_reference.data
        if name not in self.unit.looked_up:
            self.make_at_each_use(op.results[0], lambda: self.static_thread_local(name))
            return None
        call = replace(self.prepare_call(name, [], [PTR]), callee=Symbol(name, modifier=TLS_LOOKUP))
        self.add(mach.CALL, *call.fields())
        return self.call_results(call)[0]
