"""Draws the README's chart from the benchmark's results: python3 scripts/chart.py >docs/speed.svg"""

import argparse
from html import escape

from bench_results import COMMITTED, Case, read_cases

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
    "jobs/TPC-H query 6": "TPC-H query 6",
    "scans/sum f32 1024 MiB": "Running sum of 1 GiB of f32",
    "stages/softmax bf16 32768x4096": "Softmax of rows of 4,096 bf16",
    "selection/top 50 of 2048x131072 random": "Top 50 of rows of 131,072",
}
WIDTH, LEFT, FULL_BAR = 760, 240, 400
TOP, ROW, BAR = 40, 36, 13
OURS, THEIRS, INK = "#2a78c5", "#a9b0b8", "#24292f"


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"


def bar(y: int, name: str, share: float, colour: str) -> str:
    length = FULL_BAR * share
    shape = f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR}" fill="{colour}"/>'
    return shape + text(LEFT + length + 6, y + BAR - 2, f"{percent(share)} {name}")


def choose(cases: dict[str, Case]) -> dict[str, Case]:
    """The cases to draw, by their labels: a fixed choice, and last the one that is furthest above its floor."""
    with_peers = (case for case in cases.values() if case.fastest("peer"))
    worst = max(with_peers, key=lambda case: case.over("floor") or 0)
    return {label: cases[name] for name, label in CASES.items()} | {f"Worst: {worst.name}": worst}


def draw(cases: dict[str, Case]) -> str:
    height = TOP + ROW * len(cases)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" fill="{INK}"',
        ' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 22, "Share of the memory's read speed: gpured and its fastest peer"),
    ]
    for index, (label, case) in enumerate(cases.items()):
        floor, peer, y = case.fastest("floor"), case.fastest("peer"), TOP + ROW * index
        if not (case.value and floor and peer):
            raise ValueError(f"{case} lacks its time, its floor or a peer")
        lines += [
            text(LEFT - 10, y + BAR + 4, label, "end"),
            bar(y, "gpured", floor.value / case.value, OURS),
            bar(y + BAR + 1, peer.name, floor.value / peer.value, THEIRS),
        ]
    return "\n".join([*lines, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", nargs="?", default=COMMITTED, help="docs/performance.csv by default")
    try:
        print(draw(choose(read_cases(parser.parse_args().csv))))
    except (KeyError, ValueError) as error:
        parser.error(f"cannot draw from that file, which must be of a whole run with all its peers: {error!r}")


if __name__ == "__main__":
    main()
