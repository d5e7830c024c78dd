"""Draws each workload's slowdown under the two tools as an SVG bar chart."""

from html import escape

ROW, LEFT, WIDTH, TOP = 26, 110, 560, 34
COLOURS = {"AddressSanitizer": "#9aa4af", "deadbyte": "#1f77d0"}


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'
    )


def bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{length:.0f}" height="10" fill="{colour}"/>'


def draw(slowdowns: dict[str, tuple[float, float]]) -> str:
    """Each pair is ASan's time and deadbyte's, as multiples of the plain one."""
    scale = WIDTH / max(max(pair) for pair in slowdowns.values())
    height = TOP + ROW * len(slowdowns)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 50}" '
        f'height="{height}" font-family="sans-serif" font-size="11" fill="#24292f">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 18, "Time, as a multiple of the plain build's"),
    ]
    for index, (tool, colour) in enumerate(COLOURS.items()):
        x = LEFT + 280 + 140 * index
        parts += [bar(x, 9, 10, colour), text(x + 15, 18, tool)]
    for row, (name, pair) in enumerate(slowdowns.items()):
        y = TOP + ROW * row
        parts.append(text(LEFT - 8, y + 14, name, "end"))
        for value, colour in zip(pair, COLOURS.values(), strict=True):
            parts.append(bar(LEFT, y, value * scale, colour))
            parts.append(text(LEFT + value * scale + 4, y + 9, f"{value:.1f}"))
            y += 11
    return "\n".join([*parts, "</svg>\n"])
