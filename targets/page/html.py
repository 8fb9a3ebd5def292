"""The page itself: its style, its script and the history, in one file."""

import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template
from typing import Any

from .history import History, Stage


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _stage(stage: Stage, line_numbers: dict[str, int]) -> dict[str, Any]:
    """Most lines last through many stages, so each is stored once."""
    return {
        "title": stage.title,
        "lines": [line_numbers.setdefault(line, len(line_numbers)) for line in stage.listing.lines],
        "graph": [[node.name, node.size, node.edges] for node in stage.listing.graph],
        "patterns": stage.patterns.most_common(),
        "modulePatterns": stage.module_patterns.most_common(),
        "idle": stage.idle_passes,
        "ends": stage.ends,
    }


def page_of(history: History, command: str) -> str:
    line_numbers: dict[str, int] = {}
    functions = [
        {"name": name, "stages": [_stage(stage, line_numbers) for stage in function.stages]}
        for name, function in history.functions.items()
    ]
    data = {
        "command": command,
        "failure": history.failure,
        "functions": functions,
        "lines": list(line_numbers),
    }
    script = "\n".join(map(_asset, ("changes.js", "graph.js", "page.js")))
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        # Only `<` could end the element that holds it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
