"""Each back end computes what clang does, for every op at every type."""

import pytest
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.runtime.toolchain import toolchain
from lowerdeck.transforms.codegen.pipeline import DIALECTS
from support import need, run
from support.expressions import Expressions, Vectors, driver, random_module

FUNCTIONS = {Expressions: 300, Vectors: 100}
VECTOR_TARGETS = ["x86_64", "aarch64"]


def results(source, kind, folder, target=None):
    tools = toolchain(target)
    (folder / "driver.c").write_text(driver(FUNCTIONS[kind]))
    tools.link([folder / "driver.c", source], folder / "program", ["-O1"])
    return run(*tools.launcher(), folder / "program").stdout.splitlines()


@pytest.fixture(scope="module")
def by_clang(tmp_path_factory):
    need("clang-22")
    folder, known = tmp_path_factory.mktemp("clang"), {}

    def expected(seed, kind):
        if (seed, kind) not in known:
            module = random_module(seed, FUNCTIONS[kind], kind)
            (folder / "f.ll").write_text(emit(new_context(), module, "ll"))
            run("clang-22", "-w", "-fPIE", "-c", folder / "f.ll", "-o", folder / "f.o")
            known[seed, kind] = results(folder / "f.o", kind, folder)
        return known[seed, kind]

    return expected


@pytest.mark.parametrize(
    ("kind", "target", "optimize"),
    [(Expressions, target, optimize) for target in DIALECTS for optimize in ("true", "false")]
    + [(Vectors, target, "true") for target in VECTOR_TARGETS],
)
@pytest.mark.in_turn("optimize")
def test_random_expressions_agree_with_clang(kind, target, optimize, by_clang, sweep, tmp_path):
    if not toolchain(target).is_host:
        need(f"{target}-linux-gnu-gcc", f"qemu-{target}")
    for seed in range(12 if sweep else 1):
        context, module = new_context(), random_module(seed, FUNCTIONS[kind], kind)
        options = f"target={target} optimize={optimize} check=true"
        run_passes(context, module, f"lowerdeck-codegen{{{options}}}")
        (tmp_path / "f.s").write_text(emit(context, module, f"{DIALECTS[target]}-asm"))
        pairs = zip(
            results(tmp_path / "f.s", kind, tmp_path, target), by_clang(seed, kind), strict=True
        )
        assert [ours for ours, theirs in pairs if ours != theirs] == [], seed
