"""The loop passes keep Java's results, and which exception comes after which stores."""

import sys

from support import java, run

# Only the kernels go to OPT, and without a profile, by which a loop might seem too brief.
SCRIPT = """
import sys
from lowerdeck.vm import Mode, Options, VirtualMachine

skipped = ("main", "run", "filled", "<clinit>")
Options.allows_optimizing = lambda _, it: it.owner.name == "Kernels" and it.name not in skipped
options = Options(mode=Mode.OPT, hot_back_edges=10**12, stress=211, log=True)
VirtualMachine([sys.argv[1]], options).run_main("Kernels")
"""


def test_kernels_on_awkward_inputs():
    program = java.from_text("Kernels", (java.SUBJECTS / "Kernels.java").read_text())
    result = run(sys.executable, "-c", SCRIPT, program.class_path)
    assert result.stdout == program.under_java().output
    assert result.stderr.count("[OPT] Kernels.") == 10 and "warning" not in result.stderr
