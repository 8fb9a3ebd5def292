"""Random programs on tensors print what they do under MLIR, and free all that they allocate."""

import pytest
from lowerdeck.analysis.tensors import in_place
from lowerdeck.transforms.tensor.buffers import Buffers
from support import mlir, tensors
from support.random_tensors import SHOW, random_case


def module_of(seeds):
    functions, bodies = zip(*map(random_case, seeds), strict=True)
    return mlir.program(bodies, SHOW + "".join(functions))


def compare(seeds, folder, optimize=False):
    text = module_of(seeds)
    found = tensors.outcomes(mlir.by_command(text, folder, optimize=optimize), folder)
    tensors.assert_right_and_freed(seeds, tensors.printed_by_mlir(text, folder), found)


def test_a_sample(tmp_path):
    compare(range(4), tmp_path)


@pytest.mark.sweep_only
@pytest.mark.parametrize("first", range(20, 420, 20))
def test_many(first, tmp_path):
    compare(range(first, first + 20), tmp_path, optimize=first % 100 == 0)


@pytest.mark.parametrize(
    "owner, method, fault",
    [(in_place.Lifetime, "holes_after", lambda *_: ()), (Buffers, "free", lambda *_: None)],
)
def test_a_planted_fault_is_caught(owner, method, fault, tmp_path, monkeypatch):
    monkeypatch.setattr(owner, method, fault)
    with pytest.raises(AssertionError):
        compare([1, 3], tmp_path)
