"""Whether ranges reach a function depends on its own size, not on what else the module holds."""

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import emit, run_passes

CLAMP = "int clamp(int n) { if (n > 9) return 777; return n; }"


def huge(statements):
    return f"int huge(int n) {{ {'n = n * n + 1;' * statements} return n; }}"


@pytest.mark.parametrize("neighbour", [huge(1), huge(6000)], ids=["small", "huge"])
def test_a_parameter_is_bounded_by_its_calls(neighbour, tmp_path):
    source = tmp_path / "calls.sy"
    source.write_text(f"{CLAMP} {neighbour} int main() {{ return clamp(3) + clamp(5) + huge(2); }}")
    ctx = new_context()
    module = read_module(ctx, source)
    assert "icmp sgt" in emit(ctx, module, "ll")
    run_passes(ctx, module, "ssa-ranges")
    assert "icmp sgt" not in emit(ctx, module, "ll")
