"""Functions that an exported module gets a copy of, if it calls them."""

from pathlib import Path
from typing import Any, Optional, Sequence

import torch
import torch.nn.functional as F
import torchvision
from safetensors.torch import load_file
from torch import Tensor, nn

WEIGHTS = Path(__file__).with_suffix(".safetensors")


def load_constants(model: nn.Module) -> None:
    """Fills in the constants that are too large to be written here."""
    stored = load_file(WEIGHTS)
    for name, buffer in model.named_buffers():
        if name in stored and name.split(".")[-1].startswith("constant"):
            buffer.copy_(stored[name])


def pad_same(
    x: Tensor,
    spans: Sequence[int],
    strides: Sequence[int],
    lower: bool = False,
) -> Tensor:
    """Pads so that a window gives ceil(n / stride) results."""
    amounts: list[int] = []
    for size, span, stride in zip(x.shape[2:], spans, strides):
        total = max(span - (size % stride or stride), 0)
        before = total - total // 2 if lower else total // 2
        amounts = [before, total - before, *amounts]
    return F.pad(x, amounts)


def pool_windows(
    x: Tensor,
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
    padding: Any,
    ceil: bool = False,
    maximum: bool = False,
    filler: float = 0.0,
) -> Tensor:
    """Sums or maxima, under windows that PyTorch's pooling lacks."""
    empty = -torch.inf if maximum else 0.0
    for k, (taps, stride, gap) in enumerate(zip(kernel, strides, dilations)):
        x = x.movedim(2 + k, -1)
        size, span = x.shape[-1], (taps - 1) * gap + 1
        total = max(span - (size % stride or stride), 0)
        half = (total // 2, total - total // 2)
        pairs = {"same": half, "same_lower": half[::-1]}
        before, after = pairs[padding] if padding in pairs else padding[k]
        x = F.pad(x, (before, after), value=filler or empty)
        extra = (span - x.shape[-1]) % stride
        if ceil and x.shape[-1] + extra - span < before + size:
            x = F.pad(x, (0, extra), value=empty)
        windows = x.unfold(-1, span, stride)[..., ::gap]
        x = windows.amax(-1) if maximum else windows.sum(-1)
        x = x.movedim(-1, 2 + k)
        filler *= taps
    return x


def pad_axes(
    x: Tensor,
    amounts: Sequence[int],
    axes: Optional[Sequence[int]],
    mode: str,
    value: float = 0.0,
) -> Tensor:
    """Pads any axes. The amounts are every before, then every after."""
    half = len(amounts) // 2
    for k, axis in enumerate(range(half) if axes is None else axes):
        before, after = amounts[k], amounts[half + k]
        if before == after == 0:
            continue
        x = x.movedim(axis, -1)
        if mode == "constant":
            x = F.pad(x, (before, after), value=value)
        else:
            x = F.pad(x, (min(before, 0), min(after, 0)))
            size = x.shape[-1]
            index = torch.arange(-max(before, 0), size + max(after, 0))
            if mode == "reflect":
                index = index % max(2 * size - 2, 1)
                index = torch.minimum(index, 2 * size - 2 - index)
            elif mode == "wrap":
                index = index % size
            x = x[..., index.clamp(0, size - 1)]
        x = x.movedim(-1, axis)
    return x


def reshape_to(x: Tensor, sizes: Sequence[int]) -> Tensor:
    """A size of 0 keeps the input's."""
    return x.reshape([size or x.shape[k] for k, size in enumerate(sizes)])


def slice_axes(
    x: Tensor,
    starts: Sequence[int],
    ends: Sequence[int],
    axes: Optional[Sequence[int]],
    steps: Optional[Sequence[int]],
) -> Tensor:
    """Slices with steps that may be negative."""
    for k, (start, end) in enumerate(zip(starts, ends)):
        axis, step = axes[k] if axes else k, steps[k] if steps else 1
        size = x.shape[axis]
        kept = range(size)[max(start, -size):end:step]
        index = torch.tensor(kept, dtype=torch.int64, device=x.device)
        x = x.index_select(axis, index)
    return x


def divide(a: Tensor, b: Tensor) -> Tensor:
    """Integers are truncated."""
    mode = None if a.is_floating_point() else "trunc"
    return torch.div(a, b, rounding_mode=mode)


def round_away(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Halves go away from zero."""
    return (x + 0.5 * x.sign()).clamp(min=torch.iinfo(dtype).min).to(dtype)


def spread(grid: Tensor, x: Tensor, axis: int, block: int) -> Tensor:
    """Shapes scales or zero points to broadcast against x."""
    if block:
        repeated = grid.repeat_interleave(block, axis)
        return repeated.narrow(axis, 0, x.shape[axis])
    if grid.numel() == 1:
        return grid.reshape(())
    return grid.reshape([-1] + [1] * (x.dim() - 1 - axis % x.dim()))


def quantize(
    x: Tensor, scale: Any, zero_point: Any, dtype: torch.dtype
) -> Tensor:
    limits = torch.iinfo(dtype)
    steps = (x / scale).round().nan_to_num().float() + zero_point
    return steps.clamp(limits.min, limits.max).to(dtype)


def quantize_dynamic(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    low, high = x.min().clamp(max=0), x.max().clamp(min=0)
    scale = torch.where(high == low, 1.0, (high - low) / 255)
    zero_point = quantize(-low, scale, 0, torch.uint8)
    return quantize(x, scale, zero_point, torch.uint8), scale, zero_point


def resample(
    x: Tensor,
    axis: int,
    scale: float,
    size: int,
    how: str,
    pick: str,
    a: float = -0.75,
) -> Tensor:
    """Resizes one axis, by a rule that PyTorch lacks."""
    last = x.shape[axis] - 1
    at = torch.arange(size, dtype=torch.float64, device=x.device)
    if how == "align_corners":
        at = at * last / max(size - 1, 1)
    elif how == "asymmetric":
        at = at / scale
    elif how == "tf_half_pixel_for_nn":
        at = (at + 0.5) / scale
    elif how == "half_pixel" or size > 1:
        at = (at + 0.5) / scale - 0.5
    nearest = {
        "floor": at.floor(),
        "ceil": at.ceil(),
        "round_prefer_floor": (at - 0.5).ceil(),
        "round_prefer_ceil": (at + 0.5).floor(),
    }
    if pick in nearest:
        return x.index_select(axis, nearest[pick].clamp(0, last).long())
    terms = []
    for tap in (0, 1) if pick == "linear" else (-1, 0, 1, 2):
        index = at.floor() + tap
        d = (at - index).abs().reshape([-1] + [1] * (x.dim() - 1 - axis))
        near = ((a + 2) * d - a - 3) * d * d + 1
        cubic = torch.where(d <= 1, near, a * (((d - 5) * d + 8) * d - 4))
        weight = (1 - d if pick == "linear" else cubic).to(x.dtype)
        cells = x.index_select(axis, index.clamp(0, last).long())
        terms.append(weight * cells)
    return torch.stack(terms).sum(0)


def to_complex(x: Tensor) -> Tensor:
    """The last axis holds a real number, or both parts."""
    return x[..., 0] if x.shape[-1] == 1 else torch.complex(*x.unbind(-1))


def update_cache(
    cache: Tensor, update: Tensor, starts: Optional[Tensor], axis: int
) -> Tensor:
    """Writes from a start for each item, and wraps around at the end."""
    cache, update = cache.movedim(axis, 1).clone(), update.movedim(axis, 1)
    index = torch.arange(update.shape[1], device=cache.device)
    index = index if starts is None else starts[:, None] + index
    items = torch.arange(len(cache), device=cache.device)[:, None]
    cache[items, index % cache.shape[1]] = update
    return cache.movedim(1, axis)


def space_to_batch(x: Tensor, block: Sequence[int], first: int) -> Tensor:
    """The spatial axes begin at `first`."""
    for k, size in enumerate(block):
        axis = first + 2 * k
        x = x.unflatten(axis, (-1, size)).movedim(axis + 1, k)
    return x.flatten(0, len(block))


def batch_to_space(x: Tensor, block: Sequence[int], first: int) -> Tensor:
    """The spatial axes begin at `first`."""
    x = x.unflatten(0, (*block, -1))
    axis = first + len(block) - 1
    for _ in block:
        x = x.movedim(0, axis + 1).flatten(axis, axis + 1)
    return x


def additive_mask(
    query: Tensor,
    key: Tensor,
    mask: Optional[Tensor],
    causal: bool,
    past: int = 0,
) -> Tensor:
    """What is added to the scores. A bool mask says what is seen."""
    added = query.new_zeros(query.shape[-2], key.shape[-2])
    if causal:
        added = torch.full_like(added, -torch.inf).triu(past + 1)
    if mask is None:
        return added
    if mask.dtype == torch.bool:
        mask = torch.where(mask, 0.0, -torch.inf)
    if mask.dim() > 0 and mask.shape[-1] > 1:
        missing = key.shape[-2] - mask.shape[-1]
        mask = F.pad(mask, (0, missing), value=-torch.inf)
    return added + mask.to(added.dtype)


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    heads: tuple[int, int],
    mask: Optional[Tensor] = None,
    past: Optional[tuple[Tensor, Tensor]] = None,
    causal: bool = False,
    scale: Optional[float] = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Also gives the keys and the values, with the past before them."""
    is_flat = query.dim() == 3
    query, key, value = (
        x.unflatten(2, (n, -1)).transpose(1, 2) if x.dim() == 3 else x
        for x, n in zip((query, key, value), (*heads, heads[1]))
    )
    if past:
        key = torch.cat([past[0], key], 2)
        value = torch.cat([past[1], value], 2)
    seen = past[0].shape[2] if past else 0
    added = additive_mask(query, key, mask, causal, seen)
    y = F.scaled_dot_product_attention(
        query, key, value, added, scale=scale, enable_gqa=True
    )
    return y.transpose(1, 2).flatten(2) if is_flat else y, key, value


def rotate_pairs(
    x: Tensor,
    cos: Tensor,
    sin: Tensor,
    positions: Optional[Tensor],
    heads: int,
    width: int,
    interleaved: bool,
) -> Tensor:
    """Rotary position embedding. A width of 0 turns whole heads."""
    if x.dim() == 3:
        heads = heads or x.shape[2] // (2 * cos.shape[-1])
        x = x.unflatten(2, (heads, -1)).transpose(1, 2)
        y = rotate_pairs(x, cos, sin, positions, heads, width, interleaved)
        return y.transpose(1, 2).flatten(2)
    if positions is not None:
        if positions.dim() < 2:
            steps = torch.arange(x.shape[2], device=x.device)
            positions = positions.reshape(1, 1) + steps
        cos, sin = cos[positions], sin[positions]
    half = (width or x.shape[3]) // 2
    cos, sin = cos[:, None, :, :half], sin[:, None, :, :half]
    pairs, axis = ((half, 2), 4) if interleaved else ((2, half), 3)
    a, b = x[..., :2 * half].unflatten(3, pairs).unbind(axis)
    turned = torch.stack([cos * a - sin * b, sin * a + cos * b], axis)
    return torch.cat([turned.flatten(3), x[..., 2 * half:]], 3)


def by_direction(result: tuple[Tensor, Any]) -> tuple[Tensor, ...]:
    """Gives a recurrent layer's directions an axis of their own."""
    y, state = result
    states = state if isinstance(state, tuple) else (state,)
    return y.unflatten(2, (len(states[0]), -1)).transpose(1, 2), *states


def with_states(result: tuple[Tensor, Any]) -> tuple[Tensor, ...]:
    return result[0], *result[1]


def recur(
    step: Any,
    gates: Sequence[int],
    x: Tensor,
    weights: Sequence[Optional[Tensor]],
    states: Sequence[Optional[Tensor]],
) -> tuple[Tensor, Any]:
    """Runs a recurrent layer whose weights are computed."""
    given = [each for each in weights if each is not None]
    directions, _, units = given[1].shape
    parts = [*given[:2], *(half for b in given[2:] for half in b.chunk(2, 1))]
    flat = [
        part[k].unflatten(0, (len(gates), -1))[list(gates)].flatten(0, 1)
        for k in range(directions)
        for part in parts
    ]
    zeros = x.new_zeros(directions, x.shape[1], units)
    first = [zeros if state is None else state for state in states]
    y, *last = step(
        x, first if len(first) > 1 else first[0], flat, len(given) > 2,
        1, 0.0, torch.is_grad_enabled(), directions == 2, False,
    )
    return y, tuple(last)


def top_k(
    x: Tensor, k: Optional[int], axis: int, largest: bool
) -> tuple[Tensor, Tensor]:
    """Unlike torch.topk, it keeps equal values in their order."""
    values, order = x.sort(dim=axis, descending=largest, stable=True)
    k = x.shape[axis] if k is None else k
    return values.narrow(axis, 0, k), order.narrow(axis, 0, k)


def suppress(
    boxes: Tensor,
    scores: Tensor,
    limit: Optional[int],
    overlap: float,
    least: Optional[float],
    centred: bool,
) -> Tensor:
    """Non-maximum suppression, as rows of batch, class and box."""
    a, b = boxes.split(2, -1)
    a, b = (a - b / 2, a + b / 2) if centred else (a, b)
    boxes = torch.cat([torch.minimum(a, b), torch.maximum(a, b)], -1)
    rows = []
    for item, classes in enumerate(scores):
        for kind, score in enumerate(classes):
            kept = torchvision.ops.nms(boxes[item], score, overlap)
            if least is not None:
                kept = kept[score[kept] > least]
            rows += [(item, kind, box) for box in kept[:limit].tolist()]
    return torch.tensor(rows, device=boxes.device).long().reshape(-1, 3)


def run_copies(
    blocks: nn.ModuleList, carried: Sequence[Any], others: Sequence[Any]
) -> Sequence[Any]:
    for block in blocks:
        carried = block(*carried, *others)
    return carried


def run_loop(
    body: nn.Module,
    count: Optional[Tensor],
    condition: Optional[Tensor],
    carried: Sequence[Any],
    others: Sequence[Any],
) -> tuple[Any, ...]:
    """Gives the carried values, then the others stacked."""
    goes_on = torch.tensor(True) if condition is None else condition
    rows: list[Sequence[Tensor]] = []
    while goes_on and (count is None or len(rows) < count):
        results = body(torch.tensor(len(rows)), goes_on, *carried, *others)
        goes_on, *rest = results if isinstance(results, tuple) else [results]
        carried = rest[:len(carried)]
        rows.append(rest[len(carried):])
    return *carried, *(torch.stack(column) for column in zip(*rows))


def run_scan(
    body: nn.Module,
    carried: Sequence[Any],
    scanned: Sequence[Tensor],
    others: Sequence[Any],
) -> tuple[Any, ...]:
    """Gives the carried values, then the others stacked."""
    rows = []
    for slices in zip(*scanned):
        results = body(*carried, *slices, *others)
        results = results if isinstance(results, tuple) else [results]
        carried = results[:len(carried)]
        rows.append(results[len(carried):])
    return *carried, *(torch.stack(column) for column in zip(*rows))
