"""Lists the benchmark's cases that got slower between two builds, on the device or on the host.

Each case counts with its best run of each build. The exit status is 1 if any got slower, failed or went missing.
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import geometric_mean

from bench_results import Case, read_cases

SHOWN = 25

Measure = Callable[[Case], float | None]

MEASURES: dict[str, Measure] = {
    "time until the work is done (memory, for the cases that measure it)": lambda case: case.value,
    "the host's time in a warm call": lambda case: case.host_time,
}


def best_of(runs: Iterable[Case], measure: Measure) -> dict[str, float]:
    best: dict[str, float] = {}
    for case in runs:
        if (value := measure(case)) is not None:
            best[str(case)] = min(value, best.get(str(case), value))
    return best


def growth(old: float, new: float) -> float:
    """New over old. Scratch may be 0, so values count as no less than the file's last digit."""
    return max(new, 0.001) / max(old, 0.001)


def print_suite_means(ratios: dict[str, float]) -> None:
    suites: dict[str, list[str]] = {}
    for case in ratios:
        suites.setdefault(case.split("/")[0], []).append(case)
    means = {suite: geometric_mean(ratios[case] for case in cases) for suite, cases in suites.items()}
    for suite, cases in suites.items():
        worst = max(cases, key=ratios.__getitem__)
        print(f"  {suite:13} mean x{means[suite]:.3f}, worst x{ratios[worst]:.3f} ({worst})")
    worst = max(ratios, key=ratios.__getitem__)
    print(f"  {'all suites':13} mean x{geometric_mean(means.values()):.3f}, worst x{ratios[worst]:.3f} ({worst})")


def compare(old: dict[str, float], new: dict[str, float], percent: float) -> list[str]:
    """Prints how the cases that both builds measured have changed, and returns those that got slower."""
    ratios = {case: growth(old[case], new[case]) for case in old if case in new}
    if ratios:
        print_suite_means(ratios)
    slower = sorted((case for case in ratios if ratios[case] > 1 + percent / 100), key=lambda case: -ratios[case])
    # Noise goes both ways, so the count of faster cases tells how many of the slower ones it explains.
    faster = sum(1 / ratio > 1 + percent / 100 for ratio in ratios.values())
    print(f"  Of {len(ratios)} cases, {len(slower)} are more than {percent:g}% slower, and {faster} that much faster")
    for case in slower[:SHOWN]:
        print(f"  ! x{ratios[case]:.3f} {old[case]:10.2f} -> {new[case]:10.2f}  {case}")
    if len(slower) > SHOWN:
        print(f"  ! and {len(slower) - SHOWN} more, which --list names")
    return slower


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", nargs="+", required=True, metavar="CSV", help="runs of the earlier build")
    parser.add_argument("--new", nargs="+", required=True, metavar="CSV", help="runs of the later build")
    parser.add_argument("--percent", type=float, default=3, help="how much slower a case may get; 3 by default")
    parser.add_argument(
        "--list", type=Path, metavar="FILE", help="gets the cases at fault, for the benchmark's --cases"
    )
    arguments = parser.parse_args()
    old, new = (
        [case for path in paths for case in read_cases(path).values()] for paths in (arguments.old, arguments.new)
    )

    at_fault: list[str] = []
    for title, measure in MEASURES.items():
        print(f"New over old: {title}")
        at_fault += compare(best_of(old, measure), best_of(new, measure), arguments.percent)
    incomplete = {
        "Failed in an old run": {str(case) for case in old if case.failed},
        "Failed in a new run": {str(case) for case in new if case.failed},
        "Missing from the new runs": set(map(str, old)) - set(map(str, new)),
    }
    for title, cases in incomplete.items():
        if cases:
            print(f"{title}, {len(cases)}: {'; '.join(sorted(cases)[:SHOWN])}")
            at_fault += sorted(cases)
    if added := set(map(str, new)) - set(map(str, old)):
        print(f"Only in the new runs, {len(added)}: {'; '.join(sorted(added)[:SHOWN])}")
    if arguments.list:
        arguments.list.write_text("".join(f"{case}\n" for case in dict.fromkeys(at_fault)))
    raise SystemExit(bool(at_fault))


if __name__ == "__main__":
    main()
