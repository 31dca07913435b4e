"""Repeats the same ten training steps until its input ends: long_job.py torch|torch-graph|jax

Each round must give the first one's loss. long_job.cu tells what it takes as input.
"""

import select
import statistics
import sys
import time

STEPS = 10


def torch_round(with_graph):
    import torch

    torch.manual_seed(0)
    layers = [m for _ in range(4) for m in (torch.nn.Linear(256, 256), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers).cuda()
    first = {name: value.clone() for name, value in model.state_dict().items()}
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(256, 256, device="cuda")

    def train():
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        return loss.detach()

    if with_graph:
        side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):
                train()
        torch.cuda.synchronize()
        with torch.cuda.graph(graph):
            captured_loss = train()

    def one_round():
        model.load_state_dict(first)
        for _ in range(STEPS):
            with torch.cuda.nvtx.range("step"):
                if with_graph:
                    graph.replay()
                loss = (captured_loss if with_graph else train()).item()  # the read-back
        return loss

    return one_round


def jax_round():
    import flax.linen as nn
    import jax
    import numpy as np
    import optax
    from flax.training.train_state import TrainState

    layers = [layer for _ in range(4) for layer in (nn.Dense(2048), nn.relu)]
    model, random = nn.Sequential([*layers, nn.Dense(10)]), np.random.default_rng(0)
    inputs = random.random((512, 784), dtype=np.float32)
    labels = random.integers(0, 10, 512, dtype=np.int32)
    parameters = jax.jit(model.init)(jax.random.key(0), inputs)
    first = TrainState.create(apply_fn=model.apply, params=parameters, tx=optax.adam(1e-3))

    @jax.jit
    def train(state, x, y):
        def loss_of(params):
            logits = state.apply_fn(params, x)
            return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean()

        loss, gradients = jax.value_and_grad(loss_of)(state.params)
        return state.apply_gradients(grads=gradients), loss

    def one_round():
        state = first
        for _ in range(STEPS):
            state, on_device = train(state, inputs, labels)
            loss = float(on_device)
        return loss

    return one_round


one_round = jax_round() if sys.argv[1] == "jax" else torch_round(sys.argv[1] == "torch-graph")
expected, wrong, rests = one_round(), 0, False


def timed_round():
    global wrong
    start = time.perf_counter()
    wrong += not abs(one_round() - expected) <= 1e-3 * abs(expected)
    return time.perf_counter() - start


print("ready", flush=True)
with open(0, "rb", buffering=0) as orders:
    while True:
        if not rests and not select.select([orders], [], [], 0)[0]:
            timed_round()
            continue
        order = orders.readline().strip()
        if not order:
            break
        rests = order != b"go"
        if order == b"time":
            times = []
            while sum(times) < 0.1:
                times.append(timed_round())
            print(1e6 * statistics.median(times) / STEPS, flush=True)
print(f"wrong {wrong}")
