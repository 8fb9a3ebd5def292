"""A collection does not wait for a recursion to end."""

import pytest
from support import java


@pytest.mark.parametrize("way", ["jet", "-O2"])
def test_recursions_stop_for_a_collection(way, tmp_path):
    program = java.from_text("Recursions", (java.SUBJECTS / "Recursions.java").read_text())
    program.check(way, tmp_path)
    program.check(way, tmp_path, stress=5000)
