"""Cases that PyTorch runs both eagerly and through torch.compile."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from recorder import DEVICE, Call, Recorder, Shrink, copies_to_rotate, rotating, to_host

# Cases are compiled in many processes at once, and each would otherwise start a pool of its own.
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"

PRECOMPILE_SECONDS = 75

Way = Callable[..., Any]


@dataclass
class Case:
    name: str
    draw_inputs: Callable[[], tuple[Any, ...]]
    # Ways to do the job, each of which is run in both modes. A mode's fastest counts.
    ways: Sequence[Way] = ()
    # Ways that torch.compile cannot trace, or could only pass on unchanged.
    eager_ways: Sequence[Way] = ()
    ends_on_host: bool = False
    # Gives the expected result from the inputs in float64. By default the first way does.
    reference: Way | None = None


Cases = Callable[[Shrink], list[Case]]


def noise(*shape: int) -> torch.Tensor:
    """Distributed as the benchmark's f32 items are, since the time of a histogram or a selection depends on that."""
    return (torch.rand(shape, device=DEVICE) * 2 - 1) * torch.exp2(integers(12, *shape).float())


def integers(bound: int, *shape: int, dtype: torch.dtype = torch.int32) -> torch.Tensor:
    return torch.randint(bound, shape, dtype=dtype, device=DEVICE)


def compiled(way: Way) -> Any:  # noqa: ANN401
    # Tuning is never taken from the cache, which `precompile` fills while its processes compete for the GPU.
    return torch.compile(way, fullgraph=True, dynamic=False, options={"autotune_local_cache": False})


def compile_case(shrink: Shrink, cases: Cases, index: int) -> None:
    case = cases(shrink)[index]
    torch.compiler.reset()
    inputs = case.draw_inputs()
    for way in case.ways:
        compiled(way)(*inputs)


def precompile(suites: Sequence[Cases], shrink: Shrink) -> None:
    """Fills torch.compile's cache on disk, on every core. What fails here is compiled, or reported, when it is timed."""
    tasks = [(cases, index) for cases in suites for index, case in enumerate(cases(shrink)) if case.ways]
    with multiprocessing.get_context("spawn").Pool(min(len(tasks), os.cpu_count() or 1, 16)) as pool:
        pool.starmap_async(partial(compile_case, shrink), tasks, chunksize=1).wait(PRECOMPILE_SECONDS)


def race(recorder: Recorder, name: str, case: Case, records_items: bool) -> None:
    # Cases share functions, and torch.compile gives up on a function that it has compiled too often.
    torch.compiler.reset()
    inputs = case.draw_inputs()
    copies = copies_to_rotate(sum(x.nbytes for x in inputs if isinstance(x, torch.Tensor)))
    input_sets = [inputs, *(case.draw_inputs() for _ in range(copies - 1))]
    precise = [x.double() if isinstance(x, torch.Tensor) and x.is_floating_point() else x for x in inputs]
    eager_ways = [*case.eager_ways, *case.ways]
    expected = (case.reference or eager_ways[0])(*precise)
    if records_items:
        recorder.record_items(name, expected if isinstance(expected, tuple) else (expected,))

    def prepare(way: Way, compiles: bool) -> Call:
        function = compiled(way) if compiles else way
        # `to_host` makes a call of its own, so the turns start from the last inputs and the check gets the first.
        if case.ends_on_host:
            return to_host(rotating(function, input_sets[-1:] + input_sets[:-1]))
        return rotating(function, input_sets)

    entrants = [("PyTorch", partial(prepare, way, False)) for way in eager_ways]
    entrants += [("torch.compile", partial(prepare, way, True)) for way in case.ways]
    recorder.race(name, entrants, expected)


def race_all(recorder: Recorder, suite: str, cases: list[Case], records_items: bool = False) -> None:
    for case in cases:
        try:
            race(recorder, f"{suite}/{case.name}", case, records_items)
        except Exception as error:  # noqa: BLE001 (one case must not end the run)
            recorder.fail(f"{suite}/{case.name}", error)
