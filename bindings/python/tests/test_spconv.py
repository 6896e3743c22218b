"""strida.torch.spconv gives what spconv and dense convolutions give."""

import copy
from collections import OrderedDict
from functools import partial

import formulas
import pytest
import strida.torch.spconv as ours
import torch
import torch.nn.functional as F
from backbone import SHAPE, backbone, by_site, voxels_of
from comparing import assert_same
from processes import printed_by
from torch import nn
from torch.testing import assert_close


@pytest.fixture
def peer(monkeypatch):
    """spconv's threads race, and its backward pass asks CUDA for a stream."""
    peer = pytest.importorskip("spconv.pytorch")
    monkeypatch.setattr(peer.ops, "get_current_stream", lambda: 0)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield peer
    torch.set_num_threads(threads)


def scene(shape=(7, 8, 9), channels=5, dtype=torch.float32):
    """Sites in any order, in three scans, of which the second is empty."""
    stored = torch.rand(3, *shape) < 0.2
    stored[1] = False
    indices = stored.nonzero().int()[torch.randperm(int(stored.sum()))]
    return torch.randn(len(indices), channels, dtype=dtype), indices, list(shape), 3


def down_and_up(library, down, axes=3, kernel=3):
    up = getattr(library, f"SparseInverseConv{axes}d")(5, 7, kernel, indice_key=1)
    return library.SparseSequential(down, up)


MODELS = {
    "submanifold": lambda s: s.SubMConv3d(5, 19, 3),
    "ignored stride": lambda s: s.SubMConv3d(5, 3, (3, 1, 5), 2, 4, (1, 1, 2)),
    "strided": lambda s: s.SparseConv3d(5, 33, 3, 2, (0, 1, 1)),
    "even and dilated": lambda s: s.SparseConv3d(5, 4, (2, 3, 4), (1, 2, 3), 1, (2, 2, 1)),
    "transposed": lambda s: s.SparseConvTranspose3d(5, 6, 3, 2, 1),
    "inverse": lambda s: down_and_up(s, s.SparseConv3d(5, 5, 3, 2, indice_key=1)),
    "unpooling": lambda s: down_and_up(s, s.SparseMaxPool3d(3, 2, 1, indice_key=1)),
    "one tap": lambda s: s.SubMConv3d(5, 3, 1),
    "one regular tap": lambda s: s.SparseConv3d(5, 3, 1),
    "one strided tap": lambda s: s.SparseConv3d(5, 3, 1, 2),
    "pool": lambda s: s.SparseMaxPool3d(2),
    "counting": lambda s: s.SparseConv3d(5, 2, 2, record_voxel_count=True),
    "flat submanifold": lambda s: s.SubMConv2d(5, 8, (3, 5)),
    "flat transposed": lambda s: s.SparseConvTranspose2d(5, 8, 2, 2),
    "flat inverse": lambda s: down_and_up(s, s.SparseConv2d(5, 5, 3, 2, 1, indice_key=1), 2),
    "flat pool": lambda s: s.SparseMaxPool2d(3, 2, 1),
    "line submanifold": lambda s: s.SubMConv1d(5, 8, 5),
    "line transposed": lambda s: s.SparseConvTranspose1d(5, 8, 2, 2),
    "line inverse": lambda s: down_and_up(s, s.SparseConv1d(5, 5, 3, 2, 1, indice_key=1), 1),
    "line pool": lambda s: s.SparseMaxPool1d(3, 2, 1),
    "tables": lambda s: s.SparseSequential(
        s.ConcatTable().add(s.SubMConv3d(5, 5, 3)).add(s.SparseReLU()),
        s.JoinTable(),
        s.ConcatTable().add(s.SparseBatchNorm(10)).add(s.SparseIdentity()),
        s.AddTable(),
    ),
}


def results(library, model, features, *sites):
    features = features.clone().requires_grad_()
    out = model(library.SparseConvTensor(features, *sites))
    gradients = torch.autograd.grad(out.features.sin().sum(), [features, *model.parameters()])
    return by_site(out), out.spatial_shape, out.dense(), gradients, model.state_dict()


def assert_as_spconv(peer, make, given, **tolerance):
    theirs, mine = make(peer), make(ours)
    mine.load_state_dict(theirs.state_dict())
    assert_close(results(ours, mine, *given), results(peer, theirs, *given), **tolerance)


