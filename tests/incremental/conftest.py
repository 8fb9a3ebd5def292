from functools import partial

import pytest
from lowerdeck.plugins.incremental import compiling, in_parts
from lowerdeck.transforms.ssa import summarize


@pytest.fixture
def compiled(monkeypatch):
    """Makes a part of each function, in any module. Lists those that this process compiles."""
    monkeypatch.setattr(compiling, "_PART_SIZE", 1)
    monkeypatch.setattr(compiling, "_BACK_END_PART_SIZE", 1)
    monkeypatch.setattr(summarize, "SummarizePass", partial(summarize.SummarizePass, 0, 0))
    names, compile_part = [], in_parts.InParts._compile

    def noted(self, partition, part):
        names.extend(function.name for function in part.functions)
        return compile_part(self, partition, part)

    monkeypatch.setattr(in_parts.InParts, "_compile", noted)
    return names
