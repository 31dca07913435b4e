"""Trials of advice for Lightning, TorchMetrics and PyTorch Geometric."""

import gc

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.plugins.io import AsyncCheckpointIO
from torch.utils.data import DataLoader
from torch_geometric.nn import GCNConv
from torch_parts import DEVICE, Network, busy_steps, gpu_work, random, wait
from torchmetrics.classification import MulticlassAccuracy
from trials import host_work, main, new_folder, start_clock, stop_clock, trial

UNTIMED_STEPS, STEPS = 3, 15


class Module(lightning.LightningModule):
    def __init__(self, network, each_step):
        super().__init__()
        self.network, self.each_step = network, each_step

    def training_step(self, batch, index):
        if index == UNTIMED_STEPS:
            wait()
            start_clock()
        outputs = self.network(batch)
        loss = outputs.square().mean()
        self.outputs, self.loss = outputs.detach(), loss.detach()
        self.each_step(self)
        return loss

    def on_train_end(self):
        self.trainer.strategy.checkpoint_io.teardown()  # waits for what is still being written
        self.result = self.loss.item()
        stop_clock()

    def configure_optimizers(self):
        return torch.optim.SGD(self.network.parameters(), lr=1e-2)


def fit(module, **options):
    usual = {
        "default_root_dir": new_folder(),
        "max_epochs": 1,
        "devices": 1,
        "logger": False,
        "enable_checkpointing": False,
        "enable_model_summary": False,
        "enable_progress_bar": False,
    }
    loader = DataLoader(random(STEPS, 32, 64), batch_size=None)
    lightning.Trainer(**{**usual, **options}).fit(module, loader)
    return module.result


def logging(each_step, **options):
    return lambda: fit(Module(Network(1), each_step), logger=CSVLogger(new_folder()), **options)


def log_values(module, count=10, **options):
    for number in range(count):
        module.log(f"value{number}", module.loss, batch_size=32, **options)


def busy(module):
    host_work(1)
    gpu_work(4096)


@trial
def lightning_fewer_values(fixed):
    return logging(lambda module: log_values(module, 2 if fixed else 30))


@trial
def lightning_log_tensors(fixed):
    def each_step(module):
        busy(module)
        module.log("loss", module.loss if fixed else module.loss.item())

    return logging(each_step)


def checkpointing(each_step, every, megabytes, plugins=list):
    def run():
        module = Module(Network(1), each_step)
        module.register_buffer("table", torch.zeros(megabytes << 18, device=DEVICE))
        saver = ModelCheckpoint(new_folder(), every_n_train_steps=every, save_top_k=-1)
        loss = fit(module, enable_checkpointing=True, callbacks=[saver], plugins=plugins())
        saved = torch.load(saver.best_model_path, "cpu", mmap=True, weights_only=False)
        return [loss, saved["state_dict"]["network.layers.0.bias"].sum()]

    return run


@trial
def lightning_every_n_train_steps(fixed):
    return checkpointing(lambda _: None, STEPS if fixed else 1, megabytes=1)


@trial
def lightning_async_checkpoint(fixed):
    def each_step(module):
        gpu_work(4096)
        gpu_work(4096)
        wait()

    return checkpointing(each_step, 4, 16, lambda: [AsyncCheckpointIO()] if fixed else [])


@trial(process="compile", tolerance=1e-3)
def lightning_reduce_overhead(fixed):
    network = torch.compile(Network(), mode="reduce-overhead") if fixed else Network()
    return lambda: fit(Module(network, lambda _: None))


def scoring(metric, score):
    logits, labels = random(256, 10), (10 * random(256)).long()

    def run():
        metric.reset()
        for _ in busy_steps(30):
            score(logits, labels)
        return metric.compute().item()

    return run


@trial
def torchmetrics_update(fixed):
    metric = MulticlassAccuracy(10).to(DEVICE)
    return scoring(metric, metric.update if fixed else metric)


@trial
def geometric_cached(fixed):
    torch.manual_seed(0)
    layer = GCNConv(32, 32, cached=fixed).to(DEVICE)
    features, edges = random(2000, 32), (2000 * random(2, 10000)).long()

    @torch.no_grad()
    def run():
        return sum(layer(features, edges).square().mean() for _ in range(50)).item()

    return run


if __name__ == "__main__":
    gc.freeze()
    main()
