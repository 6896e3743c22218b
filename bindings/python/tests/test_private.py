"""What strida assumes of PyTorch's private names. A test's id lists the names that it holds.

One that PyTorch drops fails here too, or as strida.torch is imported, in an error that names it.
"""

import ast
import re
from pathlib import Path

import pytest
import torch
from strida.torch import _private
from torch import nn
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from watching import Operators

PRIVATE = Path(_private.__file__)
HELD = set()


def holds(names):
    HELD.update(names.split())
    return pytest.mark.parametrize((), [pytest.param(id=names)])


def is_private(name):
    return re.fullmatch(r"_[A-Za-z]\w*", name) is not None


def private_names(tree):
    """Each line and name that reaches into some object, or into one of PyTorch's modules."""
    overridable = {*dir(nn.Module()), *dir(torch.Tensor), *dir(torch.autograd.Function)}
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name):
                names = [name]
            case ast.Call(ast.Name("getattr" | "hasattr" | "setattr"), [_, ast.Constant(name), *_]):
                names = [name]
            case ast.ClassDef(body=body):
                names = overridable & {x.name for x in body if isinstance(x, ast.FunctionDef)}
            case ast.Import() | ast.ImportFrom(level=0):
                paths = [f"{getattr(node, 'module', '')}.{x.name}".strip(".") for x in node.names]
                names = [x for path in paths if path.startswith("torch.") for x in path.split(".")]
            case _:
                names = []
        yield from ((node.lineno, name) for name in names if is_private(name))


def own_names(tree):
    """Those that it defines, and that do not override one of PyTorch's."""
    names = {"_asdict", "_fields", "_replace"}  # of a named tuple
    for node in ast.walk(tree):
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Name(name, ast.Store())
                | ast.Attribute(ast.Name("self"), name, ast.Store())
            ):
                names.add(name)
    return names - {*dir(nn.Module()), *dir(torch.Tensor), *dir(torch)}


def test_no_other_module_names_one():
    trees = {path: ast.parse(path.read_text()) for path in PRIVATE.parents[1].rglob("*.py")}
    del trees[PRIVATE]
    own = {name for tree in trees.values() for name in own_names(tree)}
    assert [
        f"{path.name}:{line}: {name}"
        for path, tree in trees.items()
        for line, name in private_names(tree)
        if name not in own
    ] == []


def test_each_has_a_test():
    modules = {"_C", "_dynamo", "_functorch", "_symbolic_trace"}
    assert {name for _, name in private_names(ast.parse(PRIVATE.read_text()))} - modules == HELD


def answers_of(question, run):
    """What it answers inside the function that `run` is given. Outside, it must answer no."""
    answers = []

    def asking(x):
        answers.append(bool(question()))
        return x + 1

    run(asking)
    assert not question()
    return answers


def within(context):
    def run(function):
        with context():
            function(torch.ones(1))

    return run


def mapped(function):
    torch.vmap(function)(torch.ones(1))


@holds("_are_functorch_transforms_active")
def test_transforms():
    for question in _private.are_transforms_active, _private.is_transformed, _private.is_watched:
        assert answers_of(question, mapped) == [True]


@holds("_current_level")
def test_forward_mode():
    for question in _private.is_transformed, _private.is_watched:
        assert answers_of(question, within(forward_ad.dual_level)) == [True]


@holds("_len_torch_dispatch_stack")
def test_modes():
    for question in _private.count_dispatch_modes, _private.is_watched:
        assert answers_of(question, within(Operators)) == [True]
    assert answers_of(_private.is_watched, within(lambda: torch.device("cpu"))) == [True]


@holds("_is_tracing")
@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_jit_trace():
    def trace(function):
        torch.jit.trace(function, torch.ones(1), check_trace=False)

    assert answers_of(_private.is_watched, trace) == [True]


@holds("_is_profiler_enabled")
def test_the_profiler():
    assert answers_of(_private.is_watched, within(torch.autograd.profiler.profile)) == [True]


@holds("_is_any_autocast_enabled")
def test_autocast():
    autocast = within(lambda: torch.autocast("cpu"))
    assert answers_of(_private.is_any_autocast_enabled, autocast) == [True]


@holds("_get_dispatch_mode _TorchDispatchModeKey")
def test_tracing_modes():
    assert answers_of(_private.has_tracing_mode, lambda f: make_fx(f)(torch.ones(1))) == [True]
    assert answers_of(_private.has_tracing_mode, within(FakeTensorMode)) == [True]
    assert answers_of(_private.has_tracing_mode, within(Operators)) == [False]


@holds("_get_is_fx_tracing _is_fx_tracing_flag")
def test_fx():
    is_traced = _private.unless_fx_traces(lambda: False, lambda: True)
    assert answers_of(is_traced, torch.fx.symbolic_trace) == [True]


@holds("_check _assert_async")
def test_checks():
    for check, kind in (_private.check, bool), (_private.assert_async, torch.tensor):
        message = (lambda: "the reason") if kind is bool else "the reason"
        check(kind(True), message)
        with pytest.raises(RuntimeError, match="the reason"):
            check(kind(False), message)


