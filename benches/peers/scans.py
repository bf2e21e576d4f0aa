"""Some of the cases along an axis of benches/gpured/suites/scans.rs, with the same names and sizes."""

from functools import partial

import torch
from recorder import Call, Recorder, Shrink
from torch import Tensor
from torch_case import noise

ITEMS = 1 << 28
WIDTHS_AND_AXES = [(16_384, 0), (16_384, 1), (32, 1), (131_072, 1)]


def prepare(matrix: Tensor, axis: int) -> Call:
    return partial(torch.cumsum, matrix, axis, out=torch.empty_like(matrix))


def run(recorder: Recorder, shrink: Shrink) -> None:
    for width, axis in WIDTHS_AND_AXES:
        matrix = noise(shrink(ITEMS // width), width)
        entrants = [("PyTorch", partial(prepare, matrix, axis))]
        recorder.race(f"scans/{ITEMS // width}x{width} along {axis}", entrants, matrix.double().cumsum(axis))
