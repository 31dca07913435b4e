"""The small transformer of docs/tutorial.md.

python3 transformer.py train|generate [--log-later] [--graph]
"""

import sys
import time
from collections.abc import Callable

import torch
from torch import nn

VOCABULARY, WIDTH, CONTEXT, STEPS = 8192, 512, 256, 60
LOG_LATER, GRAPH = "--log-later" in sys.argv, "--graph" in sys.argv
KEPT: list[object] = []


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 8, 4 * WIDTH, 0.0, batch_first=True) for _ in range(4)
        )
        self.head = nn.Linear(WIDTH, VOCABULARY)
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(CONTEXT))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        hidden = self.embed(tokens)
        for layer in self.layers:
            hidden = layer(hidden, self.mask, is_causal=True)
        return self.head(hidden)


def captured(work: Callable[[], None]) -> Callable[[], None]:
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            work()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        work()
    KEPT.append(work)  # the graph uses its tensors, so they must not be freed
    replay: Callable[[], None] = graph.replay
    return replay


def training_step(model: Model) -> Callable[[], None]:
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    text = torch.randint(VOCABULARY, (64, CONTEXT + 1), device="cuda")
    history = []
    norms: list[torch.Tensor] = []

    def backward() -> None:
        logits = model(text[:, :-1])
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), text[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        norms[:] = [parameter.grad.norm() for parameter in model.parameters()]

    compute = captured(backward) if GRAPH else backward

    def step() -> None:
        compute()
        history.append(torch.stack(norms) if LOG_LATER else [norm.item() for norm in norms])
        optimizer.step()

    return step


def generation_step(model: Model) -> Callable[[], None]:
    tokens = torch.ones(1, CONTEXT, dtype=torch.long, device="cuda")
    output = []

    @torch.no_grad()
    def extend() -> None:
        chosen = model(tokens)[:, -1].argmax(-1, keepdim=True)
        tokens.copy_(torch.cat([tokens[:, 1:], chosen], 1))

    advance = captured(extend) if GRAPH else extend

    def step() -> None:
        advance()
        output.append(tokens[0, -1].item())

    return step


def main() -> None:
    torch.manual_seed(0)
    model = Model().to("cuda", torch.bfloat16)
    step = training_step(model) if sys.argv[1] == "train" else generation_step(model)
    for _ in range(5):
        step()
    torch.cuda.synchronize()
    start = time.perf_counter()
    with torch.cuda.nvtx.range("measure"):
        for _ in range(STEPS):
            step()
        torch.cuda.synchronize()
    print(f"measure_ms {(time.perf_counter() - start) * 1000:.1f}")


main()
