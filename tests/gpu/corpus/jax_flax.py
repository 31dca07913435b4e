"""Trains a flax network with optax, and keeps the loss of every step."""

import flax.linen as nn
import jax
import numpy as np
import optax
from flax.training.train_state import TrainState
from stopwatch import Stopwatch

watch = Stopwatch(lambda: jax.block_until_ready(state))


class Network(nn.Module):
    @nn.compact
    def __call__(self, values):
        for _ in range(4):
            values = nn.gelu(nn.Dense(2048)(values))
        return nn.Dense(10)(values)


@jax.jit
def train_step(state, inputs, labels):
    def loss_of(params):
        logits = state.apply_fn(params, inputs)
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    loss, gradients = jax.value_and_grad(loss_of)(state.params)
    return state.apply_gradients(grads=gradients), loss


inputs = np.random.default_rng(0).standard_normal((30, 1024, 256), np.float32)
labels = inputs[..., :10].argmax(-1).astype(np.int32)
model = Network()
params = jax.jit(model.init)(jax.random.key(0), inputs[0])
state = TrainState.create(apply_fn=model.apply, params=params, tx=optax.adam(1e-5))

losses = []
for step in range(300):
    state, loss = train_step(state, inputs[step % 30], labels[step % 30])
    losses.append(float(loss))
    watch.step()
watch.stop()
print(f"loss {np.mean(losses):.5f}")
