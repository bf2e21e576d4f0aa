"""PyTorch, CuPy and JAX on the benchmark's plain reductions."""

import importlib
import math
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import torch
from recorder import DEVICE, Call, Entrant, Recorder, Shrink, copies_to_rotate, rotating, to_host
from torch_case import compiled as torch_compiled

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


def optional(module: str) -> Any:  # noqa: ANN401
    try:
        return importlib.import_module(module)
    except ImportError as error:
        print(f"left out: {error}")
        return None


os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
cupy, jax = optional("cupy"), optional("jax")


def compile_jax(function: Callable[[Any], Any], shape: tuple[int, ...], dtype: str = "float32") -> Any:  # noqa: ANN401
    return jax.jit(function).lower(jax.ShapeDtypeStruct(shape, dtype)).compile()


def along(method: str, axis: int, x: Any) -> Any:  # noqa: ANN401
    if method == "var" and isinstance(x, torch.Tensor):
        return x.var(axis, correction=0)
    return getattr(x, method)(axis)


def along_into(method: str, axis: int, out: torch.Tensor) -> Callable[[torch.Tensor], Any]:
    """PyTorch's call with a destination, as gpured has one, which saves it an allocation."""
    return partial(getattr(torch, method), dim=axis, out=out, **({"correction": 0} if method == "var" else {}))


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
    reduce_into: Callable[[torch.Tensor], Callable[[torch.Tensor], Any]] | None = None,
) -> None:
    expected = reduce(inputs[0])
    entrants: list[Entrant] = [("PyTorch", lambda: rotating(reduce, [(x,) for x in inputs]))]
    if reduce_into:
        entrants.append(("PyTorch", lambda: rotating(reduce_into(torch.zeros_like(expected)), [(x,) for x in inputs])))
    if compiled:
        entrants.append(("JAX", lambda: rotating(compiled.result(), [(jax.numpy.from_dlpack(x),) for x in inputs])))
    if cupy:
        entrants.append(("CuPy", lambda: rotating(reduce, [(cupy.from_dlpack(x),) for x in inputs])))
    recorder.race(name, entrants, expected)


def axis_cases(recorder: Recorder, shrink: Shrink) -> None:
    cases = [(shape, tuple(map(shrink, shape)), axis) for shape, axis in AXIS_CASES]
    # JAX compiles for each shape. Doing that all at once, before any timing, saves most of this script's time.
    with ThreadPoolExecutor() as pool:
        compiled = {
            (size, axis, method): pool.submit(compile_jax, partial(along, method, axis), size)
            for _, size, axis in (cases if jax else [])
            for method in METHODS.values()
        }
    for shape, size, axis in cases:
        copies = copies_to_rotate(4 * math.prod(size))
        inputs = [torch.randn(size, device=DEVICE) + 0.25 for _ in range(copies)]
        for operator, method in METHODS.items():
            name = f"axis/{operator} {'x'.join(map(str, shape))} along {axis}"
            reduce, reduce_into = partial(along, method, axis), partial(along_into, method, axis)
            axis_case(recorder, name, reduce, inputs, compiled.get((size, axis, method)), reduce_into)


def stack_case(recorder: Recorder, name: str, call: Call) -> None:
    recorder.race(name, [("PyTorch", lambda: call)], call())


def type_cases(recorder: Recorder, shrink: Shrink) -> None:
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


def list_cases(recorder: Recorder, shrink: Shrink) -> None:
    long = [torch.randn(shrink(100000), device=DEVICE) for _ in range(shrink(10000))]
    stack_case(recorder, "lists/stack 10000x100000", partial(stacked_sum, "float32", long))
    short = [torch.randn(1000, device=DEVICE) for _ in range(1000)]
    norms = [("PyTorch", lambda: lambda: torch._foreach_norm(short))]
    recorder.race("lists/each norm 1000x1000", norms, torch.stack(short).norm(dim=1))


def fused_cases(recorder: Recorder, _shrink: Shrink) -> None:
    x = torch.randn(CHAIN_ITEMS, device=DEVICE)

    def as_number(function: Callable[[Any], Any], items: object) -> Call:
        return lambda: function(items).item()

    entrants: list[Entrant] = [
        ("PyTorch", lambda: as_number(ten_steps, x)),
        ("PyTorch", lambda: to_host(partial(ten_steps, x))),
        ("torch.compile", lambda: as_number(torch_compiled(ten_steps), x)),
        ("torch.compile", lambda: to_host(partial(torch_compiled(ten_steps), x))),
    ]
    if jax:
        entrants.append(("jax.jit", lambda: as_number(jax.jit(ten_steps), jax.numpy.from_dlpack(x))))
    recorder.race("fused/ten steps to host", entrants, ten_steps(x))
