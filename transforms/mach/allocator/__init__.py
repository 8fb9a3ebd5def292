"""The register allocator, which works on a numbered picture of a function."""

from .assignment import Assigner
from .occupancy import Occupancy
from .problem import Problem, Range
from .ranges import live_ranges
from .recolouring import recolour
from .resolution import Allocation, find_borders, resolve
from .variables import find_variables


class Assignment:
    """Every piece has its register, and the moves between pieces are still to be found."""

    def __init__(self, problem: Problem, ranges: list[list[Range]]) -> None:
        self.problem, self.ranges = problem, ranges
        self.variables = find_variables(problem, ranges)
        self.occupancy = Occupancy(problem, ranges)
        Assigner(problem, self.variables, self.occupancy).run(ranges)

    def finish(self) -> Allocation:
        allocation = Allocation(self.variables)
        borders = find_borders(self.problem, allocation)
        recolour(self.problem, allocation, self.occupancy, borders)
        resolve(self.problem, allocation, borders)
        return allocation


def allocate(problem: Problem) -> Allocation:
    return Assignment(problem, live_ranges(problem)).finish()
