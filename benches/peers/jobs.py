"""The jobs of benches/gpured/suites/jobs, with the same names, sizes and types."""

from functools import partial

import torch
from recorder import DEVICE, Recorder, Shrink
from torch import Tensor
from torch.nn import functional
from torch_case import Case, integers, noise, race_all

EPSILON = 1e-5
QUERY_GROUPS, LAST_SHIP_DATE = 6, 2436
REGISTER_BITS = 10
CLUSTERS = 16


def activations(dtype: torch.dtype, *shapes: tuple[int, ...]) -> tuple[Tensor, ...]:
    return tuple((noise(*shape) / 256).to(dtype) for shape in shapes)


def rms_norm(x: Tensor, weights: Tensor) -> Tensor:
    return functional.rms_norm(x, weights.shape, weights, EPSILON)


def line_items(rows: int, columns: int) -> tuple[Tensor, ...]:
    """The first `columns` of: ship date, quantity, price, discount, tax, return flag and line status."""
    quantity, price = integers(50, rows).double() + 1, (integers(10_400_000, rows).double() + 90_000) / 100
    discount, tax = integers(11, rows).double() / 100, integers(9, rows).double() / 100
    flag, status = integers(3, rows, dtype=torch.uint8), integers(2, rows, dtype=torch.uint8)
    return (integers(2526, rows), quantity, price, discount, tax, flag, status)[:columns]


def query_6(date: Tensor, quantity: Tensor, price: Tensor, discount: Tensor) -> Tensor:
    selected = (date >= 731) & (date < 1096) & (discount >= 0.05) & (discount <= 0.07) & (quantity < 24)
    return torch.where(selected, price * discount, 0).sum()


def groups_and_terms(*columns: Tensor) -> tuple[Tensor, list[Tensor]]:
    """The rows that query 1 leaves out go to a group beyond the real ones."""
    date, quantity, price, discount, tax, flag, status = columns
    discounted = price * (1 - discount)
    terms = [quantity, price, discounted, discounted * (1 + tax), discount, torch.ones_like(price)]
    return torch.where(date <= LAST_SHIP_DATE, flag * 2 + status, QUERY_GROUPS), terms


def query_1_by_bincount(*columns: Tensor) -> Tensor:
    groups, terms = groups_and_terms(*columns)
    return torch.stack([torch.bincount(groups, term, QUERY_GROUPS)[:QUERY_GROUPS] for term in terms], 1)


def query_1_by_masks(*columns: Tensor) -> Tensor:
    groups, terms = groups_and_terms(*columns)
    sums = [torch.where(groups == group, term, 0).sum() for group in range(QUERY_GROUPS) for term in terms]
    return torch.stack(sums).view(QUERY_GROUPS, len(terms))


def sums_by_key(count: int, keys: Tensor, values: Tensor) -> Tensor:
    return values.new_zeros((count, *values.shape[1:])).index_add_(0, keys, values)


def counts_by_key(count: int, keys: Tensor) -> Tensor:
    return sums_by_key(count, keys, torch.ones_like(keys))


def hyper_log_log(hashes: Tensor) -> Tensor:
    other_bits = 64 - REGISTER_BITS
    registers, marked = (hashes >> other_bits) & ((1 << REGISTER_BITS) - 1), hashes | (1 << other_bits)
    ranks = (marked & -marked).float().log2().round().int() + 1
    return ranks.new_zeros(1 << REGISTER_BITS).scatter_reduce_(0, registers, ranks, "amax")


def k_means_by_atomics(points: Tensor, labels: Tensor) -> Tensor:
    return sums_by_key(CLUSTERS, labels, points) / counts_by_key(CLUSTERS, labels).clamp(min=1)[:, None]


def k_means_by_bincount(points: Tensor, labels: Tensor) -> Tensor:
    return sums_by_key(CLUSTERS, labels, points) / torch.bincount(labels, minlength=CLUSTERS).clamp(min=1)[:, None]


def k_means_by_product(points: Tensor, labels: Tensor) -> Tensor:
    members = (labels == torch.arange(CLUSTERS, dtype=labels.dtype, device=DEVICE)[:, None]).to(points.dtype)
    return members @ points / members.sum(1, keepdim=True).clamp(min=1)


