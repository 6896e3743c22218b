"""Turns the Python arguments into the extension's, and gives the results' shapes.

The extension checks everything else. All errors are ValueErrors.
"""

from collections.abc import Sequence

Shape = Sequence[int]
Sizes = int | Sequence[int]


def choice(operator: str, argument: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        listed = ", ".join(choices)
        raise ValueError(f"strida::{operator}: {argument}: expected one of {listed}, got {value!r}")
    return choices.index(value)


def check_rank(operator: str, argument: str, shape: Shape, *ranks: int) -> None:
    if len(shape) not in ranks:
        expected = " or ".join(str(rank) for rank in ranks)
        raise ValueError(
            f"strida::{operator}: {argument}: expected {expected} axes, got {tuple(shape)}"
        )


def sizes(operator: str, argument: str, value: Sizes, count: int, least: int = 1) -> list[int]:
    """One number for every axis, or one for each."""
    values = list(value) if isinstance(value, Sequence) else [value] * count
    if len(values) != count or any(size < least for size in values):
        expected = f"1 or {count} numbers of at least {least}"
        raise ValueError(f"strida::{operator}: {argument}: expected {expected}, got {value}")
    return values


def sampling(mode: str, padding_mode: str) -> tuple[int, int]:
    return (
        choice("grid_sample", "mode", mode, ("bilinear", "nearest", "bicubic")),
        choice("grid_sample", "padding_mode", padding_mode, ("zeros", "border", "reflection")),
    )


def sampled_shape(input: Shape, grid: Shape) -> Shape:
    check_rank("grid_sample", "input", input, 4, 5)
    check_rank("grid_sample", "grid", grid, len(input))
    return input[0], input[1], *grid[1:-1]


def sampler(input: Shape) -> str:
    return f"grid_sample_{len(input) - 2}d"


def resize_mode(name: str) -> int:
    return choice("interpolate", "mode", name, ("nearest", "nearest-exact", "bilinear", "bicubic"))


def resized_shape(input: Shape, output_size: Sizes) -> Shape:
    check_rank("upsample_bicubic2d", "input", input, 4)
    return input[0], input[1], *sizes("upsample_bicubic2d", "output_size", output_size, 2)


def convention(name: str) -> int:
    return choice("ps_roi_pool", "convention", name, ("rfcn", "caffe", "torchvision"))


def pooled_shape(input: Shape, rois: Shape, output_size: Sizes) -> Shape:
    """`rois` is (B, 5, R); a (K, 5) array is passed as (K, 5, 1)."""
    check_rank("ps_roi_pool", "input", input, 4)
    rows, cols = sizes("ps_roi_pool", "output_size", output_size, 2)
    return rois[0] * rois[2], input[1] // (rows * cols), rows, cols


def numbers(operator: str, argument: str, values: Sequence[float], count: int) -> list[float]:
    if len(values) != count:
        got = len(values)
        raise ValueError(f"strida::{operator}: {argument}: expected {count} numbers, got {got}")
    return [float(value) for value in values]


def box_weights(operator: str, weight: Sequence[float]) -> list[float]:
    return numbers(operator, "weight", weight, 5)


def window(
    kernel_size: Sizes, stride: Sizes | None, padding: Sizes, dilation: Sizes
) -> tuple[list[int], list[int], list[int], list[int]]:
    name = "sparse_max_pool3d"
    return (
        sizes(name, "kernel_size", kernel_size, 3),
        sizes(name, "stride", kernel_size if stride is None else stride, 3),
        sizes(name, "padding", padding, 3, least=0),
        sizes(name, "dilation", dilation, 3),
    )


def pooled_grid(shape: Shape, *window: Sequence[int]) -> tuple[int, ...]:
    """The (N, D, H, W) that pooling a grid of `shape` gives."""
    lengths = zip(shape[1:], *window, strict=True)
    return shape[0], *((n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, p, d in lengths)
