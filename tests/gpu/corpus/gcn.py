"""Classifies a graph's nodes with PyTorch Geometric, the whole graph in each step."""

import torch
from stopwatch import Stopwatch
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv

watch = Stopwatch(torch.cuda.synchronize)


class Network(torch.nn.Module):
    def __init__(self, widths):
        super().__init__()
        self.convs = torch.nn.ModuleList(GCNConv(a, b) for a, b in zip(widths, widths[1:]))

    def forward(self, features, edges):
        for conv in self.convs[:-1]:
            features = conv(features, edges).relu()
        return self.convs[-1](features, edges)


torch.manual_seed(0)
nodes = 20_000
features = torch.randn(nodes, 128)
graph = Data(features, torch.randint(nodes, (2, 5 * nodes)), y=features[:, :7].argmax(1))
graph.train_mask = torch.rand(nodes) < 0.3
graph = graph.cuda()
model = Network([128, 64, 64, 7]).cuda()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)

for _ in range(100):
    optimizer.zero_grad()
    scores = model(graph.x, graph.edge_index)
    loss = torch.nn.functional.cross_entropy(scores[graph.train_mask], graph.y[graph.train_mask])
    loss.backward()
    optimizer.step()
    watch.step()
last = loss.item()
watch.stop()
print(f"loss {last:.5f}")
