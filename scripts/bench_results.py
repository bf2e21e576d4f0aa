"""Reads the CSV file that the benchmark writes."""

import csv
from dataclasses import dataclass, field
from pathlib import Path

# The run behind the figures in the docs.
COMMITTED = Path(__file__).resolve().parent.parent / "docs" / "performance.csv"


@dataclass
class Comparison:
    name: str
    # "floor", "peer" or "reference", as in benches/gpured/row.rs.
    kind: str
    value: float
    only_gpured_overlaps: bool


@dataclass
class Case:
    suite: str
    name: str
    unit: str
    # None if the case failed before it was measured.
    value: float | None
    host_time: float | None
    failed: bool = False
    comparisons: list[Comparison] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.suite}/{self.name}"

    def fastest(self, kind: str) -> Comparison | None:
        return min((other for other in self.comparisons if other.kind == kind), key=lambda it: it.value, default=None)

    def over(self, kind: str) -> float | None:
        """gpured's value over that of the fastest comparison of this kind."""
        other = self.fastest(kind)
        return self.value / other.value if other and self.value else None


def read_cases(path: str | Path) -> dict[str, Case]:
    """The cases by `suite/name`, in the order of the run. It ends the program if the file is not the benchmark's."""
    cases: dict[str, Case] = {}
    try:
        with open(path, newline="") as file:
            for row in csv.DictReader(file, restval=""):
                suite, name = row["case"].split("/", 1)
                value, host_time = (float(row[column]) if row[column] else None for column in ("gpured", "host"))
                case = cases.setdefault(row["case"], Case(suite, name, row["unit"], value, host_time))
                case.failed |= row["kind"] == "failure"
                if row["against"]:
                    overlaps = bool(row["only_gpured_overlaps"])
                    case.comparisons.append(Comparison(row["against"], row["kind"], float(row["value"]), overlaps))
    except (OSError, KeyError, ValueError) as error:
        raise SystemExit(f"{path}: cannot read the benchmark's results: {type(error).__name__}: {error}") from None
    if not cases:
        raise SystemExit(f"{path}: it has no cases")
    return cases


def by_suite(cases: dict[str, Case]) -> dict[str, list[Case]]:
    suites: dict[str, list[Case]] = {}
    for case in cases.values():
        suites.setdefault(case.suite, []).append(case)
    return suites
