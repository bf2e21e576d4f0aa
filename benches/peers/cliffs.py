"""The cases of benches/gpured/suites/cliffs that run on a GPU, with the same names, sizes and types."""

import math
from typing import Any

import torch
from jobs import counts_by_key, sums_by_key, top_k
from recorder import DEVICE, Recorder, Shrink, batch_seconds, finish
from torch import Tensor
from torch_case import Case, Way, integers, noise, race_all

BYTES, COUNTED_BYTES = 256 << 20, 32 << 20
RUN_ITEMS, LISTED_ITEMS = 1 << 25, 64_000_000
NEW_SHAPES = 200


def byte_counts(bins: int, length: int) -> Case:
    def by_bincount(x: Tensor, bin_of_byte: Tensor) -> Tensor:
        counts = torch.bincount(x, minlength=256)
        return counts if bins == 256 else sums_by_key(bins, bin_of_byte, counts)

    return Case(
        f"byte counts in {bins} bins",
        lambda: (integers(256, length, dtype=torch.uint8), torch.arange(256, device=DEVICE) * bins // 256),
        [lambda x, _: counts_by_key(bins, x.int() * bins // 256)],
        [by_bincount],
    )


def array_sum(width: int, rows: int) -> Case:
    return Case(f"sum [f32; {width}]", lambda: (noise(rows, width),), [lambda x: x.sum(0)])


def accumulator_cases(shrink: Shrink) -> list[Case]:
    return [
        *(top_k(f"top {k}", k, shrink(BYTES // 4)) for k in (2, 4, 8, 16, 32)),
        *(byte_counts(bins, shrink(COUNTED_BYTES)) for bins in (16, 32, 64, 65, 256)),
        *(array_sum(width, shrink(BYTES // (4 * width))) for width in (64, 65, 128, 1024)),
        Case(
            "filtered sum [f64; 6]",
            lambda: (noise(shrink(BYTES // 48), 6).double(),),
            [lambda x: torch.where(x[:, :1] > 0, x, 0).sum(0)],
        ),
        Case(
            "captured array",
            lambda: (integers(1 << 30, shrink(BYTES // 4)), noise(256)),
            [lambda codes, values: values[codes & 255].sum()],
        ),
    ]


def layout_cases(shrink: Shrink) -> list[Case]:
    def case(name: str, stored: list[int], order: list[int], way: Way, dtype: torch.dtype = torch.float32) -> Case:
        shape = [shrink(extent) for extent in stored]
        return Case(name, lambda: (noise(*shape).to(dtype).permute(order),), [way])

    return [
        case("channels-last 512x64x56x56", [512, 56, 56, 64], [0, 3, 1, 2], lambda x: x.sum((1, 2, 3))),
        case("64 transposed 1024x1024", [64, 1024, 1024], [0, 2, 1], lambda x: x.sum((1, 2))),
        case(
            "group norm channels-last",
            [128, 56, 56, 32, 8],
            [0, 3, 4, 1, 2],
            lambda x: torch.var_mean(x, (2, 3, 4), correction=0),
        ),
        case("1048576x32x2 over 0 and 2", [1 << 20, 32, 2], [0, 1, 2], lambda x: x.sum((0, 2))),
        case("32768x512x4 over 0 and 2", [1 << 15, 512, 4], [0, 1, 2], lambda x: x.sum((0, 2))),
        case(
            "f16 1024x2048x7x7 over 2 and 3",
            [1024, 2048, 7, 7],
            [0, 1, 2, 3],
            lambda x: x.sum((2, 3), dtype=torch.float32),
            torch.float16,
        ),
    ]


def collect_cases(shrink: Shrink) -> list[Case]:
    side, floats = shrink(8192), shrink(BYTES // 4)

    def to_new_buffer(gibibytes: int) -> Case:
        length = shrink((gibibytes << 30) // 8)
        return Case(f"collect to a new {gibibytes} GiB", tuple, [lambda: torch.arange(length, device=DEVICE)])

    return [
        Case("collect transposed", lambda: (noise(side, side),), [lambda x: x.T.contiguous()]),
        Case("a matrix plus its transpose", lambda: (noise(side, side),), [lambda x: x + x.T]),
        Case("collect bytes", lambda: (integers(256, shrink(BYTES), dtype=torch.uint8),), [lambda x: x.clone()]),
        Case("filled", tuple, [lambda: torch.full((floats,), 1.1, device=DEVICE)]),
        to_new_buffer(4),
        to_new_buffer(8),
    ]


def runs_by_atomics(keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    run_keys, run_of_item = keys.unique_consecutive(return_inverse=True)
    return run_keys, sums_by_key(len(run_keys), run_of_item, values)


def runs_by_segments(keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    run_keys, lengths = keys.unique_consecutive(return_counts=True)
    return run_keys, torch.segment_reduce(values, "sum", lengths=lengths, unsafe=True)


def runs(length: int, items: int) -> Case:
    return Case(
        f"runs of {length}",
        lambda: (torch.arange(items, dtype=torch.int32, device=DEVICE) // length, noise(items)),
        eager_ways=[runs_by_atomics, runs_by_segments],
    )


def norms_of_list(count: int, shrink: Shrink) -> Case:
    def draw() -> tuple[Any, ...]:
        matrix = noise(shrink(count), shrink(LISTED_ITEMS // count))
        return matrix, list(matrix.unbind())

    return Case(
        f"each of {count} vectors",
        draw,
        eager_ways=[lambda _, vectors: torch._foreach_norm(vectors)],
        reference=lambda matrix, _: matrix.norm(dim=1),
    )


def cases(shrink: Shrink) -> list[Case]:
    return [
        *accumulator_cases(shrink),
        *layout_cases(shrink),
        *collect_cases(shrink),
        *(runs(length, shrink(RUN_ITEMS)) for length in (1, 4, 100)),
        *(norms_of_list(count, shrink) for count in (10_000, 100_000)),
    ]


def drawn_extent(index: int) -> int:
    """The same extents as benches/gpured/suites/cliffs/new_shapes.rs draws."""
    scrambled = index + 1
    for _ in range(2):
        scrambled = (scrambled ^ scrambled >> 29) * 0x9E3779B97F4A7C15 % (1 << 64)
    random = scrambled >> 32
    power = 1 << random % 13
    return power + random // 13 % power


def new_shapes(recorder: Recorder, shrink: Shrink) -> None:
    """One pass, as for gpured. Eager PyTorch compiles nothing, so torch.compile could only be slower."""
    shapes = [[shrink(drawn_extent(2 * draw + side)) for side in (0, 1)] for draw in range(NEW_SHAPES)]
    x = noise(max(map(math.prod, shapes)))
    matrices = [x[: math.prod(shape)].view(shape) for shape in shapes]
    finish(x)
    seconds = batch_seconds(lambda: [matrix.sum(draw % 2) for draw, matrix in enumerate(matrices)], 1)
    recorder.record(f"cliffs/{NEW_SHAPES} new shapes", {"PyTorch": seconds / NEW_SHAPES})


def run(recorder: Recorder, shrink: Shrink) -> None:
    race_all(recorder, "cliffs", cases(shrink))
    new_shapes(recorder, shrink)
