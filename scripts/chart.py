"""Draws the README's chart from the benchmark's output: python3 scripts/chart.py results/bench.csv >docs/speed.svg"""

import argparse
import csv
from html import escape

CASES = {
    "flat/sum f32 1024 MiB": "Sum of 1 GiB of f32",
    "flat/hash u32 1024 MiB": "A hash that does not commute",
    "axis/argmin 8388608x32 along 1": "ArgMin of each row of 32",
    "axis/variance 2097152x127 along 1": "Variance of each row of 127",
    "axis/sum 16384x16384 along 0": "Sum of each of 16,384 columns",
    "lists/stack 10000x100000": "Item-wise sum of 10,000 vectors",
    "ragged/pareto raw offsets": "Sums of segments, Pareto lengths",
    "ragged/below(200) raw offsets": "Sums of segments below 200",
    "ragged/all(4096) raw offsets": "Sums of segments of 4,096",
}
FLOOR = "floor"
WIDTH, LEFT, FULL_BAR = 760, 240, 400
TOP, ROW, BAR = 40, 36, 13
OURS, THEIRS, INK = "#2a78c5", "#a9b0b8", "#24292f"


def read_times(path: str) -> dict[str, dict[str, float]]:
    """For each case, the microseconds of gpured, of each peer and of the floor."""
    times: dict[str, dict[str, float]] = {}
    with open(path) as file:
        for row in csv.DictReader(file):
            case = times.setdefault(row["case"], {"gpured": float(row["gpured"])})
            if row["against"]:
                case[row["against"]] = float(row["value"])
    return times


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(y: int, name: str, share: float, colour: str) -> str:
    length = FULL_BAR * share
    shape = f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR}" fill="{colour}"/>'
    return shape + text(LEFT + length + 6, y + BAR - 2, f"{share:.0%} {name}")


def draw(times: dict[str, dict[str, float]]) -> str:
    height = TOP + ROW * len(CASES)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" fill="{INK}"',
        ' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 22, "Share of the memory's read speed: gpured and its fastest peer"),
    ]
    for index, (name, label) in enumerate(CASES.items()):
        peers, y = dict(times[name]), TOP + ROW * index
        ours, floor = peers.pop("gpured"), peers.pop(FLOOR)
        fastest = min(peers, key=peers.__getitem__)
        lines += [
            text(LEFT - 10, y + BAR + 4, label, "end"),
            bar(y, "gpured", floor / ours, OURS),
            bar(y + BAR + 1, fastest, floor / peers[fastest], THEIRS),
        ]
    return "\n".join([*lines, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", help="the bench.csv of a whole run with all its peers")
    try:
        print(draw(read_times(parser.parse_args().csv)))
    except (OSError, KeyError, ValueError) as error:
        parser.error(f"cannot draw from that file, which must be of a whole run with all its peers: {error!r}")


if __name__ == "__main__":
    main()
