"""The cases of benches/gpured/suites/stages.rs that have peers, with the same names and the same items."""

from collections.abc import Callable
from functools import partial

import torch
from recorder import DEVICE, Recorder, Shrink
from torch import Tensor
from torch.nn import functional
from torch_case import Case, Way, race_all

EPSILON = 1e-5
SHAPES = [(1 << 20, 128), (32768, 4096), (4096, 32768), (1024, 131072), (8, 131072), (32, 4096)]
GAINS, BIASES, PULLS = 1 << 28, 2 << 28, 3 << 28
TYPES = {"f32": torch.float32, "bf16": torch.bfloat16}


def activations(dtype: torch.dtype, first: int, *shape: int) -> Tensor:
    """In 32 bits, which wrap as the benchmark's do, since many processes hold such inputs at once."""
    mixed = torch.arange(first, first + torch.Size(shape).numel(), dtype=torch.int32, device=DEVICE).mul_(0x2C1B3C6D)
    mixed.bitwise_xor_((mixed >> 15).bitwise_and_(0x1FFFF)).mul_(0x297A2D39)
    return (mixed >> 16).bitwise_and_(0xFFFF).float().div_(4096).sub_(8).to(dtype).view(shape)


def layer_inputs(dtype: torch.dtype, rows: int, width: int) -> tuple[Tensor, ...]:
    return activations(dtype, 0, rows, width), activations(dtype, GAINS, width), activations(dtype, BIASES, width)


def softmax(x: Tensor, _gains: Tensor, _biases: Tensor) -> Tensor:
    return x.softmax(1)


def rms_norm(x: Tensor, gains: Tensor, _biases: Tensor) -> Tensor:
    return functional.rms_norm(x, gains.shape, gains, EPSILON)


def layer_norm(x: Tensor, gains: Tensor, biases: Tensor) -> Tensor:
    return functional.layer_norm(x, gains.shape, gains, biases, EPSILON)


def backward(layer: Way, outputs: int) -> Callable[..., tuple[Tensor, ...]]:
    """Eagerly it runs the forward pass too, for the statistics that gpured's backward pass also works out anew."""

    def gradients(x: Tensor, gains: Tensor, biases: Tensor, dy: Tensor) -> tuple[Tensor, ...]:
        return tuple(torch.func.vjp(layer, x, gains, biases)[1](dy)[:outputs])

    return gradients


def backward_inputs(dtype: torch.dtype, rows: int, width: int) -> tuple[Tensor, ...]:
    return *layer_inputs(dtype, rows, width), activations(dtype, PULLS, rows, width)


def labelled_logits(dtype: torch.dtype, rows: int, width: int) -> tuple[Tensor, ...]:
    return activations(dtype, 0, rows, width), torch.arange(rows, device=DEVICE) * 7 % width


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits, labels, reduction="none")


def cases(shrink: Shrink) -> list[Case]:
    found = []
    for name, dtype in TYPES.items():
        trained = partial(backward_inputs, dtype, shrink(8192), shrink(4096))
        found += [
            Case(f"rms norm backward {name}", trained, [backward(rms_norm, 2)]),
            Case(f"layer norm backward {name}", trained, [backward(layer_norm, 3)]),
            Case(
                f"cross-entropy {name}", partial(labelled_logits, dtype, shrink(4096), shrink(32000)), [cross_entropy]
            ),
        ]
        for title, layer in {"softmax": softmax, "rms norm": rms_norm, "layer norm": layer_norm}.items():
            for rows, width in SHAPES:
                inputs = partial(layer_inputs, dtype, shrink(rows), shrink(width))
                found.append(Case(f"{title} {name} {rows}x{width}", inputs, [layer]))
    return found


def run(recorder: Recorder, shrink: Shrink) -> None:
    race_all(recorder, "stages", cases(shrink), records_items=True)