@holds("_FrameAction _FrameExecStrategy")
def test_hiding_from_dynamo():
    def inner(x):
        return x + torch.compiler.is_dynamo_compiling()

    @_private.hidden_from_dynamo
    def hidden(x):
        return inner(x)

    assert torch.compile(hidden, backend="eager")(torch.zeros(1)).item() == 0
    assert torch.compile(inner, backend="eager")(torch.zeros(1)).item() == 1


@holds("_is_fwd_grad_enabled _set_fwd_grad_enabled")
def test_switching_forward_mode():
    with forward_ad.dual_level():
        x = forward_ad.make_dual(torch.ones(1), torch.ones(1))
        for is_on in False, True:
            with _private.set_forward_grad_enabled(is_on):
                assert _private.is_forward_grad_enabled() == is_on
                y = 2 * x
            assert (forward_ad.unpack_dual(y).tangent is not None) == is_on


@holds("_AutoDispatchBelowAutograd _after_autograd_keyset")
def test_calling_below_autograd():
    library = torch.library.Library("strida_test", "FRAGMENT")
    library.define("twice(Tensor x) -> Tensor")
    twice = torch.ops.strida_test.twice.default

    def on_autograd(keys, x):
        return _private.call_below_autograd(twice, keys, (x,))

    library.impl("twice", lambda x: 2 * x, "CPU")
    library.impl("twice", on_autograd, "Autograd", with_keyset=True)
    out = twice(torch.ones(1, requires_grad=True))
    assert out.item() == 2 and not out.requires_grad


@holds("_backward_cls")
def test_the_engine_takes_its_own_way_backward():
    methods = {"forward": lambda ctx, x: x + 1, "backward": lambda ctx, d_out: 2 * d_out}
    x = torch.ones(1, requires_grad=True)
    for for_engine, expected in (None, 2), (lambda ctx, d_out: 3 * d_out, 3):
        apply = _private.single_level_function("test", for_engine, **methods)
        assert torch.autograd.grad(apply(x), x)[0].item() == expected


@holds("_SingleLevelFunction")
def test_a_single_level_function_under_a_transform():
    apply = _private.single_level_function(
        "test", forward=lambda ctx, x: x + 1, backward=lambda ctx, d_out: 2 * d_out
    )
    with _private.allow_single_level_functions():
        assert torch.func.grad(apply)(torch.tensor(1.0)).item() == 2


@holds("_compiled_autograd_key")
def test_a_single_level_function_has_a_key_for_compiled_autograd():
    apply = _private.single_level_function("test", forward=lambda ctx, x: x + 1)
    assert len(apply(torch.ones(1, requires_grad=True)).grad_fn._compiled_autograd_key()) == 1


@holds("_will_engine_execute_node")
def test_what_the_engine_needs():
    needs = []

    def backward(ctx, d_out):
        needs.append([_private.engine_needs(ctx, index) for index in range(2)])
        return d_out, d_out

    add = _private.single_level_function("test", forward=lambda _, a, b: a + b, backward=backward)
    leaf, other = (torch.ones(1, requires_grad=True) for _ in range(2))
    for wanted in [leaf], [other], [leaf, other]:
        torch.autograd.grad(add(leaf, 2 * other), wanted)
    assert needs == [[True, False], [False, True], [True, True]]


@holds("_version")
def test_versions():
    x = torch.ones(2)
    before = _private.version_of(x)
    assert (x + 1).all() and _private.version_of(x) == before
    x[1:].add_(1)
    assert _private.version_of(x) > before


@holds("_cuda_getCurrentRawStream")
def test_the_current_stream(device):
    if device == "cpu":  # A build without CUDA has only its declaration.
        stubs = (Path(torch.__file__).parent / "_C/__init__.pyi").read_text()
        assert "def _cuda_getCurrentRawStream(device: _int) -> _int" in stubs
        return
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        assert _private.current_stream(stream.device.index) == stream.cuda_stream


@holds("_nn _parse_to")
def test_a_mode_sees_where_a_module_goes():
    class Elsewhere(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            return func("meta") if func is _private.parse_to else func(*args, **kwargs or {})

    with Elsewhere():
        assert nn.Linear(1, 1).to(7).weight.is_meta


@holds("_modules")
def test_children():
    child = nn.ReLU()
    assert _private.children_of(nn.Sequential(child, child)) == {"0": child, "1": child}


@holds("_forward_hooks _forward_pre_hooks _global_forward_hooks _global_forward_pre_hooks")
def test_hooks():
    module, everyone = nn.ReLU(), nn.modules.module
    for register in (
        module.register_forward_hook,
        module.register_forward_pre_hook,
        everyone.register_module_forward_hook,
        everyone.register_module_forward_pre_hook,
    ):
        with register(lambda *_: None):
            assert _private.has_hooks(module)
        assert not _private.has_hooks(module)


@holds("_load_from_state_dict")
def test_completing_a_state():
    class Counter(_private.CompletesState):
        def complete_state(self, state_dict, prefix):
            state_dict[prefix + "count"] = torch.tensor(7)

    model = nn.Sequential(Counter())
    model[0].register_buffer("count", torch.tensor(0))
    model.load_state_dict({})
    assert model[0].count == 7
