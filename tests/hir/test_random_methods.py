"""Random methods give `java`'s results at -O2, and its exceptions with the same stack traces."""

from lowerdeck.plugins.java import JavaBuild
from support import need, random_faults
from support.java import from_text


def test_random_methods_agree_with_java(sweep, tmp_path):
    need("cc")
    for seed in range(10 if sweep else 1):
        program = from_text("Generated", random_faults.program(seed, 40 if sweep else 16))
        outcomes = [line.split()[1] for line in program.under_java().output.splitlines()]
        assert len({outcome for outcome in outcomes if outcome.endswith("Exception")}) >= 4
        assert sum(outcome.lstrip("-").isdigit() for outcome in outcomes) > len(outcomes) // 5
        build = JavaBuild([program.class_path], program.main, check=sweep, jobs=1)
        build.executable(tmp_path / "Generated-O2")
        for stress in (0, 3):
            program.check("-O2", tmp_path, stress)
