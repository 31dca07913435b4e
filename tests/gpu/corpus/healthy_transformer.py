"""Trains a transformer in mixed precision, on long sequences that keep the GPU busy."""

import torch
from stopwatch import Stopwatch
from torch import nn

watch = Stopwatch(torch.cuda.synchronize)

torch.manual_seed(0)
with torch.device("cuda"):
    layers = [nn.TransformerEncoderLayer(1536, 12, 6144, batch_first=True) for _ in range(2)]
    model = nn.Sequential(nn.Embedding(4096, 1536), *layers, nn.Linear(1536, 4096))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
batches = torch.randint(4096, (30, 2, 8193)).pin_memory()

for batch in batches:
    tokens = batch.cuda(non_blocking=True)
    with torch.autocast("cuda", torch.bfloat16):
        logits = model(tokens[:, :-1])
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    watch.step()
last = loss.item()
watch.stop()
print(f"loss {last:.5f}")
