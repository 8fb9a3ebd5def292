"""Generated C with `restrict`, unions, loops over arrays and struct passing, against GCC."""

import pytest
from c_fuzz import expected_of, fault_in
from random_c.program import generate
from support import need, run
from support.native import TARGETS, each_target, tools_for


def written(folder, text):
    need("clang-22", "gcc")
    (source := folder / "random.c").write_text(text)
    return source


@each_target
def test_programs_agree_with_gcc(target, tmp_path, sweep):
    tools_for(target)
    for seed in range(TARGETS.index(target), 300 if sweep else 3, len(TARGETS)):
        source = written(tmp_path, generate(seed, kernels=5))
        assert fault_in(source, expected_of(source), target, check=sweep) is None, seed


def test_a_wrong_result_is_noticed(tmp_path):
    text = generate(1, kernels=1)
    expected = expected_of(written(tmp_path, text))
    planted = written(tmp_path, text.replace("digest >> 40", "digest >> 41"))
    assert fault_in(planted, expected, "x86_64") == "it prints something else"


@pytest.mark.sweep_only
def test_programs_have_no_undefined_behaviour(tmp_path):
    for seed in range(100):
        sanitizers = ["-fsanitize=undefined,address", "-fno-sanitize-recover=all"]
        run("gcc", "-w", *sanitizers, written(tmp_path, generate(seed, 10)), cwd=tmp_path)
        assert run(tmp_path / "a.out").stderr == ""
