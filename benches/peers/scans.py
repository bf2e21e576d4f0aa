"""Some of the cases along an axis of benches/gpured/suites/scans.rs, with the same names and sizes."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from recorder import Recorder, Shrink
from reductions import along, along_into, axis_case, compile_jax, jax
from torch_case import noise

ITEMS = 1 << 28
WIDTHS_AND_AXES = [(16_384, 0), (16_384, 1), (32, 1), (131_072, 1), (1 << 27, 1)]


def run(recorder: Recorder, shrink: Shrink) -> None:
    for width, axis in WIDTHS_AND_AXES:
        size, scan = (shrink(ITEMS // width), shrink(width)), partial(along, "cumsum", axis)
        with ThreadPoolExecutor() as pool:
            compiled = pool.submit(compile_jax, scan, size) if jax else None
        name = f"scans/{ITEMS // width}x{width} along {axis}"
        axis_case(recorder, name, scan, [noise(*size)], compiled, partial(along_into, "cumsum", axis))
