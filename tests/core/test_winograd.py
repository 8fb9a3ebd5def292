"""Each of Winograd's steps gives what MLIR's own decomposition of it does."""

import re

import numpy as np
import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.jit import jit
from support import mlir

COMPARED = {f"linalg.winograd_{step}_transform" for step in ("filter", "input", "output")}
DECOMPOSING = f"""
transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
  %all = transform.structured.match ops{{[{", ".join(f'"{name}"' for name in COMPARED)}]}} in %root
    : (!transform.any_op) -> !transform.any_op
  transform.foreach %all : !transform.any_op {{
  ^next(%op: !transform.any_op):
    %loops = transform.structured.decompose_winograd_op %op
      : (!transform.any_op) -> !transform.any_op
  }}
  transform.yield
}}"""


def function(name, step, scheme, source, dest):
    a, b = (f"tensor<{'x'.join(map(str, shape))}xf32>" for shape in (source, dest))
    return f"""func.func @{name}(%a: {a}, %b: {b}) -> {b} {{
      %r = linalg.winograd_{step}_transform fmr({scheme}) ins(%a : {a}) outs(%b : {b}) -> {b}
      return %r : {b}
    }}\n"""


def decomposed(text):
    module = f"module attributes {{transform.with_named_sequence}} {{ {text} {DECOMPOSING} }}"
    printed = mlir.in_form(module, "custom", ["--transform-interpreter"])
    return re.sub(r"  transform.named_sequence.*\n  }\n", "", printed, flags=re.DOTALL)


@pytest.mark.parametrize(
    ("m", "r", "is_flat", "form"),
    [
        (2, 3, False, "written"),
        (4, 3, False, "generic"),
        (2, 5, False, "custom"),
        (4, 3, True, "written"),
    ],
)
def test_each_step(m, r, is_flat, form):
    """There are two images, of three channels, and two rows of three tiles unless they are flat."""
    tile = m + r - 1
    taps, results, rows = (1, 1, 1) if is_flat else (r, m, 2)
    tiles = (results + taps - 1, tile, rows, 3, 2, 3)
    shapes = {
        "filter": ((2, taps, r, 3), (*tiles[:2], 3, 2)),
        "input": ((2, rows * results + taps - 1, 3 * m + r - 1, 3), tiles),
        "output": (tiles, (2, rows * results, 3 * m, 3)),
    }
    text = "".join(function(step, step, f"F_{m}_{r}", *each) for step, each in shapes.items())
    reference = decomposed(text)
    assert "winograd" not in reference
    ours, theirs = (jit(each, optimize=False) for each in (mlir.in_form(text, form), reference))
    random = np.random.default_rng(0)
    for step, each in shapes.items():
        arrays = [random.integers(-9, 9, shape).astype("f4") for shape in each]
        np.testing.assert_allclose(ours[step](*arrays), theirs[step](*arrays), atol=1e-4)


@pytest.mark.parametrize(
    ("step", "source", "dest", "cause"),
    [
        ("filter", (1, 5, 5, 1), (4, 4, 1, 1), "the size 3 in dimension 1"),
        ("output", (4, 4, 1, 1, 1, 1), (1, 2, 4, 1), "the size 2 in dimension 2"),
        ("input", (1, 4, 4, 1), (4, 4), "expected the ranks"),
    ],
)
def test_wrong_shapes_are_refused(step, source, dest, cause):
    with pytest.raises(Error, match=cause):
        jit(function("f", step, "F_2_3", source, dest))
