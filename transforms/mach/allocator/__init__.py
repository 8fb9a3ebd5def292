"""The register allocator, which works on a numbered picture of a function."""

from .assignment import Assigner
from .occupancy import Occupancy
from .problem import Problem
from .ranges import live_ranges
from .recolouring import recolour
from .resolution import Allocation, find_borders, resolve
from .variables import find_variables


def allocate(problem: Problem) -> Allocation:
    ranges = live_ranges(problem)
    variables = find_variables(problem, ranges)
    occupancy = Occupancy(problem, ranges)
    Assigner(problem, variables, occupancy).run(ranges)
    allocation = Allocation(variables)
    borders = find_borders(problem, allocation)
    recolour(problem, allocation, occupancy, borders)
    resolve(problem, allocation, borders)
    return allocation
