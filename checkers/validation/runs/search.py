"""The search for a run that shows a change to be wrong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..flow import Flow
from ..program import Block, Pair
from .comparison import Comparison, Counterexample
from .explorer import Exploration
from .routes import Routes
from .world import Layout


class Search:
    """Its limits are of work and not of time, so that it finds the same on every machine."""

    def __init__(self, pair: Pair, flows: Sequence[Flow]) -> None:
        self._pair = pair
        self._flows = flows
        self._routes = Routes(flows)
        self.changes = self._routes.changes
        """How many statements of the first version are not in the second."""
        self._layout = Layout()
        self._paths = 0
        self._work = 0
        self.agreed = 0
        """The runs in which some events were compared, and none differed."""
        self.endings = Counter[str]()
        """Why other runs ended before any event."""

    def run(self, doubtful: Sequence[Block], paths: int, work: int) -> Counterexample | None:
        """Go on until there have been so many paths in all, or so much work."""
        if not all(block in self._flows[0].rank for block in doubtful):  # Of another translation.
            names = {block.name for block in doubtful}
            doubtful = [block for block in self._flows[0].blocks if block.name in names]
        while self._paths < paths and self._work < work:
            exploration = Exploration(self._pair, self._flows, self._layout, self._paths)
            self._paths += 1
            for world in exploration.worlds(self._routes, doubtful):
                comparison = Comparison(self._pair, self._flows, world)
                if (found := comparison.counterexample()) is not None:
                    return found
                self._work += comparison.steps
                if comparison.agreed:
                    self.agreed += 1
                elif comparison.ending is not None:
                    self.endings[comparison.ending] += 1
            self._work += exploration.model.work
        return None
