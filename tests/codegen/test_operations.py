"""Each back end computes what clang does, for every op at every type."""

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.runtime.toolchain import toolchain
from lowerdeck.transforms.codegen.pipeline import DIALECTS
from support import need, run
from support.expressions import driver, random_module

FUNCTIONS = 300


def results(source, folder, target=None):
    tools = toolchain(target)
    (folder / "driver.c").write_text(driver(FUNCTIONS))
    tools.link([folder / "driver.c", source], folder / "program", ["-O1"])
    return run(*tools.launcher(), folder / "program").stdout.splitlines()


@pytest.fixture(scope="module")
def expected(tmp_path_factory, sweep):
    """By seed."""
    need("clang-22")
    folder, found = tmp_path_factory.mktemp("clang"), {}
    for seed in range(12 if sweep else 1):
        (folder / "f.ll").write_text(emit(new_context(), random_module(seed, FUNCTIONS), "ll"))
        run("clang-22", "-w", "-fPIE", "-c", folder / "f.ll", "-o", folder / "f.o")
        found[seed] = results(folder / "f.o", folder)
    return found


@pytest.mark.parametrize("optimize", ["true", "false"])
@pytest.mark.parametrize("target", DIALECTS)
def test_random_expressions_agree_with_clang(target, optimize, expected, tmp_path):
    if not toolchain(target).is_host:
        need(f"{target}-linux-gnu-gcc", f"qemu-{target}")
    for seed, lines in expected.items():
        context, module = new_context(), random_module(seed, FUNCTIONS)
        options = f"target={target} optimize={optimize} check=true"
        run_passes(context, module, f"lowerdeck-codegen{{{options}}}")
        (tmp_path / "f.s").write_text(emit(context, module, f"{DIALECTS[target]}-asm"))
        actual = results(tmp_path / "f.s", tmp_path, target)
        assert [ours for ours, theirs in zip(actual, lines, strict=True) if ours != theirs] == [], (
            seed
        )
