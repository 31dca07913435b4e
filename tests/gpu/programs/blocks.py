"""Twenty rounds of training, each in gpugap.trace() if a folder is given: blocks.py KIND [FOLDER]

The graphs are built before the first block. Under "cold", the framework is imported inside it.
"""

import contextlib
import sys

import gpugap

ROUNDS, STEPS = 20, 30


def torch_rounds():
    import torch

    torch.manual_seed(0)
    model = torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(3))).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch, state = torch.randn(64, 256, device="cuda"), torch.ones(256, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        state.copy_(state.sin() + 0.5)

    def train():
        for _ in range(STEPS):
            graph.replay()
            optimizer.zero_grad()
            loss = (model(batch) - state).square().mean()
            loss.backward()
            optimizer.step()
            value = loss.item()  # read back: torch
        return value

    return train


def jax_rounds():
    import jax
    import jax.numpy as jnp

    @jax.jit
    def update(weights):
        for _ in range(8):
            weights = jnp.tanh(weights @ weights.T / 16 + jnp.sin(weights))
        return weights, weights.mean()

    state = [jax.random.normal(jax.random.key(0), (128, 128))]

    def train():
        for _ in range(STEPS):
            state[0], mean = update(state[0])
            value = float(mean)  # read back: jax
        return value

    return train


def block(name):
    has_folder = len(sys.argv) > 2
    return gpugap.trace(f"{sys.argv[2]}/{name}.gpugap") if has_folder else contextlib.nullcontext()


kind = sys.argv[1]
with block("start") if kind.endswith("cold") else contextlib.nullcontext():
    train = jax_rounds() if kind.startswith("jax") else torch_rounds()
    train()
for number in range(ROUNDS):
    with block(number):
        traced = train()
    print(traced.hex(), train().hex())
