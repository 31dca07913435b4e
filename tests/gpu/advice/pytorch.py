"""Trials of advice for plain PyTorch."""

from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn
from torch_parts import DEVICE, ON_GPU, Network, busy_steps, gpu_work, random, wait, zero
from trials import main, new_folder, stop_clock, trial

MILLION = 1 << 20


@trial
def torch_pinned_staging(fixed):
    batch = random(MILLION, device="cpu")
    staging, sent = torch.empty(MILLION, pin_memory=True), torch.cuda.Event()
    kept = []  # so PyTorch cannot reuse their pinned memory

    def run():
        total = zero()
        for _ in range(16):
            if fixed:
                sent.synchronize()
                values = staging.copy_(batch).to(DEVICE, non_blocking=True)
                sent.record()
            else:
                kept.append(batch.pin_memory())
                values = kept[-1].to(DEVICE, non_blocking=True)
            total += values.mean()
        return total.item()

    return run


@trial
def torch_empty_cache(fixed):
    def run():
        total = zero()
        for _ in range(20):
            total += torch.ones(16 * MILLION, device=DEVICE).mean()
            if not fixed:
                torch.cuda.empty_cache()
        return total.item()

    return run


def allocator(fixed):
    return {"PYTORCH_CUDA_ALLOC_CONF": "backend:native" if fixed else "backend:cudaMallocAsync"}


@trial(process="allocators", environment=allocator, rounds=15)  # it gains little more than noise
def torch_native_allocator(fixed):
    def run():
        values = torch.zeros(256, device=DEVICE)
        for _ in range(4000):
            values = values + 1
        return values.mean().item()

    return run


def segments(fixed):
    return {"PYTORCH_CUDA_ALLOC_CONF": f"expandable_segments:{fixed}"}


