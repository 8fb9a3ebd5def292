"""Random programs on tensors print what they should, and free all that they allocate."""

import pytest
from lowerdeck.analysis.tensors.lifetimes import Lifetime
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.building import compile_module
from lowerdeck.plugins.names import new_context
from lowerdeck.transforms.tensor.buffers import Buffers
from support import mlir, tensors
from support.random_tensors import SHOW, random_case
from support.tensor_values import Run


def text_of(seeds):
    functions, bodies = zip(*map(random_case, seeds), strict=True)
    return mlir.program(bodies, SHOW + "".join(functions))


def read(text):
    return parse_mlir(new_context(), text.encode(), "random.mlir")


def compare(seeds, folder, optimize=False):
    module = read(text_of(seeds))
    found = tensors.outcomes(compile_module(module, optimize=optimize), folder)
    tensors.assert_right_and_freed(seeds, Run(module).lines, found)


def test_the_interpreter_agrees_with_mlir(tmp_path):
    text = text_of([2, 3, 4])
    assert Run(read(text)).lines == tensors.printed_by_mlir(text, tmp_path)


def test_a_sample(tmp_path):
    compare([0, 21], tmp_path)


@pytest.mark.sweep_only
@pytest.mark.parametrize("first", range(0, 400, 20))
def test_many(first, tmp_path):
    compare(range(first, first + 20), tmp_path, optimize=first % 100 == 0)


@pytest.mark.parametrize(
    "owner, method, fault",
    [(Lifetime, "holes_after", lambda *_: ()), (Buffers, "free", lambda *_: None)],
)
def test_a_planted_fault_is_caught(owner, method, fault, tmp_path, monkeypatch):
    monkeypatch.setattr(owner, method, fault)
    with pytest.raises(AssertionError):
        compare([1], tmp_path)
