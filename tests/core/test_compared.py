"""Each op that has a lowering is compared with MLIR, by a module that names it in `COMPARED`."""

import runpy
from pathlib import Path

from lowerdeck.plugins.catalogue import lowerings_by_op


def compared():
    paths = Path(__file__).parent.glob("test_*.py")
    declaring = [path for path in paths if "\nCOMPARED = " in path.read_text()]
    return set().union(*(runpy.run_path(str(path))["COMPARED"] for path in declaring))


def test_each_op_with_a_pattern_is_compared():
    lowered = lowerings_by_op().keys()
    assert {"arith.addi", "tensor.pad", "vector.contract"} <= lowered
    assert sorted(lowered - compared()) == []