@trial(process="allocators", environment=segments)
def torch_expandable_segments(fixed):
    def run():
        total = zero()
        for step in range(100 if ON_GPU else 2):
            total += torch.empty((16 + 2 * step) * MILLION // 4, device=DEVICE)[:9].fill_(1).sum()
        result = total.item()
        stop_clock()
        torch.cuda.empty_cache()
        return result

    return run


@trial
def torch_item(fixed):
    values = random(256)

    def run():
        total = 0
        for _ in busy_steps():
            total += values.mean() if fixed else values.mean().item()
        return float(total)

    return run


def summing(term):
    return lambda: sum(term(step) for step in busy_steps()).item()


@trial
def torch_index_on_gpu(fixed):
    values, rows = random(256), [3, 5, 8, 13]
    if fixed:
        rows = torch.tensor(rows, device=DEVICE)
    return summing(lambda _: values[rows].sum())


@trial
def torch_index_once(fixed):
    values, lists = random(256), [[step % 256, step % 7] for step in range(400)]

    def run():
        if fixed:
            return values[[row for rows in lists for row in rows]].sum().item()
        return torch.cat([values[rows] for rows in lists]).sum().item()

    return run


@trial
def torch_where_mask(fixed):
    values = random(4096)
    if fixed:
        return summing(lambda _: torch.where(values > 0.5, values, 0).sum())
    return summing(lambda _: values[values > 0.5].sum())


@trial
def torch_mask_to_indices(fixed):
    values = random(4096)
    chosen = (values > 0.5).nonzero().flatten() if fixed else values > 0.5
    return summing(lambda _: values[chosen].sum())


@trial
def torch_make_on_gpu(fixed):
    if fixed:
        return summing(lambda step: torch.arange(step + 1, device=DEVICE).sum())
    return summing(lambda step: torch.arange(step + 1).to(DEVICE).sum())


@trial
def torch_non_blocking_upload(fixed):
    batches = random(50, 1024, device="cpu").pin_memory()
    return summing(lambda step: batches[step].to(DEVICE, non_blocking=fixed).sum())


@trial
def torch_download_at_once(fixed):
    values = random(256)

    def run():
        if fixed:
            return torch.stack([values * step for step in busy_steps()]).cpu().sum().item()
        return torch.stack([(values * step).cpu() for step in busy_steps()]).sum().item()

    return run


@trial
def torch_non_blocking_download(fixed):
    values = random(256)

    def run():
        copies = [(values * step).to("cpu", non_blocking=fixed) for step in busy_steps()]
        if fixed:
            copied = torch.cuda.Event()
            copied.record()
            copied.synchronize()
        return torch.stack(copies).sum().item()

    return run


@trial
def torch_timing_events(fixed):
    def run():
        total, events = zero(), []
        for _ in busy_steps():
            total += 1
            if fixed:
                events.append(torch.cuda.Event(enable_timing=True))
                events[-1].record()
            else:
                torch.cuda.synchronize()
        result = total.item()
        assert all(a.elapsed_time(b) > 0 for a, b in zip(events, events[1:]))
        return result

    return run


@trial
def torch_pinned_download(fixed):
    values = random(4 * MILLION)
    copy = torch.empty(4 * MILLION, pin_memory=True)

    def download(step):
        if not fixed:
            return (values + step).cpu()
        copy.copy_(values + step, non_blocking=True)
        torch.cuda.synchronize()
        return copy

    return lambda: [download(step)[-1].item() for step in range(10)]


@trial
def torch_pin_once(fixed):
    batch = random(4 * MILLION, device="cpu")
    if fixed:
        batch = batch.pin_memory()
    return lambda: sum(batch.to(DEVICE, non_blocking=fixed).mean() for _ in range(15)).item()


@trial
def torch_stack_uploads(fixed):
    rows = random(1000, 16, device="cpu").unbind()
    if fixed:
        return lambda: torch.stack(rows).to(DEVICE).sum().item()
    return lambda: torch.stack([row.to(DEVICE) for row in rows]).sum().item()


@trial
def torch_tolist(fixed):
    values = random(1000)
    return values.tolist if fixed else lambda: [value.item() for value in values]


@trial
def torch_keep_on_gpu(fixed):
    def run():
        state = torch.zeros(MILLION, device=DEVICE if fixed else "cpu")
        for _ in range(20):
            state = state + 1 if fixed else (state.to(DEVICE) + 1).cpu()
        return state[-1].item()

    return run


@trial
def torch_copy_stream(fixed):
    batches = [torch.full((4 * MILLION,), float(n), pin_memory=True) for n in range(2)]
    copier = torch.cuda.Stream()

    def upload(step):
        with torch.cuda.stream(copier if fixed else None):
            return batches[step % 2].to(DEVICE, non_blocking=True)

    def run():
        total, ahead = zero(), upload(0)
        for step in range(30):
            batch = ahead
            if fixed:
                torch.cuda.current_stream().wait_stream(copier)
                batch.record_stream(torch.cuda.current_stream())
            ahead = upload(step + 1)
            gpu_work()
            total += batch.mean()
        wait()
        return total.item()

    return run


@trial
def torch_bmm(fixed):
    left, right = random(100, 32, 32).unbind(), (random(100, 32, 32) + 1).unbind()

    def products():
        if fixed:
            return torch.bmm(torch.stack(left), torch.stack(right))
        return torch.stack([a @ b for a, b in zip(left, right)])

    return lambda: sum(products().mean() for _ in range(15)).item()


@trial(tolerance=1e-3)
def torch_fused_optimizer(fixed):
    weights = [nn.Parameter(row.clone()) for row in random(100, 256)]
    for weight in weights:
        weight.grad = weight.detach() + 1
    optimizer = torch.optim.AdamW(weights, lr=1e-3, **({"fused": True} if fixed else {}))

    def run():
        for _ in range(25):
            optimizer.step()
        return weights[0].sum().item()

    return run


@trial
def torch_distributions_validate_args(fixed):
    logits, actions = random(64, 4), (4 * random(64)).long()
    options = {"validate_args": False} if fixed else {}

    def log_prob(_):
        return torch.distributions.Categorical(logits=logits, **options).log_prob(actions).sum()

    return summing(log_prob)


@trial
def torch_expert_split(fixed):
    count = 32
    tokens, experts = random(2048, 64), random(count, 64, 64).unbind()
    choices = (count * random(2048)).long()

    def groups():
        if fixed:
            counts = nn.functional.one_hot(choices, count).sum(0).tolist()
            return choices.argsort().split(counts)
        return (torch.where(choices == number)[0] for number in range(count))

    def run():
        mixed = torch.zeros_like(tokens)
        for _ in range(10):
            for rows, expert in zip(groups(), experts):
                mixed.index_add_(0, rows, tokens[rows] @ expert)
        return mixed.mean().item()

    return run


def saving(save):
    """About 45 ms of GPU work after each save of 32 MB. `save` may return a future."""
    state = {f"weight{n}": torch.zeros(2 * MILLION, device=DEVICE) for n in range(4)}

    def steps():
        pending = None
        for _ in range(2):
            if hasattr(pending, "result"):
                pending.result()
            pending = save(state)
            for weight in state.values():
                weight += 1
            for _ in range(16):
                gpu_work(4096)
            wait()
        if hasattr(pending, "result"):
            pending.result()
        stop_clock()

    return state, steps


@trial
def torch_save_thread(fixed):
    path, writer = f"{new_folder()}/state.pt", ThreadPoolExecutor(1)

    def save(state):
        if not fixed:
            return torch.save(state, path)
        copy = {name: value.to("cpu", copy=True) for name, value in state.items()}
        return writer.submit(torch.save, copy, path)

    _, steps = saving(save)

    def run():
        steps()
        return [value[-1].item() for value in torch.load(path, "cpu", mmap=True).values()]

    return run


@trial
def torch_cuda_graph(fixed):
    model, batches = Network().to(DEVICE), random(15, 32, 64)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4, capturable=True)

    def step(batch):
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        return loss.detach()

    captured, side = batches[0].clone(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(captured)
    torch.cuda.current_stream().wait_stream(side)
    if not fixed:
        return lambda: [step(batch) for batch in batches][-1].item()
    graph = torch.cuda.CUDAGraph()
    optimizer.zero_grad()
    with torch.cuda.graph(graph):
        loss = step(captured)

    def run():
        for batch in batches:
            captured.copy_(batch)
            graph.replay()
        return loss.item()

    run.keeps = step  # and with it the weights, which the graph knows only by their addresses
    return run


if __name__ == "__main__":
    main()
