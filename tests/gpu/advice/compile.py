"""Trials of advice for torch.compile."""

import os

import torch
from torch._inductor.utils import clear_caches
from torch_parts import DEVICE, Network, random
from trials import main, new_folder, start_clock, trial


def training(mode, passes=1):
    model, batches = Network().to(DEVICE), random(16 // passes, passes, 32, 64)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
    network = torch.compile(model, mode=mode) if mode else model
    if passes > 1:
        for weight in model.parameters():
            weight.grad = torch.zeros_like(weight)

    def run():
        for group in batches:
            optimizer.zero_grad(set_to_none=passes == 1)
            for batch in group:
                loss = network(batch).square().mean()
                loss.backward()
            optimizer.step()
        return loss.item()

    return run


@trial(process="modes", tolerance=1e-3)
def torch_compile(fixed):
    return training("default" if fixed else None)


@trial(process="modes", tolerance=1e-3)
def torch_reduce_overhead(fixed):
    return training("reduce-overhead" if fixed else None)


@trial(process="modes", tolerance=1e-3)
def torch_compiled_reduce_overhead(fixed):
    return training("reduce-overhead" if fixed else "default")


@trial(process="modes", tolerance=1e-3)
def torch_reduce_overhead_accumulating(fixed):
    return training("reduce-overhead" if fixed else None, passes=4)


@trial(process="modes")
def torch_graph_breaks(fixed):
    def broken(values):
        values = values.sin() + 1
        torch._dynamo.graph_break()
        values = values.sin() + 1
        torch._dynamo.graph_break()
        return values.sin() + 1

    def whole(values):
        return ((values.sin() + 1).sin() + 1).sin() + 1

    step, start = torch.compile(whole if fixed else broken), random(1024)

    def run():
        values = start
        for _ in range(200):
            values = step(values)
        return values.sum().item()

    return run


def activation(values):
    return values.sin() * 2 + 1


def compiling(call, **options):
    """A program's first steps, with inputs of several lengths."""
    inputs = [random(length) for length in (100, 200, 300, 400)]

    def run():
        torch._dynamo.reset()
        start_clock()
        compiled = torch.compile(activation, **options)
        return [call(compiled, values).sum().item() for values in inputs]

    return run


def plainly(function, values):
    return function(values)


def padded(function, values):
    return function(torch.nn.functional.pad(values, (0, 512 - len(values))))[: len(values)]


@trial(process="recompiles", rounds=1)
def torch_compile_padding(fixed):
    return compiling(padded if fixed else plainly)


@trial(process="cache", rounds=1)
def torch_inductor_cache_dir(fixed):
    kept, first_steps = new_folder(), compiling(padded)

    def run():
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = kept if fixed else new_folder()
        os.environ.pop("TRITON_CACHE_DIR", None)  # Inductor sets it, to a folder within its own
        clear_caches()  # those in memory, which a new process would lack
        return first_steps()

    return run


if __name__ == "__main__":
    main()
