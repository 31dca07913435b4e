"""Trains a classifier with Lightning, and logs torchmetrics' scores as it goes."""

import tempfile

import lightning
import torch
import torchmetrics
from stopwatch import Stopwatch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

watch = Stopwatch(torch.cuda.synchronize)


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(256, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 10)
        )
        task = {"task": "multiclass", "num_classes": 10, "average": "macro"}
        kinds = [torchmetrics.Accuracy, torchmetrics.Precision, torchmetrics.F1Score]
        self.metrics = torchmetrics.MetricCollection([kind(**task) for kind in kinds])

    def training_step(self, batch, index):
        inputs, labels = batch
        logits = self.layers(inputs)
        loss = nn.functional.cross_entropy(logits, labels)
        self.log("loss", loss, on_epoch=True, prog_bar=True)
        self.log_dict(self.metrics(logits, labels), prog_bar=True)
        return loss

    def on_train_batch_end(self, *_):
        watch.step()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=1e-3)


lightning.seed_everything(0)
inputs = torch.randn(80 * 64, 256)
loader = DataLoader(TensorDataset(inputs, inputs[:, :10].argmax(1)), batch_size=64, shuffle=True)
with tempfile.TemporaryDirectory() as folder:
    logger = lightning.pytorch.loggers.CSVLogger(folder)
    trainer = lightning.Trainer(max_epochs=1, devices=1, logger=logger, enable_checkpointing=False)
    trainer.fit(Classifier(), loader)
watch.stop()
print(f"\nloss {trainer.callback_metrics['loss_epoch']:.5f}")
