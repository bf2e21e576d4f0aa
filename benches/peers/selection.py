"""The cases of benches/gpured/suites/selection.rs whose items are random. PyTorch's median is the lower of two."""

from functools import partial

from recorder import Recorder, Shrink
from torch import Tensor
from torch_case import Case, noise, race_all

WIDE = 131072
BEST = [
    (1, 1 << 28, 100),
    (1, WIDE, 50),
    (64, WIDE, 50),
    *((2048, WIDE, k) for k in (50, 256, 2048)),
    (1 << 20, 256, 8),
    (1 << 18, 1024, 8),
]
MEDIANS = [(1, 1 << 28), (16384, 16384), (1 << 23, 31)]


def matrix(rows: int, width: int) -> tuple[Tensor]:
    return (noise(rows, width),)


def largest(k: int, x: Tensor) -> Tensor:
    return x.topk(k).values


def medians(x: Tensor) -> Tensor:
    return x.median() if len(x) == 1 else x.median(1).values


def run(recorder: Recorder, shrink: Shrink) -> None:
    ways = [(f"top {k}", rows, width, partial(largest, shrink(k))) for rows, width, k in BEST]
    ways += [("median", rows, width, partial(medians)) for rows, width in MEDIANS]
    cases = [
        Case(f"{name} of {rows}x{width} random", partial(matrix, shrink(rows), shrink(width)), eager_ways=[way])
        for name, rows, width, way in ways
    ]
    race_all(recorder, "selection", cases)
