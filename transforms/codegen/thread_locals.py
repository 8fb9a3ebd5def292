"""Selection of the address of a thread-local variable.

That of an executable, or of a library loaded with it, lies at a fixed distance from the thread
pointer. Any other library must ask the dynamic linker. That is a `mach.call` of the variable with
the modifier `TLS_LOOKUP`, which each printer writes as the sequence that its linker recognises.
"""

from dataclasses import replace

from xdsl.ir import SSAValue

from ...dialects import ext, mach
from ...dialects.ext.build import PTR
from ...dialects.mach import Symbol
from ...dialects.mach.function import TLS_LOOKUP
from .calls import call_results, prepare_call
from .selection import When, selects
from .selector import Selector


@selects(ext.ThreadLocalOp, when=When.IN_ORDER)
def select_thread_local(selector: Selector, op: ext.ThreadLocalOp) -> SSAValue | None:
    name = op.global_name.root_reference.data
    if name not in selector.unit.looked_up:
        selector.make_at_each_use(op.results[0], lambda: selector.static_thread_local(name))
        return None
    call = replace(
        prepare_call(selector, name, [], [PTR]), callee=Symbol(name, modifier=TLS_LOOKUP)
    )
    selector.add(mach.CALL, *call.fields())
    return call_results(selector, call)[0]
