"""The `Emitter` for patterns."""

from xdsl.ir import Operation

from ...dialects.ext import build
from ...rewriting import current_rewriter


class PatternEmitter(build.Emitter):
    """Inserts through the rewriter of the pattern that is running."""

    def insert(self, op: Operation) -> Operation:
        if self.before is None:
            current_rewriter().append(op, self.block)
        else:
            current_rewriter().insert_before(op, self.before)
        if self.location is not None:
            op.location = self.location
        return op
