"""The chart of how many times as fast as its fastest peer each workload runs."""

import math
from html import escape

from results import Standing, number

WIDTH, ROW, MARGIN = 880, 22, 16
BARS_LEFT, BARS_RIGHT = 190, 590
INK, FAINT, BAR, QUOTED_BAR = "#1f2933", "#6b7683", "#1f6fb2", "#8db8dc"


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    place = f'x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def panel(title: str, standings: list[Standing], top: int) -> list[str]:
    """Bars from 1 on a logarithmic axis; a workload that is slower than its peer points left."""
    logs = [math.log10(standing.ratio) for standing in standings]
    low, high = min(0, math.floor(min(logs))), max(1.0, *logs)

    def x_of(log: float) -> float:
        return BARS_LEFT + (BARS_RIGHT - BARS_LEFT) * (log - low) / (high - low)

    first, bottom = top + ROW, top + ROW * (len(standings) + 1)
    parts = [f'<g font-weight="600">{text(MARGIN, top, title)}</g>']
    for power in range(low, math.floor(high) + 1):
        x = x_of(power)
        parts.append(f'<path d="M{x:.1f} {first - 11}V{bottom - 11}" stroke="#d9dee3"/>')
        parts.append(text(x, bottom, f"{10**power:,}×", "middle", FAINT))
    for row, (standing, log) in enumerate(zip(standings, logs, strict=True)):
        y = first + ROW * row
        left, right = sorted([x_of(0), x_of(log)])
        colour, mark = (QUOTED_BAR, " †") if standing.is_quoted else (BAR, "")
        parts += [
            text(BARS_LEFT - 10, y, standing.workload, "end"),
            f'<path d="M{left:.1f} {y}H{right:.1f}" stroke="{colour}" stroke-width="14"/>',
            text(right + 6, y, f"{number(standing.ratio)}×"),
            text(WIDTH - MARGIN, y, standing.peer + mark, "end", FAINT),
        ]
    return parts


def draw(panels: dict[str, list[Standing]]) -> str:
    parts, top = [], ROW
    for title, standings in panels.items():
        if standings:
            parts += panel(title, standings, top)
            top += ROW * (len(standings) + 3)
    quoted = any(standing.is_quoted for standings in panels.values() for standing in standings)
    note = " † The peer was timed in a separate run on the same kind of card." if quoted else ""
    parts.append(text(MARGIN, top - 10, f"The peer's time over pointmill's.{note}", colour=FAINT))
    size = f'width="{WIDTH}" height="{top + 10}"'
    font = 'font-family="system-ui, sans-serif" font-size="12"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {top + 10}" {font}>'
    )
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
