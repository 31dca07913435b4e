"""Trains a DCGAN, with an optimizer for each network, and keeps the figures of every step."""

import torch
from stopwatch import Stopwatch
from torch import nn

watch = Stopwatch(torch.cuda.synchronize)

torch.manual_seed(0)
torch.backends.cudnn.deterministic = True


def up(wide, narrow, stride=2, padding=1):
    return [nn.ConvTranspose2d(wide, narrow, 4, stride, padding), nn.BatchNorm2d(narrow), nn.ReLU()]


def down(narrow, wide):
    return [nn.Conv2d(narrow, wide, 4, 2, 1), nn.BatchNorm2d(wide), nn.LeakyReLU(0.2)]


painter = nn.Sequential(
    *up(100, 256, 1, 0), *up(256, 128), *up(128, 64), nn.ConvTranspose2d(64, 3, 4, 2, 1), nn.Tanh()
).cuda()
critic = nn.Sequential(
    *down(3, 64), *down(64, 128), *down(128, 256), nn.Conv2d(256, 1, 4), nn.Flatten(0)
).cuda()
paint_optimizer = torch.optim.Adam(painter.parameters(), lr=2e-4, betas=(0.5, 0.999))
critic_optimizer = torch.optim.Adam(critic.parameters(), lr=2e-4, betas=(0.5, 0.999))
criterion = nn.BCEWithLogitsLoss()
pictures = torch.rand(8, 256, 3, 32, 32, device="cuda") * 2 - 1
yes, no = torch.ones(256, device="cuda"), torch.zeros(256, device="cuda")

history = []
for step in range(60):
    fakes = painter(torch.randn(256, 100, 1, 1, device="cuda"))

    critic_optimizer.zero_grad()
    on_real = criterion(critic(pictures[step % len(pictures)]), yes)
    on_real.backward()
    history.append(on_real.item())
    on_fakes = criterion(critic(fakes.detach()), no)
    on_fakes.backward()
    history.append(on_fakes.item())
    critic_optimizer.step()

    paint_optimizer.zero_grad()
    loss = criterion(critic(fakes), yes)
    loss.backward()
    history.append(loss.item())
    paint_optimizer.step()
    watch.step()
watch.stop()
print(f"loss {history[-1]:.5f}")
