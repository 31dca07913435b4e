"""Learns to steer by PPO: it plays 16 moves of many games in NumPy, and then trains on them."""

import numpy as np
import torch
from stopwatch import Stopwatch
from torch import nn
from torch.distributions import Categorical

watch = Stopwatch(torch.cuda.synchronize)

GAMES, MOVES = 256, 16
torch.manual_seed(0)
random = np.random.default_rng(0)
network = nn.Sequential(nn.Linear(2, 64), nn.Tanh(), nn.Linear(64, 4)).cuda()
optimizer = torch.optim.Adam(network.parameters(), lr=1e-3)


def judge(states):
    outputs = network(states)
    return Categorical(logits=outputs[:, :3]), outputs[:, 3]


@torch.no_grad()
def play():
    games, moves = random.normal(size=(GAMES, 2)).astype(np.float32), []
    for _ in range(MOVES):
        states = torch.tensor(games, device="cuda")
        policy, _ = judge(states)
        actions = policy.sample()
        games[:, 1] += 0.1 * (actions.cpu().numpy() - 1)
        games[:, 0] += 0.1 * games[:, 1]
        moves.append((states, actions, policy.log_prob(actions), -states[:, 0].abs()))
    states, actions, odds, rewards = (torch.stack(column) for column in zip(*moves))
    returns = rewards.flip(0).cumsum(0).flip(0) / MOVES
    return [column.flatten(0, 1) for column in (states, actions, odds, returns)]


for _ in range(30):
    states, actions, old_odds, returns = play()
    for _ in range(3):
        for batch in torch.randperm(GAMES * MOVES, device="cuda").chunk(4):
            policy, values = judge(states[batch])
            ratio = (policy.log_prob(actions[batch]) - old_odds[batch]).exp()
            advantage = returns[batch] - values.detach()
            gain = torch.min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)
            loss = (values - returns[batch]).square().mean() - gain.mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    watch.step()
last = loss.item()
watch.stop()
print(f"loss {last:.5f}")
