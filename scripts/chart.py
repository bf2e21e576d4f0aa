"""Draws the README's chart from the benchmark's results: python3 scripts/chart.py >docs/speed.svg"""

import argparse
from html import escape

from bench_results import COMMITTED, Case, read_cases

LABELS = {
    "top 50 of 64x131072": "Top 50 of 64 rows of logits",
    "sums by a million keys": "Float sums by a million keys",
    "rms norm f32": "RMS norm, f32",
    "rms norm bf16": "RMS norm, bf16",
}
WIDTH, LEFT, FULL_BAR = 760, 210, 380
TOP, ROW, BAR = 40, 32, 12
OURS, THEIRS, INK = "#2a78c5", "#a9b0b8", "#24292f"


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(y: int, name: str, time: float, longest: float, colour: str) -> str:
    length = FULL_BAR * time / longest
    shape = f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{BAR}" fill="{colour}"/>'
    return shape + text(LEFT + length + 6, y + BAR - 2, f"{time:,.0f} us, {name}")


def choose(cases: dict[str, Case]) -> dict[str, Case]:
    """Every whole job by its label, from the greatest gain to the greatest loss."""
    jobs = {name.removeprefix("jobs/"): case for name, case in cases.items() if name.startswith("jobs/")}
    if not jobs:
        raise ValueError("it has no jobs")
    ranked = sorted(jobs, key=lambda name: jobs[name].over("peer") or 0)
    return {LABELS.get(name, name[0].upper() + name[1:]): jobs[name] for name in ranked}


def draw(cases: dict[str, Case]) -> str:
    height = TOP + ROW * len(cases)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" fill="{INK}"',
        ' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 22, "Time of each whole job beside its fastest peer; shorter is faster"),
    ]
    for index, (label, case) in enumerate(cases.items()):
        peer, y = case.fastest("peer"), TOP + ROW * index
        if not (case.value and peer):
            raise ValueError(f"{case} lacks its time or a peer")
        longest = max(case.value, peer.value)
        lines += [
            text(LEFT - 10, y + BAR + 4, label, "end"),
            bar(y, "gpured", case.value, longest, OURS),
            bar(y + BAR + 1, peer.name, peer.value, longest, THEIRS),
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
