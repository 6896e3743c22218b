"""The ways in which programs ask for a GPU. test_dropin_install.py runs this with --cpu."""

import io
from concurrent.futures import ThreadPoolExecutor
from typing import Union

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

x = torch.arange(4.0).requires_grad_()
made = [
    x.cuda(0, non_blocking=True),
    x.to("cuda:1"),
    x.to(x.get_device()),
    x.to(device=torch.device("cuda", 0)),
    x.pin_memory(),
    x.new_tensor([0, 1, 2, 3], device=torch.cuda.current_device()),
    x.long().type(torch.cuda.FloatTensor),
    x.long().type("torch.cuda.FloatTensor"),
    torch.cuda.FloatTensor([0, 1, 2, 3]),
    torch.arange(4.0, device="cuda", pin_memory=True),
    ThreadPoolExecutor().submit(torch.arange, 4.0, device="cuda").result(),
    nn.Linear(1, 4).cuda().to("cuda").to(0).bias * 0 + x,
]
with torch.device("cuda"), torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()):
    made.append(torch.arange(4.0))
torch.cuda.current_stream().wait_stream(torch.cuda.Stream())
torch.set_default_device("cuda")
torch.set_default_tensor_type(torch.cuda.FloatTensor)
made.append(torch.arange(4.0))

# A checkpoint that was written from a GPU.
stored = io.BytesIO()
torch.serialization.register_package(0, lambda storage: "cuda:3", lambda *_: None)
torch.save(x, stored)
assert b"cuda:3" in stored.getvalue()
made += [torch.load(io.BytesIO(stored.getvalue()), map_location=to) for to in (None, "cuda")]
for each in made:
    assert each.is_cpu and each.dtype == torch.float32 and each.tolist() == [0, 1, 2, 3]

assert x.cuda() is x and not torch.cuda.is_available()
assert torch.ones(1, device="meta").is_meta and x.to(torch.int32).dtype == torch.int32
assert torch.cuda.IntTensor(2, 3).shape == (2, 3) and isinstance(x, torch.cuda.FloatTensor)
assert len(Union[torch.BoolTensor, torch.cuda.BoolTensor].__args__) == 2  # noqa: UP007  As mmengine.
assert torch.histc(torch.tensor([0, 2, 2]), 3, 0, 2).tolist() == [1, 0, 2]

start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
start.record()
with torch.random.fork_rng():
    drawn = torch.rand(3)
torch.cuda.synchronize()
end.record()
assert torch.equal(drawn, torch.rand(3)) and start.elapsed_time(end) > 0

if hasattr(torch.overrides, "redispatch_function"):
    checkpoint(lambda x: x * torch.ones(4, device="cuda"), x, use_reentrant=True).sum().backward()
    assert x.grad.tolist() == [1] * 4


@torch.jit.script
def scripted(x):
    return x + torch.ones(4, device=x.device)


assert scripted(x).tolist() == [1, 2, 3, 4]
print("done")