def solver_state(unknowns: int) -> tuple[Tensor, ...]:
    x, residual, direction = (torch.rand(unknowns, dtype=torch.float64, device=DEVICE) * 2 - 1 for _ in range(3))
    return x, residual, direction, residual.dot(residual)


def solver_step(x: Tensor, residual: Tensor, direction: Tensor, squares: Tensor) -> tuple[Tensor, ...]:
    product = 2.25 * direction - functional.pad(direction[:-1], (1, 0)) - functional.pad(direction[1:], (0, 1))
    step = squares / (direction * product).sum()
    residual = residual - step * product
    new_squares = (residual * residual).sum()
    return x + step * direction, residual, residual + new_squares / squares * direction, new_squares


def solver_step_in_few_calls(x: Tensor, residual: Tensor, direction: Tensor, squares: Tensor) -> tuple[Tensor, ...]:
    product = 2.25 * direction
    product[1:].sub_(direction[:-1])
    product[:-1].sub_(direction[1:])
    step = squares / direction.dot(product)
    residual = residual.addcmul(product, step, value=-1)
    new_squares = residual.dot(residual)
    return x.addcmul(direction, step), residual, residual.addcmul(direction, new_squares / squares), new_squares


def covariance_by_product(x: Tensor) -> Tensor:
    centred = x - x.mean(0)
    return centred.T @ centred / (len(x) - 1)


def covariance_by_sums(x: Tensor) -> Tensor:
    centred = x - x.mean(0)
    return (centred[:, :, None] * centred[:, None, :]).sum(0) / (len(x) - 1)


def top_k(name: str, k: int, *shape: int) -> Case:
    # Only the values are checked, since equal ones may come in any order.
    return Case(name, lambda: (noise(*shape),), [lambda x: tuple(x.topk(k))], reference=lambda x: (x.topk(k).values,))


def cases(shrink: Shrink) -> list[Case]:
    side, items, keys, points = shrink(4096), shrink(1 << 24), shrink(1 << 20), shrink(1 << 22)
    types = {"f32": torch.float32, "bf16": torch.bfloat16}
    return [
        # First, as it takes the longest to compile.
        Case(
            "TPC-H query 1", partial(line_items, items, 7), [query_1_by_masks], [query_1_by_bincount], ends_on_host=True
        ),
        Case("TPC-H query 6", partial(line_items, items, 4), [query_6], ends_on_host=True),
        *(
            Case(f"rms norm {name}", partial(activations, dtype, (side, side), (side,)), [rms_norm])
            for name, dtype in types.items()
        ),
        *(
            Case(f"softmax {name}", partial(activations, dtype, (side, side)), [lambda x: x.softmax(1)])
            for name, dtype in types.items()
        ),
        top_k("top 50 of 64x131072", 50, shrink(64), shrink(131072)),
        Case(
            "sums by a million keys",
            lambda: (integers(keys, items), noise(items)),
            [lambda at, x: sums_by_key(keys, at, x)],
        ),
        Case(
            "histogram of 256 bins",
            lambda: (noise(items),),
            [lambda x: counts_by_key(256, ((x + 2048) / 16).int().clamp(max=255))],
            [lambda x: torch.histc(x, 256, -2048, 2048)],
        ),
        Case("median", lambda: (noise(items),), [lambda x: x.median()], ends_on_host=True),
        Case("HyperLogLog", lambda: (integers(256, 8 * points, dtype=torch.uint8).view(torch.int64),), [hyper_log_log]),
        Case(
            "k-means update",
            lambda: (noise(points, 32), integers(CLUSTERS, points)),
            [k_means_by_product, k_means_by_atomics],
            [k_means_by_bincount],
        ),
        Case("conjugate gradients step", partial(solver_state, items), [solver_step], [solver_step_in_few_calls]),
        Case(
            "covariance matrix",
            lambda: (noise(points, 8),),
            [covariance_by_product, covariance_by_sums],
            [lambda x: torch.cov(x.T)],
        ),
    ]


def run(recorder: Recorder, shrink: Shrink) -> None:
    race_all(recorder, "jobs", cases(shrink))
