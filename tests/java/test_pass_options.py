"""Under the JIT, a method can be dumped after any pass, and any optional pass switched off."""

import shlex

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.cli.java import main
from lowerdeck.diagnostics import Error
from lowerdeck.transforms.hir.pipeline import method_steps
from lowerdeck.transforms.hir.switches import REQUIRED
from lowerdeck.vm import Options
from support import java, run

SOURCE = """
public class Work {
    int scale = 3;
    int weigh(int x) { return x * scale / 7; }
    static int total(Work work, int[] values) {
        int sum = 0;
        try {
            for (int i = 0; i < values.length; i++) sum += work.weigh(values[i] + i);
            if (sum < 0) throw new IllegalStateException();
        } catch (NullPointerException | IllegalStateException e) {
            return -1;
        }
        return sum;
    }
    public static void main(String[] args) {
        int sum = 0;
        for (int i = 0; i < 500; i++) sum += total(i % 9 == 0 ? null : new Work(), new int[20]);
        System.out.println(sum);
    }
}
"""
NAMES = [step.name for step in method_steps("native")]


@pytest.fixture(scope="module")
def classes():
    return java.compile_sources({"Work.java": SOURCE})


def work(classes, *flags):
    hot = ("-Xbatch", "-Xhot:450,1000000", "-Xdump:Work.total")
    result = run("lowerdeck", "java", *hot, *flags, "-cp", classes, "Work")
    assert int(result.stdout) == 444 * sum(i * 3 // 7 for i in range(20)) - 56
    assert "warning" not in result.stderr
    return result.stderr


def test_every_dump_is_read_back_and_finished(classes, tmp_path, capsys, sweep):
    work(classes, "--dump-after", "all", "--dump-to", tmp_path)
    dumps = sorted(tmp_path.iterdir())
    assert len(dumps) == len(NAMES)
    for dump in dumps if sweep else [dumps[2], *dumps[39::15], dumps[-1]]:
        flags = shlex.split(dump.read_text().splitlines()[1].partition(": ")[2])
        assert not dispatch(["opt", str(dump), *flags]), dump.name
        assert "method.Work.total" in capsys.readouterr().out


def test_code_is_right_without_any_optional_pass(classes):
    optional = ",".join(name for name in NAMES if name not in REQUIRED)
    said = work(classes, "--disable-pass", optional, "--dump-after=all")
    ran = [line.split()[-1].split(":")[0] for line in said.splitlines() if "OPT after" in line]
    assert ran == [name for name in NAMES if name in REQUIRED]
    assert set(ran) == set(REQUIRED)


def test_the_list(capsys):
    main(["--disable-pass=ssa-gvn", "--list-passes"])
    listed = capsys.readouterr().out
    assert "\nssa-licm:2\n" in listed and "ssa-gvn" not in listed
    assert REQUIRED["lir-gc-maps"] in listed


def test_the_cache_is_bypassed():
    assert Options(cache=True).uses_cache
    assert not Options(cache=True, disabled_passes=("ssa-gvn",)).uses_cache


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--disable-pass ssa-lcm", "no pass 'ssa-lcm'.*ssa-licm"),
        ("--disable-pass lir-gc-maps", "required, since the collector"),
        ("--dump-after zzz", "no pass 'zzz'; --list-passes"),
        ("--dump-after ssa-gvn:9", "names no run"),
        ("--dump-after ssa-gvn --disable-pass ssa-gvn", "switched off"),
        ("--dump-after ssa-gvn", "needs -Xdump"),
        ("--dump-to dumps", "needs --dump-after"),
        ("-Xjet --disable-pass ssa-gvn", "runs no passes"),
    ],
)
def test_mistakes(flags, message):
    with pytest.raises(Error, match=message):
        main([*flags.split(), "Work"])
