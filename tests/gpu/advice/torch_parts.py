"""What the trials that use PyTorch share. With no GPU they run on the CPU, and show no gain."""

import torch
from torch import nn
from trials import host_work

ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
squares = {}


def wait():
    if ON_GPU:
        torch.cuda.synchronize()


def gpu_work(size=2048):
    """One launch. An H100 takes about 0.35 ms for 2048, and 2.7 ms for 4096."""
    size = size if ON_GPU else 8
    if size not in squares:
        squares[size] = torch.ones(2, size, size, device=DEVICE).unbind()
    square, product = squares[size]
    torch.mm(square, square, out=product)


def busy_steps(count=50):
    """Steps with as much work for the host as for the GPU. A wait keeps them from overlapping."""
    for step in range(count):
        host_work(0.3)
        gpu_work()
        yield step


def random(*shape, device=DEVICE):
    return torch.rand(shape, generator=torch.Generator().manual_seed(0)).to(device)


def zero():
    return torch.zeros((), device=DEVICE)


class Network(nn.Module):
    """Many kernels, all short."""

    def __init__(self, depth=12, width=64):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))

    def forward(self, values):
        for layer in self.layers:
            values = values + 0.1 * torch.tanh(layer(values) * 0.5 + 0.1) * torch.sigmoid(values)
        return values
