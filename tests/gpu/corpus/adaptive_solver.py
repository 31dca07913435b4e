"""Fits a neural ODE to a spiral. torchdiffeq's solver takes as many rounds as each batch needs."""

import torch
from stopwatch import Stopwatch
from torch import nn
from torchdiffeq import odeint

watch = Stopwatch(torch.cuda.synchronize)

torch.manual_seed(0)
field = nn.Sequential(nn.Linear(2, 64), nn.Tanh(), nn.Linear(64, 2)).cuda()
optimizer = torch.optim.RMSprop(field.parameters(), lr=1e-3)
spiral = torch.tensor([[-0.1, 2.0], [-2.0, -0.1]], device="cuda")
spans = 0.5 + 2.5 * torch.rand(100)


def slope(_, points):
    return field(points)


for step in range(30):
    times = torch.tensor([0, spans[step]], device="cuda")
    starts = torch.randn(512, 2, device="cuda")
    ends = odeint(slope, starts, times, rtol=1e-4, atol=1e-5)[-1]
    loss = (ends - starts @ torch.matrix_exp(spiral * times[1])).abs().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    watch.step()
last = loss.item()
watch.stop()
print(f"loss {last:.5f}")
