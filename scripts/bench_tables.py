"""Prints the summary and the Markdown tables of docs/performance.md from the benchmark's results."""

import argparse
import re
from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from bench_results import COMMITTED, Case, Comparison, by_suite, read_cases

# Suites whose cases form a grid, each with the pattern that finds a case's row and column in its name.
GRIDS = {
    "flat": r"(?P<row>\w+ \w+) (?P<column>\d+ [KM]iB)",
    "axis": r"(?P<column>\w+) (?P<row>.+ along \d)",
    "ragged": r"(?P<row>.+) (?P<column>raw offsets|checked once)",
    "types": r"(?P<column>\[.+\]|\w+) (?P<row>.+)",
}
# Suites with too many cases to show, and how many of the worst are shown.
SWEEPS = {"widths": 8, "layouts": 8}

OVERLAP_MARK = "†"
LEGEND = f"""\
Times are microseconds unless a unit is given. A grid's cell has gpured's time, the best peer's, and in brackets
gpured's over the floor. {OVERLAP_MARK} marks a peer whose launches do not overlap, while gpured's may."""


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Leaves out the columns that are empty in every row."""
    body = list(rows)
    kept = [column for column in range(len(header)) if any(row[column] for row in body)]
    if body:
        lines = ["| " + " | ".join(row[column] for column in kept) + " |" for row in [header, *body]]
        print(lines[0], "|---" * len(kept) + "|", *lines[1:], "", sep="\n")


def amount(value: float | None, unit: str = "us") -> str:
    if value is None:
        return ""
    return f"{value:,.{1 if value < 99.95 else 0}f}" + ("" if unit == "us" else f" {unit}")


def ratio(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.2g}" if value < 0.1 else f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def named(other: Comparison | None, unit: str) -> str:
    if other is None:
        return ""
    return f"{amount(other.value, unit)} {other.name}{OVERLAP_MARK if other.only_gpured_overlaps else ''}"


def mean_and_worst(suites: Sequence[list[Case]], kind: str) -> list[str]:
    """The count, the geometric mean of the suites' geometric means, and the worst case, over one kind of comparison."""
    ratios = [[(over, case) for case in suite if (over := case.over(kind))] for suite in suites]
    means = [geometric_mean(over for over, _ in suite) for suite in ratios if suite]
    if not means:
        return ["", "", ""]
    worst, case = max((pair for suite in ratios for pair in suite), key=lambda pair: pair[0])
    name = case.name if len(suites) == 1 else str(case)
    return [str(sum(map(len, ratios))), ratio(geometric_mean(means)), f"{ratio(worst)}, `{name}`"]


def print_summary(suites: dict[str, list[Case]]) -> None:
    groups = {name: [cases] for name, cases in suites.items()} | {"All, suites weighing the same": [*suites.values()]}
    rows = [[name, *mean_and_worst(group, "floor"), *mean_and_worst(group, "peer")] for name, group in groups.items()]
    header = [
        "Suite",
        "Cases with a floor",
        "Mean over it",
        "Worst",
        "Cases with a peer",
        "Mean over the best",
        "Worst",
    ]
    print("## Summary\n")
    print_table(header, (row for row in rows if any(row[1:])))


def print_read_rates(cases: dict[str, Case]) -> None:
    for mebibytes in (256, 1024):
        case = cases.get(f"flat/sum f32 {mebibytes} MiB")
        if case and (floor := case.fastest("floor")):
            print(f"The floor reads {(mebibytes << 20) / floor.value / 1e3:,.0f} GB/s at {mebibytes} MiB.")


def grid_cell(case: Case | None) -> str:
    if case is None:
        return ""
    peer, over_floor = named(case.fastest("peer"), case.unit), ratio(case.over("floor"))
    return amount(case.value, case.unit) + (peer and f" / {peer}") + (over_floor and f" ({over_floor})")


def print_grid(cells: dict[tuple[str, str], Case]) -> None:
    rows, columns = dict.fromkeys(row for row, _ in cells), dict.fromkeys(column for _, column in cells)
    body = ([f"`{row}`", *(grid_cell(cells.get((row, column))) for column in columns)] for row in rows)
    print_table(["Case", *(f"`{column}`" for column in columns)], body)


def list_row(case: Case) -> list[str]:
    floor = case.fastest("floor")
    peers = sorted((other for other in case.comparisons if other.kind == "peer"), key=lambda other: other.value)
    references = [other for other in case.comparisons if other.kind == "reference"]
    return [
        f"`{case.name}`",
        amount(case.value, case.unit),
        amount(floor.value if floor else None),
        ratio(case.over("floor")),
        "; ".join(named(peer, case.unit) for peer in peers),
        ratio(case.over("peer")),
        "; ".join(named(reference, case.unit) for reference in references),
        ratio(case.over("reference")),
    ]


def print_suite(name: str, cases: list[Case]) -> None:
    print(f"## {name.capitalize()}\n")
    if name in SWEEPS:
        swept = sorted((case for case in cases if case.over("floor")), key=lambda case: -(case.over("floor") or 0))
        cases = swept[: SWEEPS[name]] + [case for case in cases if not case.over("floor")]
        print(f"The worst of {len(swept)} cases.\n")
    cells: dict[tuple[str, str], Case] = {}
    others: list[Case] = []
    for case in cases:
        if name in GRIDS and (place := re.fullmatch(GRIDS[name], case.name)):
            cells[place["row"], place["column"]] = case
        else:
            others.append(case)
    print_grid(cells)
    header = ["Case", "gpured", "Floor", "Over it", "Peers", "Over the best", "Beside", "Over that"]
    print_table(header, map(list_row, others))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", nargs="?", default=COMMITTED, help="docs/performance.csv by default")
    cases = read_cases(parser.parse_args().csv)
    suites = by_suite(cases)
    print(LEGEND)
    print_read_rates(cases)
    print()
    print_summary(suites)
    for name, suite in suites.items():
        print_suite(name, suite)
    if failed := [str(case) for case in cases.values() if case.failed]:
        raise SystemExit(f"These cases failed, so the figures are not whole: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
