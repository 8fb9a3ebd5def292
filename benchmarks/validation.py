"""The validator on LLVM's own passes over C files, and on faults that QEMU has shown."""

import gc
import re
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from lowerdeck.checkers.validation import Outcome, validate
from lowerdeck.plugins.workers import Workers
from support.c import PORTABLE
from support.mutants import Program
from support.validation import PASSES, around_pass

DRIVER_FLAGS = (*PORTABLE, "-DSTBI_NO_SIMD", "-DXXH_VECTOR=0")


def _summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[each]} {each}" for each in ("proved", "refuted", "unknown"))


def passes(sources: Sequence[Path], names: Sequence[str], target: str) -> None:
    def measure(task: tuple[str, Path]) -> tuple[Counter[str], float]:
        name, source = task
        versions = around_pass(source, name, target)
        counts, start = Counter[str](), time.process_time()
        for verdict in validate(*versions):
            counts[verdict.outcome.value] += 1
            if verdict.outcome in (Outcome.UNKNOWN, Outcome.REFUTED):
                detail = verdict.reason or verdict.counterexample
                print(f"  {source.stem}: {verdict.function}: {detail}"[:300], flush=True)
        seconds = time.process_time() - start
        gc.collect()
        return counts, seconds

    with Workers(measure, None) as workers:
        results = workers.map([(name, source) for name in names for source in sources])
        for name in names:
            counts, seconds = zip(*(next(results) for _ in sources), strict=True)
            total = _summary(sum(counts, Counter[str]()))
            print(
                f"{name}: {total}; {sum(seconds):.0f} s, at most {max(seconds):.0f} s", flush=True
            )


def mutations(source: Path, count: int, seed: int) -> Counter[str]:
    """The verdicts on those that are wrong."""
    with tempfile.TemporaryDirectory() as folder:
        program = Program(source, Path(folder), *DRIVER_FLAGS)
        program.mutate(count, seed)
        with Workers(lambda n: program.is_wrong(program.mutants[n]), None) as workers:
            shown = [*workers.map(range(count))]
    wrong = [each for each, is_wrong in zip(program.mutants, shown, strict=True) if is_wrong]
    verdict_on = program.judge(wrong)

    def outcome(number: int) -> str:
        verdict = verdict_on(mutant := wrong[number])
        if verdict.outcome is not Outcome.REFUTED:
            change = re.sub(r" :: \(.*?\)(?= ->|$)", "", mutant.change)
            said = f"{verdict.outcome.value}: {verdict.reason}"
            print(f"  {mutant.name} of {mutant.function}: {change}: {said}", flush=True)
        gc.collect(1)
        return verdict.outcome.value

    with Workers(outcome, None) as workers:
        counts = Counter(workers.map(range(len(wrong))))
    print(f"{source.stem}: of {count}, {len(wrong)} are wrong: {_summary(counts)}", flush=True)
    return counts


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help="C files")
    parser.add_argument("--passes", nargs="+", default=PASSES, help="LLVM's names for them")
    parser.add_argument("--target", default="riscv64", choices=("riscv64", "aarch64", "x86_64"))
    parser.add_argument("--mutations", type=int, help="so many of each file, a whole program")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    gc.disable()
    if options.mutations is None:
        passes(options.sources, options.passes, options.target)
        return
    counts = (mutations(each, options.mutations, options.seed) for each in options.sources)
    print(f"in all: {_summary(sum(counts, Counter[str]()))}")


if __name__ == "__main__":
    main()