@pytest.mark.parametrize("name", MODELS)
def test_checkpoints_values_and_gradients_are_spconvs(peer, name):
    given = scene({"flat": (11, 12), "line": (90,)}.get(name[:4], (7, 8, 9)))
    assert_as_spconv(peer, MODELS[name], given, atol=2e-4, rtol=1e-4)


def test_the_backbone_is_spconvs(peer):
    features, indices = voxels_of(formulas.points_of(None)[::9])

    def make(library):
        # Rounding decides on which side of ReLU's kink a few of the million sums fall.
        return backbone(library, nn.Tanh).eval()

    assert_as_spconv(peer, make, (features, indices, SHAPE, 1), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_a_layer_is_dense_convolution(device, dtype):
    features, indices, shape, batch = scene(channels=70)
    weight = torch.randint(-1, 2, (72, 3, 3, 3, 70)).to(dtype)
    layer = ours.SparseConv3d(70, 72, 3, 2, 1, bias=False)

    def sparse(features, weight):
        x = ours.SparseConvTensor(features, indices.to(features.device), shape, batch)
        return torch.func.functional_call(layer, {"weight": weight}, x).dense()

    def dense(features, weight):
        cells = features.new_zeros(batch, *shape, 70).index_put(tuple(indices.t()), features)
        return F.conv3d(cells.movedim(-1, 1), weight.movedim(-1, 1), None, 2, 1)

    assert_same(sparse, dense, [features.round().to(dtype), weight], device, atol=1e-4)


@pytest.mark.parametrize(("inputs", "outputs", "groups"), [(12, 8, 4), (20, 20, 20), (6, 18, 6)])
@pytest.mark.parametrize("window", [(3, 2, 1), (1, 1, 0), (1, 2, 0)])
def test_groups_are_dense_convolutions(device, inputs, outputs, groups, window):
    features, indices, shape, batch = scene(channels=inputs, dtype=torch.float64)
    layer = ours.SparseConv3d(inputs, outputs, *window, groups=groups, bias=False).double()

    def sparse(features, weight):
        x = ours.SparseConvTensor(features, indices.to(features.device), shape, batch)
        return torch.func.functional_call(layer, {"weight": weight}, x).dense()

    def dense(features, weight):
        cells = features.new_zeros(batch, *shape, inputs).index_put(tuple(indices.t()), features)
        return F.conv3d(cells.movedim(-1, 1), weight.movedim(-1, 1), None, *window[1:], 1, groups)

    assert_same(sparse, dense, [features, layer.weight.detach()], device, atol=1e-12)


def with_repeats(features, indices):
    """Some sites come again after all the others, and a few of those twice."""
    again = torch.cat([torch.arange(0, len(indices), 5), torch.arange(0, len(indices), 15)])
    return torch.cat([features, torch.randn_like(features[again])]), torch.cat(
        [indices, indices[again]]
    )


@pytest.mark.parametrize("name", ["submanifold", "strided", "transposed", "inverse", "unpooling"])
def test_the_first_row_stands_for_a_repeated_site(device, name):
    features, indices, *grid = scene(dtype=torch.float64)
    model, rows = MODELS[name](ours).to(device, torch.float64), len(indices)
    more = [x.to(device) for x in with_repeats(features, indices)]
    got = model(ours.SparseConvTensor(*more, *grid))
    expected = model(ours.SparseConvTensor(features.to(device), indices.to(device), *grid))
    assert_close(got.dense(), expected.dense())
    assert_close(got.features[: len(expected.features)], expected.features)
    if name == "submanifold":
        assert_close(
            got.features[rows:], F.linear(more[0][rows:], model.weight[:, 1, 1, 1], model.bias)
        )
    elif name in ("inverse", "unpooling"):
        assert_close(got.features[rows:], model[1].bias.expand(len(more[0]) - rows, -1))
    assert torch.autograd.gradcheck(
        lambda x: model(ours.SparseConvTensor(x, more[1], *grid)).features,
        more[0].requires_grad_(),
        fast_mode=True,
    )


@pytest.mark.parametrize("shape", [(7, 8, 9), (11, 12), (40,)])
def test_the_sum_on_different_sites(peer, shape):
    scenes = [scene(shape) for _ in range(3)]
    got, expected = (
        library.functional.sparse_add(*(library.SparseConvTensor(*each) for each in scenes))
        for library in (ours, peer)
    )
    assert_close([got.indices, got.features], [expected.indices, expected.features])


def test_a_sum_keeps_the_way_back():
    x = ours.SparseConvTensor(*scene())
    lower = ours.SparseConv3d(5, 5, 3, 2, indice_key="down")(x)
    near = ours.SubMConv3d(5, 5, 3, indice_key="near")(lower)
    few = ours.SparseConvTensor(lower.features[::2], lower.indices[::2], lower.spatial_shape, 3)
    total = ours.tables.AddTableMisaligned()([few, near])
    assert list(total.indice_dict) == ["down"]
    assert_close(total.dense(), few.dense() + near.dense())
    assert ours.SparseInverseConv3d(5, 5, 3, "down")(total).indices.equal(x.indices)


@pytest.mark.parametrize(("name", "reduce"), [("Max", torch.amax), ("Avg", torch.mean)])
def test_the_global_pools(device, name, reduce):
    features, indices, *grid = scene()
    pool, scans = getattr(ours, f"SparseGlobal{name}Pool")(), indices[:, 0]

    def sparse(x):
        return pool(ours.SparseConvTensor(x, indices.to(x.device), *grid))

    def dense(x):
        return torch.stack([reduce(x[scans == 0], 0), torch.zeros(5), reduce(x[scans == 2], 0)])

    assert_same(sparse, dense, [features - 9], device, atol=1e-5)
    features[0, 1] = torch.nan
    assert_close(sparse(features), dense(features), equal_nan=True)


def test_a_sparse_norm_does_not_count_an_empty_scan():
    norm, (features, indices, *grid) = ours.SparseBatchNorm(5, momentum=None), scene()
    for rows in 0, len(indices):
        norm(ours.SparseConvTensor(features[:rows], indices[:rows], *grid))
    assert_close(norm.running_mean, features.mean(0))


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("most", [40, 9000])
def test_points_become_spconvs_voxels(peer, axes, most):
    pytest.importorskip("spconv.pytorch.utils")
    grid = [0.5, 0.4, 1.0][:axes], [*[-4, -2, -2][:axes], *[4, 2, 1][:axes]]
    mine, theirs = (library.utils.PointToVoxel(*grid, 5, most, 3) for library in (ours, peer))
    points = 2 * torch.randn(3000, 5)
    got, expected = mine.generate_voxel_with_id(points), theirs.generate_voxel_with_id(points)
    assert_close(got, expected, atol=0, rtol=0)
    for name in "vsize", "coors_range", "grid_size":
        assert getattr(mine, name) == pytest.approx(getattr(theirs, name))
    voxels, _, counts, ids = got
    assert_close(
        *(each.utils.gather_features_by_pc_voxel_id(voxels, ids, 7) for each in (ours, peer))
    )
    means = voxels.sum(1, keepdim=True) / counts[:, None, None]
    is_spare = (torch.arange(3) >= counts[:, None])[..., None]
    assert_close(mine(points, empty_mean=True)[0], torch.where(is_spare, means, voxels))


def test_a_transposed_layer_is_pytorchs_with_dilation_and_output_padding():
    x = ours.SparseConvTensor(*scene(dtype=torch.float64))
    window = {"stride": 3, "padding": 1, "dilation": (1, 2, 3), "output_padding": (2, 0, 1)}
    layer = ours.SparseConvTranspose3d(5, 4, (2, 3, 2), bias=False, **window).double()
    expected = F.conv_transpose3d(x.dense(), layer.weight.movedim(-1, 0), **window)
    assert_close(layer(x).dense(), expected)


def test_the_average_counts_stored_sites_alone():
    x = ours.SparseConvTensor(*scene())
    total = partial(F.avg_pool3d, kernel_size=3, stride=2, padding=1, divisor_override=1)
    counts = total(x.replace_feature(torch.ones_like(x.features)).dense())
    assert_close(ours.SparseAvgPool3d(3, 2, 1)(x).dense(), total(x.dense()) / counts.clamp(min=1))


def test_every_derivative():
    features, *sites = scene((3, 3, 4), 2, torch.float64)
    layer = ours.SparseConv3d(2, 3, 2, 2, 1).double()

    def convolve(features, weight, bias):
        x = ours.SparseConvTensor(features, *sites)
        return torch.func.functional_call(layer, {"weight": weight, "bias": bias}, x).dense()

    inputs = [x.detach().requires_grad_() for x in (features, layer.weight, layer.bias)]
    assert torch.autograd.gradcheck(convolve, inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(convolve, inputs, fast_mode=True)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast(dtype):
    given = scene()
    model = ours.SparseSequential(
        ours.SubMConv3d(5, 8, 3), nn.Tanh(), ours.SubMConv3d(8, 8, 1), ours.SparseConv3d(8, 4, 2)
    )
    _, _, exact, exact_gradients, _ = results(ours, model, *given)
    with torch.autocast("cpu", dtype):
        _, _, rounded, gradients, _ = results(ours, model, *given)
    assert rounded.dtype == dtype
    for got, expected in zip([rounded.float(), *gradients], [exact, *exact_gradients], strict=True):
        allowed = 4 * torch.finfo(dtype).eps * expected.abs().max().item()
        assert_close(got, expected, atol=allowed, rtol=0)


def test_it_trains():
    x = ours.SparseConvTensor(*scene())
    student, teacher = (ours.SubMConv3d(5, 3, 3) for _ in range(2))
    optimiser = torch.optim.LBFGS(student.parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        value = F.mse_loss(student(x).features, teacher(x).features.detach())
        value.backward()
        return value

    assert optimiser.step(loss) > 1000 * loss()


def test_no_sites():
    features = torch.zeros(0, 4, requires_grad=True)
    model = backbone(ours)
    x = ours.SparseConvTensor(features, torch.zeros(0, 4, dtype=torch.int32), SHAPE, 2)
    dense = ours.SparseAvgPool3d(1)(model(x)).dense()
    assert dense.shape == (2, 128, 2, 200, 176) and not dense.any()
    dense.sum().backward()
    assert not any(parameter.grad.any() for parameter in model.parameters())


@pytest.mark.parametrize("momentum", [0.1, None])
def test_an_empty_scan_passes_through_dense_layers(momentum):
    head = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6, momentum=momentum))
    model = ours.SparseSequential(
        ours.SubMConv3d(5, 4, 3), head, nn.LayerNorm(6), nn.PReLU(), ours.SparseConv3d(6, 2, 1)
    )
    features, indices, *grid = scene()
    before = copy.deepcopy(model.state_dict())
    out = model(ours.SparseConvTensor(features[:0], indices[:0], *grid))
    assert out.features.shape == (0, 2)
    out.features.sum().backward()
    assert not any(parameter.grad.any() for parameter in model.parameters())
    assert_close(model.state_dict(), before, atol=0, rtol=0)


def test_two_processes_train_when_one_scan_is_empty(tmp_path):
    agreed = printed_by(f"""
        import copy, datetime, os, torch, torch.distributed as dist
        import strida.torch.spconv as spconv
        from torch import nn

        torch.set_num_threads(1)
        torch.set_default_dtype(torch.float64)
        torch.manual_seed(0)
        alone = spconv.SparseSequential(
            spconv.SubMConv3d(2, 3, 3), nn.BatchNorm1d(3), nn.Linear(3, 4), spconv.ToDense()
        )
        full = spconv.SparseConvTensor.from_dense(torch.rand(1, 3, 3, 3, 2))
        empty = spconv.SparseConvTensor.from_dense(torch.zeros(1, 3, 3, 3, 2))
        os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if os.uname().sysname == "Darwin" else "lo"
        rank = int(os.fork() == 0)
        store, patience = dist.FileStore("{tmp_path}/store", 2), datetime.timedelta(seconds=60)
        dist.init_process_group("gloo", store=store, rank=rank, world_size=2, timeout=patience)
        shared = nn.parallel.DistributedDataParallel(copy.deepcopy(alone))
        for step in range(3):
            shared(full if step % 2 == rank else empty).square().sum().backward()
            (alone(full).square().sum() / 2).backward()
        torch.testing.assert_close(*([p.grad for p in x.parameters()] for x in (shared, alone)))
        assert all(buffer.isfinite().all() for buffer in shared.buffers())
        dist.destroy_process_group()
        if rank:
            os._exit(0)
        print(os.wait()[1] == 0)
    """)
    assert agreed.endswith("True")


@pytest.mark.parametrize("shape", [(3, 4, 5), (4, 5)])
def test_the_tensor(shape):
    cells = (torch.rand(2, *shape, 1) < 0.5) * torch.randn(2, *shape, 3)
    x = ours.SparseConvTensor.from_dense(cells)
    assert x.indices.dtype == torch.int32 and x.spatial_shape == list(shape)
    assert x.dense().is_contiguous() and x.dense(False).is_contiguous()
    assert x.dense(False).equal(cells) and ours.ToDense()(x).equal(cells.movedim(-1, 1))
    assert (x + x + 1).features.equal(2 * x.features + 1)
    assert x.replace_feature(-x.features).indice_dict is x.indice_dict


def test_what_wrappers_of_the_tensor_read():
    indices = torch.tensor([[0, 1, 2]], dtype=torch.int32)
    x = ours.SparseConvTensor(torch.ones(1, 2), indices, [3, 4], 1, enable_timer=False)
    assert (x.spatial_size, x.minus().features.tolist()) == (12, [[-1, -1]])
    twin = x.shadow_copy()
    assert twin is not x and twin.features is x.features and twin.indice_dict is x.indice_dict
    unused = twin.thrust_allocator, twin._timer, twin.force_algo, twin.int8_scale
    assert (twin.benchmark_record, unused) == ({}, (None,) * 4)


def test_the_container():
    first, second = nn.ReLU(), ours.SubMConv3d(5, 2, 3)
    by_position = ours.SparseSequential(first, last=second)
    by_dict = ours.SparseSequential(OrderedDict(a=first))
    by_dict.add(second)
    assert list(by_position.state_dict()) == ["last.weight", "last.bias"]
    assert list(by_dict.state_dict()) == ["1.weight", "1.bias"]
    assert len(by_dict) == 2 and by_dict[-1] is second and by_position[0] is first
    x = ours.SparseConvTensor(*scene())
    assert copy.deepcopy(by_dict)(x).features.equal(
        second(x.replace_feature(x.features.relu())).features
    )
    assert 0.95 < second.weight.abs().max() * (5 * 27) ** 0.5 <= 1


def test_a_key_shares_a_map():
    x = ours.SparseConvTensor(*scene())
    layer = ours.SubMConv3d(5, 5, 3, indice_key="a")
    once = layer(x)
    assert layer(once).indice_dict["a"] is once.indice_dict["a"] and not x.indice_dict


EDITS = {
    "in place": lambda x: x.indices[:, 1].add_(1),
    "through NumPy": lambda x: x.indices.numpy()[:, 1].__iadd__(1),
    "other indices": lambda x: setattr(x, "indices", x.indices.flip(0)),
    "an extent": lambda x: x.spatial_shape.__setitem__(0, 20),
    "another shape": lambda x: setattr(x, "spatial_shape", [20, 20, 20]),
}


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("edit", EDITS)
def test_edited_sites_lose_their_key(device, edit, mode):
    if edit == "through NumPy" and device != "cpu":
        pytest.skip("NumPy has only the host's memory")
    near = ours.SubMConv3d(5, 5, 3, indice_key="a").to(device)
    down = ours.SparseConv3d(5, 5, 3, 2, indice_key="b").to(device)
    up = ours.SparseInverseConv3d(5, 5, 3, "b").to(device)
    for before, after in ([near], near), ([down], up), ([down, up], down):
        with mode():
            features, indices, *grid = scene()
            x = ours.SparseConvTensor(features.to(device), indices.to(device), *grid)
            x = ours.SparseSequential(*before)(x)
            after(x)
            EDITS[edit](x)
            with pytest.raises(ValueError, match="indice_key '.': expected the same sites"):
                after(x)


def test_an_inverse_goes_back_to_the_sites_as_they_were():
    x = ours.SparseConvTensor(*scene())
    given, up = x.indices.clone(), ours.SparseInverseConv3d(5, 5, 3, "a")
    lower = ours.SparseConv3d(5, 5, 3, 2, indice_key="a")(x)
    for edited in x, up(lower):
        edited.indices.zero_()
        edited.spatial_shape[0] = 1
    assert up(lower).indices.equal(given) and up(lower).spatial_shape == [7, 8, 9]


@pytest.mark.parametrize("stride", [1, 2])
def test_an_inverse_of_one_tap_goes_back(stride):
    x = ours.SparseConvTensor(*scene())
    lower = ours.SparseConv3d(5, 4, 1, stride, indice_key="a")(x)
    up = ours.SparseInverseConv3d(4, 3, 1, "a")
    out = up(lower)
    assert out.indices.equal(x.indices) and out.spatial_shape == x.spatial_shape
    cells = torch.zeros(3, 7, 8, 9, 3)
    cells[:, ::stride, ::stride, ::stride] = lower.dense(False) @ up.weight.view(4, 3)
    assert_close(out.features, cells[tuple(x.indices.t())] + up.bias)
    with pytest.raises(ValueError, match="the same sites"):
        up(ours.SparseMaxPool3d(2)(lower))


@pytest.mark.parametrize("value", ["False", "", 2, 0.5])
def test_a_flag_is_a_bool_0_or_1(value):
    convolution = partial(ours.conv.SparseConvolution, 3, 2, 2)
    flags = "bias subm transposed inverse fp32_accum record_voxel_count large_kernel_fast_algo"
    for name, call in [
        *((name, convolution) for name in flags.split()),
        ("fp32_accum", partial(ours.SubMConv3d, 2, 2, 3)),
        ("fp32_accum", partial(ours.SparseInverseConv3d, 2, 2, 3, "a")),
        ("record_voxel_count", partial(ours.SparseMaxPool3d, 2)),
        ("benchmark", partial(ours.SparseConvTensor, *scene())),
        ("channels_first", ours.SparseConvTensor(*scene()).dense),
    ]:
        call(**{name: 0}), call(**{name: 1})
        with pytest.raises(ValueError, match=f"{name}: expected a bool"):
            call(**{name: value})


def test_mistakes_are_named():
    features, indices, shape, batch = scene()
    x = ours.SubMConv3d(5, 5, 3, indice_key="a")(
        ours.SparseConvTensor(features, indices, shape, batch)
    )
    lower = ours.SparseConv3d(5, 5, 3, 2, indice_key="b")(x)
    layer, misshapen = ours.SubMConv3d(5, 5, 3), ours.SubMConv3d(5, 5, 3)
    misshapen.weight = nn.Parameter(misshapen.weight.permute(1, 2, 3, 4, 0))
    flipped = ours.SparseConvTensor(
        features, indices.flip(0), shape, batch, indice_dict=x.indice_dict
    )
    for message, call in {
        "JoinTable: expected the same sites": lambda: ours.JoinTable()([x, flipped]),
        "a list of sparse tensors": lambda: ours.AddTable()(x),
        "one batch size, spatial shape": lambda: ours.functional.sparse_add(x, lower),
        r"inside \(2, 7, 8, 9\)": lambda: layer(ours.SparseConvTensor(features, indices, shape, 2)),
        r"'a'.*dilation=\[2, 2, 2\]": lambda: ours.SubMConv3d(5, 5, 3, dilation=2, indice_key="a")(
            x
        ),
        "'a'.*other sites on .3, 3, 4": lambda: ours.SubMConv3d(5, 5, 3, indice_key="a")(lower),
        "'a'.*other sites on .7, 8, 9": lambda: ours.SubMConv3d(5, 5, 3, indice_key="a")(flipped),
        "no layer's": lambda: ours.SparseInverseConv3d(5, 5, 3, "c")(lower),
        "'d'.*no layer's": lambda: ours.SparseInverseConv3d(5, 5, 1, "d")(lower),
        r"\[3, 3, 3\].*\[1, 1, 1\]": lambda: ours.SparseInverseConv3d(5, 5, 1, "b")(lower),
        "indices: expected int32": lambda: ours.SparseConvTensor(features, indices / 1, shape, 3),
        "spatial_shape.*7.5": lambda: ours.SparseConvTensor(features, indices, [7.5, 8, 9], 3),
        "batch_size.*'3'": lambda: ours.SparseConvTensor(features, indices, shape, "3"),
        "stride.*2.5": lambda: ours.SparseConv3d(5, 5, 3, torch.tensor(2.5)),
        "a submanifold layer's": lambda: ours.SparseInverseConv3d(5, 5, 3, "a")(x),
        r"kernel_size: expected \[3, 3, 3\]": lambda: ours.SparseInverseConv3d(5, 5, 2, "b")(lower),
        r"weight: expected shape \(Cout, 3, 3, 3, ": lambda: misshapen(x),
        "4 channels": lambda: ours.SubMConv3d(4, 5, 3)(x),
        "odd sizes": lambda: ours.SubMConv3d(5, 5, 2)(x),
        "groups: expected a divisor": lambda: ours.SubMConv3d(4, 3, 3, groups=2),
        "2 extents": lambda: ours.SubMConv2d(5, 5, 3)(x),
        "the same sites": lambda: x + flipped,
        "replace_feature": lambda: setattr(x, "features", features),
        "a row for each site": lambda: layer(x.replace_feature(features[1:])),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
