"""A suite for the pytest plugin. One of its tests reaches a hidden .item()."""

import pytest
import torch


class Decoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = torch.nn.Embedding(1000, 256)
        self.head = torch.nn.Linear(256, 1000)

    def has_ended(self, tokens):
        return (tokens < 0).all().item()

    @torch.no_grad()
    def generate(self, tokens, steps, stops_early=False):
        for _ in range(steps):
            tokens = self.head(self.embed(tokens)).argmax(-1)
            if stops_early and self.has_ended(tokens):
                break
        return tokens


@pytest.fixture(scope="module")
def model():
    model = Decoder().cuda()
    model.generate(torch.zeros(8, dtype=torch.long, device="cuda"), 2, stops_early=True)
    return model


@pytest.fixture
def prompt():
    return torch.zeros(8, dtype=torch.long, device="cuda")


@pytest.mark.gpugap("count sync <= 0")
@pytest.mark.parametrize("steps", [1, 50])
def test_decode(model, prompt, steps):
    assert model.generate(prompt, steps).shape == prompt.shape


@pytest.mark.gpugap("count sync <= 0")
def test_decode_until_end(model, prompt):
    assert model.generate(prompt, 50, stops_early=True).shape == prompt.shape


@pytest.mark.gpugap("count sync <= 1")
def test_result_is_read_once(model, prompt):
    assert max(model.generate(prompt, 50).tolist()) < 1000


def test_on_the_host():
    assert Decoder().head.out_features == 1000
