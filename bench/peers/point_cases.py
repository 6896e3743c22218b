"""Searches in clouds, and top-k. pykdtree and fpsample have one thread, and so has strida."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import formulas
import fpsample
import onnx
import strida.torch as ops
import torch
from onnx_peer import in_onnx_runtime
from pykdtree.kdtree import KDTree
from racing import Case, Race, Races, both_passes, call_pipeline, on_one_thread
from threadpoolctl import ThreadpoolController
from torch import Tensor

# Only pykdtree's own OpenMP is asked: Paddle's, beside PyTorch's, deadlocks when it is.
ONE_THREAD = partial(ThreadpoolController().select(prefix="libgomp").limit, limits=1)


def nearest(scan: Tensor | None, times: int) -> Races:
    points, queries = formulas.cloud_and_queries(scan, times)

    def theirs() -> Any:
        with ONE_THREAD():
            return KDTree(points.numpy()).query(queries.numpy(), 16)[1]

    def distances(indices: Any) -> Tensor:
        """pykdtree breaks ties in its own way."""
        return (points[torch.as_tensor(indices).long()] - queries[:, None]).norm(dim=2)

    ours = on_one_thread(lambda: ops.knn(16, points[None], queries[None])[0].t())
    yield "forward", Race("pykdtree", ours, theirs, 1e-6, compared=distances)


def few_nearest(scan: Tensor | None, k: int, spread: str) -> Races:
    """Both sides build their tree, and have all the threads."""
    points = formulas.points_of(scan)[:, :3].contiguous()
    queries = points + torch.tensor([0.2, 0.1, 0.02])
    if spread == "at random":
        points, queries = torch.rand(20000, 3), torch.rand(80000, 3)

    def theirs() -> Tensor:
        indices = torch.empty(len(queries), k, dtype=torch.int32)
        squares = torch.empty(len(queries), k)
        sizes = len(points), len(queries), k, torch.get_num_threads()
        call_pipeline("nearest", indices, squares, points, queries, *sizes, library="nanoflann")
        return squares

    def ours() -> Tensor:
        return ops.knn_distances(k, points[None], queries[None])[0]

    yield "forward", Race("nanoflann", ours, theirs, 1e-6, lambda x: x.sqrt().t()[None])


def kept_index(scan: Tensor | None) -> Races:
    points = formulas.points_of(scan)[None, :, :3].contiguous()
    queries = points[:, torch.randperm(points.shape[1])[:64]] + 0.1
    ours = partial(ops.SearchIndex(points).knn_distances, 1, queries)
    yield "forward", Race("itself, building", ours, partial(ops.knn_distances, 1, points, queries))


def nearest_features(batch: int, count: int) -> Races:
    """DGCNN's search. The peer rounds more, so only the distances to other points are compared."""
    points = torch.randn(batch, count, 64)
    ours = on_one_thread(lambda: ops.knn_distances(20, points)[0].mT)
    theirs = on_one_thread(lambda: torch.cdist(points, points).topk(20, largest=False)[0])
    yield "forward", Race("cdist and topk", ours, theirs, compared=lambda x: x[..., 1:])


def within_radius(scan: Tensor | None) -> Races:
    points, centres = formulas.cloud_and_queries(scan)
    ours = on_one_thread(ops.radius, points, centres, 0.8)

    def theirs() -> Any:
        with ONE_THREAD():
            return KDTree(points.numpy()).query(centres.numpy(), 32, distance_upper_bound=0.8)

    yield "forward", Race("pykdtree, which picks the nearest", ours, theirs, None)


def farthest(scan: Tensor | None, times: int) -> Races:
    points, queries = formulas.cloud_and_queries(scan, times)
    ours = on_one_thread(partial(ops.furthest_point_sample, points[None], len(queries)))
    height = 7 if times == 1 else 9
    theirs = partial(fpsample.bucket_fps_kdline_sampling, points.numpy(), len(queries), height)
    yield "forward", Race("fpsample's buckets, which are not exact", ours, theirs, None)


def balls(scan: Tensor | None, times: int) -> Races:
    points, centres = formulas.cloud_and_queries(scan, times)
    ours = on_one_thread(ops.ball_query, 0, 0.8, 32, points[None], centres[None])

    def theirs() -> Any:
        with ONE_THREAD():
            return KDTree(points.numpy()).query(centres.numpy(), 32, distance_upper_bound=0.8)

    yield "forward", Race("pykdtree, which picks the nearest", ours, theirs, None)


def grouping() -> Races:
    indices = torch.randint(4096, (4, 1024, 32), dtype=torch.int32)
    stretched = indices.long().view(4, 1, -1).expand(4, 64, -1)
    return both_passes(
        "torch.gather",
        lambda x: ops.grouping_operation(x, indices),
        lambda x: x.gather(2, stretched).view(4, 64, 1024, 32),
        [torch.rand(4, 64, 4096)],
    )


def blending() -> Races:
    indices, weights = torch.randint(1024, (4, 4096, 3), dtype=torch.int32), torch.rand(4, 4096, 3)
    stretched = indices.long().view(4, 1, -1).expand(4, 128, -1)
    return both_passes(
        "PyTorch",
        lambda x: ops.three_interpolate(x, indices, weights),
        lambda x: (x.gather(2, stretched).view(4, 128, -1, 3) * weights[:, None]).sum(3),
        [torch.rand(4, 128, 1024)],
    )


def ranking(shape: tuple[int, int], k: int, rising: bool = False) -> Races:
    count = shape[0] * shape[1]
    values = (torch.arange(count) if rising else torch.randperm(count)).view(shape).float()
    ours = partial(torch.ops.strida.topk, values, k, False)
    node = onnx.helper.make_node("TopK", ["x", "k"], ["y", "i"])
    theirs = in_onnx_runtime(node, {"x": values, "k": torch.tensor([k])})

    def first(results: Any) -> Tensor:
        return torch.as_tensor(results[0])

    yield "forward", Race("ONNX Runtime", ours, theirs, 0, compared=first)
    yield "forward", Race("PyTorch", ours, partial(values.topk, k), 0, compared=first)


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    for spread in "in a scan", "at random":
        for k in 1, 3, 4:
            yield Case(f"{k} nearest, {spread}", partial(few_nearest, scan, k, spread))
    yield Case("64 queries of a kept index", partial(kept_index, scan))
    for times, size in (1, "16,384 points"), (10, "163,840 points"):
        yield Case(f"knn 16, {size}", partial(nearest, scan, times))
        yield Case(f"farthest points, a quarter of {size}", partial(farthest, scan, times))
        yield Case(f"ball_query 32, {size}", partial(balls, scan, times))
    yield Case("radius, 16,384 points", partial(within_radius, scan))
    yield Case("knn 20 of 64 features, 8 x 1,024 points", partial(nearest_features, 8, 1024))
    yield Case("knn 20 of 64 features, 8,192 points", partial(nearest_features, 1, 8192))
    yield Case("grouping_operation", grouping)
    yield Case("three_interpolate", blending)
    yield Case("topk 500 of 324,000", partial(ranking, (1, 324000), 500))
    yield Case("topk 500 of 324,000, rising", partial(ranking, (1, 324000), 500, True))
    yield Case("topk 3 of 80, 8,400 times", partial(ranking, (8400, 80), 3))
