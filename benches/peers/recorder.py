"""Checks and times peers as the benchmark times gpured: the median over batches of back-to-back calls."""

import csv
import itertools
import math
import statistics
import time
from collections.abc import Callable, Iterable
from typing import Any, TextIO

import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

# Calls take turns among inputs of this many bytes in all, so that none finds its input in the cache.
ROTATED_BYTES = 128 << 20

BATCH_SECONDS, MIN_BATCH, MAX_BATCH, MAX_BATCHES = 0.012, 8, 200, 5
# Slow calls get smaller batches to keep within the first limit, and fewer batches to keep within the second.
LONGEST_BATCH_SECONDS, ALL_BATCHES_SECONDS = 0.02, 0.3
# A call is timed just once if it takes both this long and this many times as long as the fastest so far.
HOPELESS_SECONDS, HOPELESS_RATIO = 0.002, 4
CHECKED_ITEMS, RECORDED_ITEMS = 1 << 20, 32

Call = Callable[[], Any]
# A peer's name, and a function that sets up one way for it to do a case and returns the call.
Entrant = tuple[str, Callable[[], Call]]
# Gives an extent as it is, or a tiny one for a quick run.
Shrink = Callable[[int], int]


def finish(result: object) -> None:
    if hasattr(result, "block_until_ready"):
        result.block_until_ready()
    elif DEVICE == "cuda":
        torch.cuda.synchronize()


def batch_seconds(call: Call, calls: int) -> float:
    start = time.perf_counter()
    # Each result is dropped before the next call, which then writes to the same memory, as gpured's calls do.
    for _ in range(calls - 1):
        call()
    finish(call())
    return (time.perf_counter() - start) / calls


def median_seconds(call: Call, fastest_so_far: float) -> float:
    seconds = batch_seconds(call, 1)
    least_calls = min(max(int(LONGEST_BATCH_SECONDS / seconds), 1), MIN_BATCH)
    calls = min(max(round(BATCH_SECONDS / seconds), least_calls), MAX_BATCH)
    batches = min(int(ALL_BATCHES_SECONDS / (calls * seconds)), MAX_BATCHES)
    if batches == 0 or seconds > max(HOPELESS_SECONDS, HOPELESS_RATIO * fastest_so_far):
        return seconds
    return statistics.median(batch_seconds(call, calls) for _ in range(batches))


def agrees(result: Any, expected: Any) -> bool:  # noqa: ANN401
    """Compares as many of a tuple's results as are expected. A list of scalars counts as one tensor."""
    if isinstance(expected, tuple):
        return all(agrees(result[k], part) for k, part in enumerate(expected))
    if isinstance(result, (list, tuple)):
        result = torch.stack(list(result))
    if not isinstance(result, torch.Tensor):
        result = torch.tensor(result) if isinstance(result, float) else torch.from_dlpack(result)
    if result.numel() != expected.numel():
        return False
    step = expected.numel() // CHECKED_ITEMS | 1
    got, wanted = (tensor.flatten()[::step].to(DEVICE).double() for tensor in (result, expected))
    return bool((got - wanted).norm() <= 0.01 * wanted.norm())


def rotating(function: Callable[..., Any], argument_sets: list[tuple[Any, ...]]) -> Call:
    turns = itertools.cycle(argument_sets)
    return lambda: function(*next(turns))


def copies_to_rotate(input_bytes: int) -> int:
    return min(math.ceil(ROTATED_BYTES / input_bytes), 100) if input_bytes else 1


def to_host(call: Call) -> Call:
    """Makes a PyTorch call end with its result in pinned memory, where gpured too puts a result for the host."""
    first = call()
    pinned = torch.empty(first.shape, dtype=first.dtype, pin_memory=DEVICE == "cuda")
    wait = torch.cuda.current_stream().synchronize if DEVICE == "cuda" else lambda: None

    def call_and_fetch() -> torch.Tensor:
        pinned.copy_(call(), non_blocking=True)
        wait()
        return pinned

    return call_and_fetch


class Recorder:
    def __init__(self, file: TextIO) -> None:
        self.file, self.rows = file, csv.writer(file, lineterminator="\n")
        self.rows.writerow(["case", "peer", "microseconds"])
        self.failures: list[str] = []

    def race(self, case: str, entrants: Iterable[Entrant], expected: object) -> None:
        """Checks and times each entrant, and records the fastest of each peer."""
        times: dict[str, float] = {}
        for peer, prepare in entrants:
            try:
                call = prepare()
                first = call()
                finish(first)
                if not agrees(first, expected):
                    raise ValueError("wrong result")
                del first
                seconds = median_seconds(call, min(times.values(), default=math.inf))
                times[peer] = min(seconds, times.get(peer, math.inf))
            except Exception as error:  # noqa: BLE001 (each peer has errors of its own)
                self.fail(f"{case}: {peer}", error)
        self.record(case, times)

    def record(self, case: str, seconds_by_peer: dict[str, float]) -> None:
        self.rows.writerows([case, peer, f"{seconds * 1e6:.2f}"] for peer, seconds in seconds_by_peer.items())
        self.file.flush()
        print(f"{case}:", ", ".join(f"{peer} {seconds * 1e6:.0f}" for peer, seconds in seconds_by_peer.items()))

    def record_items(self, case: str, results: tuple[torch.Tensor, ...]) -> None:
        """Some items of each result, for the benchmark to check gpured's against."""
        for output, result in enumerate(results):
            indices = range(0, result.numel(), result.numel() // RECORDED_ITEMS | 1)
            values = result.flatten()[:: indices.step].tolist()
            self.rows.writerows([case, output, *pair] for pair in zip(indices, values, strict=True))

    def fail(self, what: str, error: Exception) -> None:
        self.failures.append(what)
        print(f"{what} failed: {type(error).__name__}: {error!s:.300}")
