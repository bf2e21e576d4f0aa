"""The rows of benches/gpured/suites/keys, with the same names and sizes."""

from functools import partial

import torch
from jobs import sums_by_key
from recorder import DEVICE, Call, Recorder, Shrink
from torch import Tensor
from torch_case import noise

SHAPES = [(1 << 20, 128, 50_000), (1 << 24, 3, 100_000), (1 << 22, 32, 64)]
# The power of a uniform number that gives each spread.
POWERS = {"uniform": 1, "skewed": 4}


def prepare(groups: int, keys: Tensor, rows: Tensor, deterministic: bool) -> Call:
    torch.use_deterministic_algorithms(deterministic)
    return partial(sums_by_key, groups, keys, rows)


def run(recorder: Recorder, shrink: Shrink) -> None:
    for count, width, groups in SHAPES:
        rows = noise(shrink(count), width)
        for spread, power in POWERS.items():
            keys = (torch.rand(len(rows), dtype=torch.float64, device=DEVICE) ** power * groups).int()
            modes = {"PyTorch deterministic": True, "PyTorch": False}
            entrants = [(peer, partial(prepare, groups, keys, rows, mode)) for peer, mode in modes.items()]
            expected = sums_by_key(groups, keys, rows.double())
            recorder.race(f"keys/{count}x{width} by key into {groups} {spread}", entrants, expected)
