"""What `plot` puts in an SVG file."""

import json
import random
import re
import tempfile
from fractions import Fraction
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from harness import suites

SVG = "{http://www.w3.org/2000/svg}"


def draw(twill, calls):
    """The SVG document that each call of plot writes, given the rest of its arguments."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [f'plot({call}, path = "{i}.svg")' for i, call in enumerate(calls)]
        Path(folder, "test.tw").write_text("\n".join(lines))
        suites.run([twill, "test.tw"], cwd=folder, check=True)
        return [ElementTree.parse(Path(folder, f"{i}.svg")).getroot() for i in range(len(calls))]


def points_of(svg):
    paths = "".join(path.get("d") for path in svg.iterfind(f"{SVG}g/{SVG}path"))
    return [(float(x), float(y)) for x, y in re.findall(r"[ML]([\d.]+) ([\d.]+)", paths)]


def read_off(svg):
    """The value that the vertical axis gives each point, and its length, as exact numbers."""
    labels = [Fraction(text.text) for text in svg.iterfind(f"{SVG}text[@text-anchor='end']")]
    grid = svg.find(f"{SVG}path").get("d")
    heights = [Fraction(y) for y in re.findall(r"([\d.]+)h", grid)]
    length = labels[-1] - labels[0]
    per_pixel = length / (heights[-1] - heights[0])
    return [labels[0] + (Fraction(y) - heights[0]) * per_pixel for _, y in points_of(svg)], length


def check_points_match_ticks(twill):
    rng = random.Random(1)
    largest = 1.7976931348623157e308
    lines = [[0.0], [7.5], [largest] * 2, [-largest, largest], [0.0, 5e-324], [1.0, 1 + 2**-52]]
    for _ in range(200):
        size = 10.0 ** rng.choice([rng.randint(-8, 8), rng.randint(-320, 300)])
        centre = rng.choice([0, 1, -1]) * 10 ** rng.randint(0, 7)
        lines.append([(centre + rng.uniform(-1, 1)) * size for _ in range(3)])
    for ys, svg in zip(lines, draw(twill, lines)):
        shown, length = read_off(svg)
        gaps = [abs(Fraction(y) - value) for y, value in zip(ys, shown)]
        if len(shown) != len(ys) or max(gaps) > length / 1000:
            return f"{ys} is drawn as {ElementTree.tostring(svg)}"
    return None


def check_long_line_keeps_its_spike(twill):
    (svg,) = draw(twill, ["equal(arange(0, 200000, 1), 123457) * 5"])
    shown, _ = read_off(svg)
    return None if max(shown) == 5 and len(shown) < 10000 else f"{len(shown)} points"


def check_crowded_gaps_are_thinned(twill):
    (svg,) = draw(twill, ["sqrt(randn(200000))"])
    count = len(points_of(svg))
    return None if 1000 < count < 30000 else f"{count} points"


def check_labels_stay_text(twill):
    title = '"</text><a b=\\"c\\"> &amp; ]]> é" + chr(0) + "\\n" + "é"[:1]'
    (svg,) = draw(twill, [f'with_field({{}}, "<i>", [1, 2]), title = {title}'])
    texts = [text.text for text in svg.iter(f"{SVG}text")]
    expected = ['</text><a b="c"> &amp; ]]> é  \ufffd', "<i>"]
    return None if [texts[0], texts[-1]] == expected else repr(texts)


def check_bars_count_the_values(twill):
    (svg,) = draw(twill, ['list(0, 1, 1, 2.5, 3, 3, nan, inf), kind = "histogram", bins = 3'])
    shown, _ = read_off(svg)
    heights = [round(height, 1) for height in shown]
    return None if heights == [0, 1, 1, 2, 2, 3, 3, 0] else repr(heights)


def check_scatter_keeps_an_outlier(twill):
    ys = "where(equal(arange(0, 100000, 1), 777), 50, rand(100000))"
    (svg,) = draw(twill, [f'{ys}, x = rand(100000), kind = "scatter"'])
    shown, _ = read_off(svg)
    return None if max(shown) == 50 and len(shown) < 3000 else f"{len(shown)} points"


def check_dates_stand_at_their_ticks(twill):
    """The middle point of each chart is at the time of a label."""
    charts = {
        "2030": ["2021-07-09", "2030-01-01", "2055-02-03"],
        "1969-07": ["1968-11-09", "1969-07-01", "1970-02-03"],
        "2031-02-03": ["2031-01-29", "2031-02-03", "2031-02-27"],
        "Feb 03": ["2031-02-02 13:07", "2031-02-03", "2031-02-03 09:00"],
        "09:30:15": ["2031-02-03 09:30:02", "2031-02-03 09:30:15", "2031-02-03 09:30:33"],
    }
    calls = [f"[1, 2, 3], x = time_parse({json.dumps(x)}), dates = true" for x in charts.values()]
    for label, svg in zip(charts, draw(twill, calls)):
        places = {text.text: float(text.get("x")) for text in svg.iter(f"{SVG}text")}
        if abs(places.get(label, 0) - points_of(svg)[1][0]) > 0.11:
            return f"{label} is not at {points_of(svg)[1]}: {places}"
    return None


def check_any_values_are_drawn(twill):
    floats = ["zeros(1)", "fill(nan, 2)", "[0, 5e-324]", "[-1.7e308, 1.79e308]", "[1e17, 1e17]"]
    times = ["[-9223372036854775807, 9223372036854775807]", "[9223372036854775807]"]
    kinds = ['{0}, x = {0}, kind = "scatter"', '{0}, kind = "histogram"']
    kinds += ['{0}, kind = "histogram", bins = 7', 'unsqueeze({0}, 0), x = {0}, kind = "heatmap"']
    calls = [kind.format(values) for values in floats + times for kind in kinds]
    for call, svg in zip(calls, draw(twill, calls)):
        if re.search("nan|inf", "".join(path.get("d") for path in svg.iter(f"{SVG}path"))):
            return call
    done = suites.run_source(twill, "\n".join(f"plot({call})" for call in calls))
    return None if done.returncode == 0 else f"{done.returncode}: {done.stderr}"


def tests(build):
    twill = build.twill
    yield "points match the ticks", partial(check_points_match_ticks, twill)
    yield "a long line keeps its spike", partial(check_long_line_keeps_its_spike, twill)
    yield "crowded gaps are thinned", partial(check_crowded_gaps_are_thinned, twill)
    yield "labels stay text", partial(check_labels_stay_text, twill)
    yield "bars count the values", partial(check_bars_count_the_values, twill)
    yield "a scatter plot keeps an outlier", partial(check_scatter_keeps_an_outlier, twill)
    yield "dates stand at their ticks", partial(check_dates_stand_at_their_ticks, twill)
    yield "any values are drawn", partial(check_any_values_are_drawn, twill)
