"""Trials of advice for JAX."""

import jax
import jax.numpy as jnp
import numpy as np
from trials import host_work, main, new_folder, start_clock, trial

MILLION = 1 << 20


def random(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def relax(values):
    return jnp.sin(values) * 0.5 + 0.25


def repeating(step, start, count):
    def run():
        values = start
        for _ in range(count):
            values = step(values)
        return np.asarray(values).mean()

    return run


def allocator(fixed):
    return {} if fixed else {"XLA_PYTHON_CLIENT_ALLOCATOR": "platform"}


@trial(process="settings", environment=allocator)
def jax_default_allocator(fixed):
    return repeating(jax.jit(relax), jax.device_put(random(MILLION)), 50)


def cache(fixed):
    kept = {"JAX_COMPILATION_CACHE_DIR": new_folder()} if fixed else {}
    # By default only compilations of a second or more are kept.
    return {"JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0", **kept}


@trial(process="settings", environment=cache)
def jax_compilation_cache_dir(fixed):
    values = jax.device_put(random(64, 64))

    def run():
        jax.clear_caches()  # those in memory, which a new process would lack
        start_clock()
        return float(jax.jit(lambda x: jax.nn.softmax(relax(x)).max(0).sum())(values))

    return run


@trial
def jax_donate_argnums(fixed):
    """Without it, each step copies the whole table to change one row."""
    step = jax.jit(lambda table: table.at[0].add(1), donate_argnums=0 if fixed else ())
    rows = 16384 if jax.default_backend() == "gpu" else 16

    def run():
        table = jnp.zeros((rows, 4096)).block_until_ready()
        start_clock()
        for _ in range(60):
            table = step(table)
        return float(table[0, 0])

    return run


@trial
def jax_read_later(fixed):
    size = 8192 if jax.default_backend() == "gpu" else 16
    table = jnp.ones((2 * size, size))
    step = jax.jit(lambda table, shift: jnp.sin(table + shift).mean())
    shifts = [jax.device_put(shift) for shift in random(100)]

    def run():
        losses = []
        for shift in shifts:
            host_work(0.2)
            loss = step(table, shift)
            losses.append(loss if fixed else float(loss))
        return jax.device_get(losses)

    return run


@trial
def jax_device_put_once(fixed):
    table = jax.device_put(random(MILLION)) if fixed else random(MILLION)
    step = jax.jit(lambda total, table: total + table.mean())
    return repeating(lambda total: step(total, table), jax.device_put(np.float32(0)), 40)


@trial
def jax_state_on_device(fixed):
    step = jax.jit(relax)
    start = jax.device_put(random(MILLION))
    return repeating(step if fixed else lambda values: np.asarray(step(values)), start, 20)


@trial
def jax_jit(fixed):
    return repeating(jax.jit(relax) if fixed else relax, jax.device_put(random(1024)), 200)


@trial
def jax_scan(fixed):
    start = jax.device_put(random(1024))
    if not fixed:
        return repeating(jax.jit(relax), start, 1000)

    @jax.jit
    def steps(values):
        return jax.lax.scan(lambda carry, _: (relax(carry), None), values, length=100)[0]

    return repeating(steps, start, 10)


@trial
def jax_vmap(fixed):
    def score(item):
        return relax(item).sum()

    items = jax.device_put(random(200, 256))
    one, many, apart = jax.jit(score), jax.jit(jax.vmap(score)), list(items)
    if fixed:
        return lambda: many(items).tolist()
    return lambda: jax.device_get([one(item) for item in apart])


@trial
def jax_fewer_arrays(fixed):
    step = jax.jit(lambda state: jax.tree.map(relax, state))
    start = jax.device_put(random(32, 64) if fixed else list(random(32, 64)))
    return repeating(step, start, 100)


@trial(rounds=1)
def jax_jit_outside_loop(fixed):
    step = jax.jit(relax) if fixed else lambda values: jax.jit(lambda x: relax(x))(values)
    return repeating(step, jax.device_put(random(1024)), 2)


@trial(rounds=1)
def jax_padding(fixed):
    step, lengths = jax.jit(lambda values: (values * values).sum()), iter(range(100, 512))

    def run():
        inputs = [random(next(lengths)) for _ in range(2)]
        if fixed:
            inputs = [np.pad(values, (0, 512 - len(values))) for values in inputs]
        return [float(step(values)) for values in inputs]

    return run


if __name__ == "__main__":
    main()
