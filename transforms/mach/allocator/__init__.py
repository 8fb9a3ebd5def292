"""The register allocator, on a numbered picture of a function. `docs/machine.md` has its design."""

from .assignment import Assigner
from .occupancy import Occupancy
from .problem import Problem
from .ranges import live_ranges
from .resolution import Allocation, resolve
from .variables import find_variables


def allocate(problem: Problem) -> Allocation:
    ranges = live_ranges(problem)
    variables = find_variables(problem, ranges)
    Assigner(problem, variables, Occupancy(problem, ranges)).run()
    return resolve(problem, variables)
