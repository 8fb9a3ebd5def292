"""A bar chart in SVG: a row for each program, a panel for each CPU, a bar for each compiler."""

from collections.abc import Mapping
from xml.sax.saxutils import escape

Ratios = Mapping[str, Mapping[str, float]]
"""For each row of a panel, each compiler's cost over the baseline's."""

_COLOURS = ("#1f6fb2", "#e0a030", "#8a8a8a")
_LABELS, _PANEL, _GAP, _TOP, _BAR = 210, 260, 50, 62, 8
_LARGEST = 2.0


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def draw(panels: Mapping[str, Ratios], baseline: str) -> str:
    first = next(iter(panels.values()))
    rows = list(first)
    compilers = list(dict.fromkeys(name for ratios in first.values() for name in ratios))
    pitch = _BAR * len(compilers) + 8
    width, bottom = _LABELS + len(panels) * (_PANEL + _GAP), _TOP + pitch * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 26}" '
        'font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{bottom + 26}" fill="white"/>',
        _text(10, 20, f"Cost against {baseline}; shorter is faster", 'font-size="14"'),
    ]
    for number, (name, colour) in enumerate(zip(compilers, _COLOURS, strict=False)):
        x = 330 + 110 * number
        parts.append(f'<rect x="{x}" y="10" width="12" height="12" fill="{colour}"/>')
        parts.append(_text(x + 17, 20, name))
    for number, row in enumerate(rows):
        weight = ' font-weight="bold"' if row is rows[-1] else ""
        parts.append(
            _text(_LABELS - 8, _TOP + pitch * number + 12, row, f'text-anchor="end"{weight}')
        )
    for number, (title, panel) in enumerate(panels.items()):
        left = _LABELS + number * (_PANEL + _GAP)
        parts.append(_text(left, _TOP - 12, title, 'font-weight="bold"'))
        for tick in (0, 0.5, 1, 1.5, 2):
            x = left + _PANEL * tick / _LARGEST
            colour = "#333333" if tick == 1 else "#dddddd"
            parts.append(f'<path d="M{x:.0f} {_TOP - 4}V{bottom}" stroke="{colour}"/>')
            parts.append(_text(x, bottom + 15, f"{tick:g}", 'text-anchor="middle"'))
        for place, row in enumerate(rows):
            for rank, name in enumerate(compilers):
                if (ratio := panel.get(row, {}).get(name)) is not None:
                    parts += _bar(left, _TOP + pitch * place + _BAR * rank, ratio, _COLOURS[rank])
    return "\n".join([*parts, "</svg>\n"])


def _bar(x: int, y: int, ratio: float, colour: str) -> list[str]:
    length = _PANEL * min(ratio, _LARGEST) / _LARGEST
    return [
        f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{_BAR - 1}" fill="{colour}"/>',
        _text(x + length + 3, y + _BAR - 1, f"{ratio:.2f}", 'font-size="8"'),
    ]
