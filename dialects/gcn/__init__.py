"""AMDGPU machine instructions and registers, and a function's whole-wave state."""

from xdsl.ir import Dialect

from .instructions import INSTRUCTIONS, RESTORE_LANE, SPILL_LANE
from .registers import TARGET, subregister, tuple_of, words_of
from .wwm import WWMState

GCN = Dialect("gcn", [*INSTRUCTIONS])
