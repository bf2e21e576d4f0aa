"""The sums and copies of benches/gpured/suites/layouts, whose names describe them. The benchmark lists those."""

import os
import re
import shlex
import subprocess
from functools import partial
from pathlib import Path

import torch
from recorder import DEVICE, Recorder, Shrink
from torch import Tensor
from torch_case import Case, race_all

# The benchmark, and any of its options that choose the cases, such as --seeds.
BENCHMARK = shlex.split(os.environ.get("GPURED_BENCH", shlex.quote(str(Path(__file__).with_name("gpured")))))

NAME = re.compile(r"layouts/((sum|collect) (\w+) (\S+) by (\S+) over (\S+))")
# The type of an item, and that of gpured's sum.
TYPES = {
    "u8": (torch.uint8, torch.int64),
    "f16": (torch.float16, torch.float32),
    "f32": (torch.float32, torch.float32),
    "f64": (torch.float64, torch.float64),
}


def drawn(dtype: torch.dtype, shape: list[int], strides: list[int]) -> tuple[Tensor]:
    span = 1 + sum((extent - 1) * stride for extent, stride in zip(shape, strides, strict=True))
    return (torch.randint(100, (span,), dtype=dtype, device=DEVICE).as_strided(shape, strides),)


def total(axes: list[int], dtype: torch.dtype, x: Tensor) -> Tensor:
    return x.sum(axes, dtype=dtype)


def copy(x: Tensor) -> Tensor:
    return x.clone(memory_format=torch.contiguous_format)


def case(name: str, algorithm: str, item: str, *lists: str) -> Case:
    shape, strides, axes = ([int(number) for number in re.findall(r"\d+", text)] for text in lists)
    dtype, summed = TYPES[item]
    way = partial(total, axes, summed) if algorithm == "sum" else partial(copy)
    return Case(name, partial(drawn, dtype, shape, strides), eager_ways=[way])


def run(recorder: Recorder, _: Shrink) -> None:
    names = subprocess.run([*BENCHMARK, "--list", "layouts"], capture_output=True, text=True, check=True).stdout
    race_all(recorder, "layouts", [case(*found) for found in NAME.findall(names)])
