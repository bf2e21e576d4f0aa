"""Times PyTorch, CuPy and JAX on the benchmark's cases, and writes the times to a CSV file that the benchmark reads.

A peer that is missing, fails or gives a wrong result is reported and left out.
"""

import argparse
import sys
import time
from functools import partial

import cliffs
import jobs
import keys
import layouts
import reductions
import scans
import selection
import stages
import torch
from recorder import DEVICE, Recorder
from torch_case import precompile

QUICK_EXTENT = 50

SUITES = {
    "axis": reductions.axis_cases,
    "layouts": layouts.run,
    "lists": reductions.list_cases,
    "types": reductions.type_cases,
    "fused": reductions.fused_cases,
    "keys": keys.run,
    "scans": scans.run,
    "stages": stages.run,
    "selection": selection.run,
    "jobs": jobs.run,
    "cliffs": cliffs.run,
}
COMPILED_CASES = {"jobs": jobs.cases, "cliffs": cliffs.cases, "stages": stages.cases}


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
    peers = (torch, reductions.cupy, reductions.jax)
    print(", ".join(f"{peer.__name__} {peer.__version__}" for peer in peers if peer), "(microseconds)")
    suites, shrink = arguments.suites or SUITES, partial(min, QUICK_EXTENT if arguments.quick else sys.maxsize)

    with open(arguments.csv, "w") as file:
        recorder = Recorder(file)
        if to_compile := [COMPILED_CASES[name] for name in suites if name in COMPILED_CASES]:
            start = time.perf_counter()
            precompile(to_compile, shrink)
            print(f"compiling ahead took {time.perf_counter() - start:.0f} s")
        for name in suites:
            start = time.perf_counter()
            try:
                SUITES[name](recorder, shrink)
            except Exception as error:  # noqa: BLE001 (one suite must not end the run)
                recorder.fail(f"the rest of {name}", error)
            print(f"{name} took {time.perf_counter() - start:.0f} s")
    if recorder.failures:
        print("Left out:", *recorder.failures, sep="\n  ")


if __name__ == "__main__":
    main()
