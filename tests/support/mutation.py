"""Seeded damage to valid text, to show that a reader answers with diagnostics and nothing else."""

import random
import re
import resource
import signal
from contextlib import contextmanager
from pathlib import Path

from lowerdeck.diagnostics import Error

_TOKEN = re.compile(rb"[%@!#]?[\w.]+|\s+|.", re.DOTALL)
_NUMBERS = [b"0", b"-1", b"3", b"129", b"2147483648", b"99999999999999999999999", b"1e999"]


def mutated(data, seed):
    """`data` with one to three faults. Most keep it well enough formed to get past a parser."""
    rng, tokens = random.Random(seed), _TOKEN.findall(data)
    solid = [at for at, token in enumerate(tokens) if not token.isspace()]
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        at, kind = rng.choice(solid), rng.random()
        if kind < 0.5:
            alike = [each for each in tokens if _sort(each) == _sort(tokens[at])]
            tokens[at] = rng.choice(_NUMBERS if _sort(tokens[at]) == "number" else alike)
        elif kind < 0.65:
            tokens[at] = tokens[rng.choice(solid)] + rng.choice([b"", b" " + tokens[at]])
        elif kind < 0.75:
            tokens[at] = rng.choice([b"", rng.randbytes(rng.randrange(1, 4))])
        elif kind < 0.8:
            return b"".join(tokens[:at])
        else:
            lines = b"".join(tokens).split(b"\n")
            moved = lines.pop(rng.randrange(len(lines)))
            lines.insert(rng.randrange(len(lines) + 1), rng.choice([b"", moved]))
            return b"\n".join(lines)
    return b"".join(tokens)


def _sort(token):
    if token.isdigit():
        return "number"
    if re.fullmatch(rb"i\d+|ptr|float|double|void|int", token):
        return "type"
    return token[:1] if token[:1] in b"%@!#" else token[:1].isalpha()


@contextmanager
def limits(seconds=20, more_bytes=1 << 30):
    """Caps on CPU time, and on memory beyond what the process has."""

    def expire(*_):
        raise TimeoutError(f"still running after {seconds} s of CPU time")

    before = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    memory = resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    if memory[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (mapped + more_bytes, memory[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, memory)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def count_accepted(compile_, samples, count):
    """Feed `compile_` mutated samples. It may raise our `Error`; anything else goes up."""
    accepted = 0
    for seed in range(count):
        data = mutated(samples[seed % len(samples)], seed)
        try:
            with limits():
                compile_(data, seed)
            accepted += 1
        except Error as error:
            assert "invalid IR after" not in error.cause, (seed, data.decode("latin-1"))
        except Exception as error:
            error.add_note(f"with the seed {seed}:\n{data.decode('latin-1')}")
            raise
    return accepted
