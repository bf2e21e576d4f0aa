"""Times PyTorch, CuPy and JAX on the benchmark's cases, and writes the times to a CSV file that the benchmark reads.

Calls are timed as the benchmark times gpured's: the median over batches of back-to-back calls, by the host's clock.
A peer that is missing, fails or gives a wrong result is reported and left out.
"""

import argparse
import csv
import importlib
import itertools
import math
import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TextIO

import torch

# The names of these cases must be those in benches/gpured.
AXIS_CASES: list[tuple[tuple[int, ...], int]] = [
    ((10000, 100000), 0),
    ((388, 974), 0),
    ((1 << 26, 3), 0),
    ((1 << 26, 3), 1),
    ((1 << 23, 32), 0),
    ((1 << 23, 32), 1),
    ((1 << 21, 127), 1),
    ((16384, 16384), 0),
    ((16384, 16384), 1),
    ((4, 1 << 26), 1),
    ((4096, 256, 255), 1),
]
METHODS = {"sum": "sum", "argmin": "argmin", "variance": "var"}
# An item's name, the type and the shape of its numbers, and the type of their sums.
ITEM_TYPES: list[tuple[str, str, tuple[int, ...], str]] = [
    ("f16", "float16", (), "float32"),
    ("f64", "float64", (), "float64"),
    ("u8", "uint8", (), "int64"),
    ("[f32; 3]", "float32", (3,), "float32"),
]
TYPE_BYTES = 512 << 20
TYPE_WIDTHS = [(127, 1), (16384, 1), (1001, 0), (16384, 0)]
TYPE_VECTORS = 512
CHAIN_ITEMS = 4096
ROTATED_BYTES = 128 << 20
BATCH_SECONDS = 0.012
ROUNDS = 5
HOPELESS_SECONDS = 0.002

Call = Callable[[], Any]


def optional(module: str) -> Any:  # noqa: ANN401
    try:
        return importlib.import_module(module)
    except ImportError as error:
        print(f"left out: {error}")
        return None


os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
cupy, jax = optional("cupy"), optional("jax")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def finish(result: object) -> None:
    if hasattr(result, "block_until_ready"):
        result.block_until_ready()
    elif DEVICE == "cuda":
        torch.cuda.synchronize()


