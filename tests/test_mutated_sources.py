"""Damaged SysY and LLVM IR either compile to assembly or get a diagnostic."""

import pytest
from lowerdeck.plugins.building import Build
from support import ROOT
from support.mutation import count_accepted
from support.native import TARGETS

SAMPLES = {
    ".sy": ["sysy/assorted.sy", "sysy/assorted.sy", "filecheck/frontends/sysy/functions.sy"],
    ".ll": [
        "c/Inputs/assorted.ll",
        "c/Inputs/assorted.ll",
        "filecheck/frontends/ll/typed_pointers.ll",
    ],
}


@pytest.mark.parametrize("suffix", SAMPLES)
def test_mutated(suffix, tmp_path, sweep):
    path, count = tmp_path / f"mutated{suffix}", 2000 if sweep else 80

    def compile_(data, seed):
        path.write_bytes(data)
        Build(TARGETS[seed // 3 % 3], optimize=seed % 4 == 0, check=True).compile_file(path)

    texts = ((ROOT / "tests" / name).read_bytes() for name in SAMPLES[suffix])
    samples = [
        b"".join(each for each in text.splitlines(True) if b"CHECK" not in each) for text in texts
    ]
    assert count // 20 < count_accepted(compile_, samples, count) < count


def test_a_crash_is_caught():
    with pytest.raises(IndexError):
        count_accepted(lambda data, seed: data[len(data)], [b"int main() {}"], 1)
