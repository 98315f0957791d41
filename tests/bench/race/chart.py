"""Draws the race as an SVG bar chart."""

from html import escape

SERIES = [("Fastest peer", "#9aa3af"), ("Shapewire", "#2563eb"), ("Streaming copy", "#16a34a")]
LEFT, WIDTH, BAR, GAP, TOP = 160, 440, 12, 14, 40


def text(x, y, words, anchor="start"):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x, y, width, height, colour):
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'


def bar_chart(rows):
    """Each row is a workload, its fastest peer, and milliseconds for each of SERIES."""
    scale = WIDTH / max(max(times) for _, _, times in rows)
    width, height = LEFT + WIDTH + 150, TOP + len(rows) * (len(SERIES) * BAR + GAP)
    parts = [box(0, 0, width, height, "white")]
    for k, (name, colour) in enumerate(SERIES):
        parts += [box(LEFT + 130 * k, 12, BAR, BAR, colour), text(LEFT + 130 * k + 18, 22, name)]
    for row, (workload, peer, times) in enumerate(rows):
        top = TOP + row * (len(SERIES) * BAR + GAP)
        parts.append(text(LEFT - 10, top + 1.8 * BAR, workload, "end"))
        for k, time in enumerate(times):
            parts.append(box(LEFT, top + k * BAR, time * scale, BAR - 1, SERIES[k][1]))
            label = f"{time:.1f} ms" + (f", {peer}" if k == 0 else "")
            parts.append(text(LEFT + time * scale + 5, top + k * BAR + 10, label))
    start = (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             'font-family="sans-serif" font-size="11" fill="#1f2937">')
    return "\n".join([start, *parts, "</svg>\n"])