def batch_seconds(call: Call, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        result = call()
    finish(result)
    return (time.perf_counter() - start) / calls


def agrees(result: Any, expected: torch.Tensor) -> bool:  # noqa: ANN401
    if isinstance(result, (list, tuple)):
        result = torch.stack(list(result))
    got = torch.tensor(result) if isinstance(result, float) else torch.from_dlpack(result)
    got, expected = got.to(expected.device).double(), expected.double()
    return bool((got - expected).norm() <= 0.01 * expected.norm())


class Recorder:
    def __init__(self, file: TextIO) -> None:
        self.file, self.rows = file, csv.writer(file, lineterminator="\n")
        self.rows.writerow(["case", "peer", "microseconds"])

    def race(self, case: str, peers: dict[str, Callable[[], Call]], expected: torch.Tensor) -> None:
        """Checks and times each peer, given as a function that sets it up and returns its call."""
        times: dict[str, float] = {}
        for peer, prepare in peers.items():
            try:
                call = prepare()
                first = call()
                finish(first)
                if not agrees(first, expected):
                    raise ValueError("wrong result")
                seconds = batch_seconds(call, 1)
                hopeless = seconds > max(HOPELESS_SECONDS, 4 * min(times.values(), default=math.inf))
                if not hopeless:
                    calls = min(max(round(BATCH_SECONDS / seconds), 8), 200)
                    seconds = statistics.median(batch_seconds(call, calls) for _ in range(ROUNDS))
                times[peer] = seconds
                self.rows.writerow([case, peer, f"{seconds * 1e6:.2f}"])
            except Exception as error:  # noqa: BLE001 (each peer has errors of its own)
                print(f"{case}: {peer} failed: {error!s:.300}")
        self.file.flush()
        print(f"{case}:", ", ".join(f"{peer} {seconds * 1e6:.0f}" for peer, seconds in times.items()), flush=True)


def rotating(function: Callable[[Any], Any], inputs: list[Any]) -> Call:
    turns: Iterator[Any] = itertools.cycle(inputs)
    return lambda: function(next(turns))


def compile_jax(function: Callable[[Any], Any], shape: tuple[int, ...], dtype: str = "float32") -> Any:  # noqa: ANN401
    return jax.jit(function).lower(jax.ShapeDtypeStruct(shape, dtype)).compile()


def along(method: str, axis: int, x: Any) -> Any:  # noqa: ANN401
    if method == "var" and isinstance(x, torch.Tensor):
        return x.var(axis, correction=0)
    return getattr(x, method)(axis)


def sum_as(total: str, axis: int, x: Any) -> Any:  # noqa: ANN401
    return x.sum(axis, dtype=getattr(torch, total) if isinstance(x, torch.Tensor) else total)


def stacked_sum(total: str, vectors: list[torch.Tensor]) -> Any:  # noqa: ANN401
    return sum_as(total, 0, torch.stack(vectors))


def ten_steps(x: Any) -> Any:  # noqa: ANN401
    for _ in range(5):
        x = abs(x) * 0.75
    return x.sum()


def axis_case(
    recorder: Recorder,
    name: str,
    reduce: Callable[[Any], Any],
    inputs: list[torch.Tensor],
    compiled: Future[Any] | None,
) -> None:
    peers: dict[str, Callable[[], Call]] = {"PyTorch": lambda: rotating(reduce, inputs)}
    if compiled:
        peers["JAX"] = lambda: rotating(compiled.result(), [jax.numpy.from_dlpack(x) for x in inputs])
    if cupy:
        peers["CuPy"] = lambda: rotating(reduce, [cupy.from_dlpack(x) for x in inputs])
    recorder.race(name, peers, reduce(inputs[0]))


def axis_cases(recorder: Recorder, shrink: Callable[[int], int]) -> None:
    cases = [(shape, tuple(map(shrink, shape)), axis) for shape, axis in AXIS_CASES]
    # JAX compiles for each shape. Doing that all at once, before any timing, saves most of this script's time.
    with ThreadPoolExecutor() as pool:
        compiled = {
            (size, axis, method): pool.submit(compile_jax, partial(along, method, axis), size)
            for _, size, axis in (cases if jax else [])
            for method in METHODS.values()
        }
    for shape, size, axis in cases:
        copies = min(math.ceil(ROTATED_BYTES / (4 * math.prod(size))), 100)
        inputs = [torch.randn(size, device=DEVICE) + 0.25 for _ in range(copies)]
        for operator, method in METHODS.items():
            name = f"axis/{operator} {'x'.join(map(str, shape))} along {axis}"
            axis_case(recorder, name, partial(along, method, axis), inputs, compiled.get((size, axis, method)))


def stack_case(recorder: Recorder, name: str, call: Call) -> None:
    recorder.race(name, {"PyTorch": lambda: call}, call())


def type_cases(recorder: Recorder, shrink: Callable[[int], int]) -> None:
    if jax:
        jax.config.update("jax_enable_x64", True)
    for name, dtype, item, total in ITEM_TYPES:
        count = TYPE_BYTES // (getattr(torch, dtype).itemsize * math.prod(item))
        for width, axis in TYPE_WIDTHS:
            size, reduce = (shrink(count // width), shrink(width), *item), partial(sum_as, total, axis)
            with ThreadPoolExecutor() as pool:
                compiled = pool.submit(compile_jax, reduce, size, dtype) if jax else None
            case = f"types/{name} {('columns', 'rows')[axis]} of {width}"
            axis_case(recorder, case, reduce, [uneven(size, dtype)], compiled)
        vectors = [uneven((shrink(count // TYPE_VECTORS), *item), dtype) for _ in range(TYPE_VECTORS)]
        stack_case(recorder, f"types/{name} stack", partial(stacked_sum, total, vectors))
    if jax:
        jax.config.update("jax_enable_x64", False)


def uneven(size: tuple[int, ...], dtype: str) -> torch.Tensor:
    return (torch.rand(size, device=DEVICE) * 255).to(getattr(torch, dtype))


def list_cases(recorder: Recorder, shrink: Callable[[int], int]) -> None:
    long = [torch.randn(shrink(100000), device=DEVICE) for _ in range(shrink(10000))]
    stack_case(recorder, "lists/stack 10000x100000", partial(stacked_sum, "float32", long))
    short = [torch.randn(1000, device=DEVICE) for _ in range(1000)]
    norms = {"PyTorch": lambda: lambda: torch._foreach_norm(short)}
    recorder.race("lists/each norm 1000x1000", dict(norms), torch.stack(short).norm(dim=1))


def fused_cases(recorder: Recorder, _shrink: Callable[[int], int]) -> None:
    x = torch.randn(CHAIN_ITEMS, device=DEVICE)

    def to_host(function: Callable[[Any], Any], items: object) -> Call:
        return lambda: function(items).item()

    peers: dict[str, Callable[[], Call]] = {"PyTorch": lambda: to_host(ten_steps, x)}
    if jax:
        peers["jax.jit"] = lambda: to_host(jax.jit(ten_steps), jax.numpy.from_dlpack(x))
    peers["torch.compile"] = lambda: to_host(torch.compile(ten_steps, options={"compile_threads": 1}), x)
    recorder.race("fused/ten steps to host", peers, ten_steps(x))


SUITES = {"axis": axis_cases, "lists": list_cases, "types": type_cases, "fused": fused_cases}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", help="the file to write")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to try the script; needs no GPU")
    arguments = parser.parse_args()
    if DEVICE != "cuda" and not arguments.quick:
        parser.error("PyTorch finds no GPU")
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is called {unknown.pop()}")
    print(", ".join(f"{peer.__name__} {peer.__version__}" for peer in (torch, cupy, jax) if peer), "(microseconds)")
    with open(arguments.csv, "w") as file:
        recorder = Recorder(file)
        for name in arguments.suites or SUITES:
            start = time.perf_counter()
            SUITES[name](recorder, lambda length: min(length, 50) if arguments.quick else length)
            print(f"{name} took {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
