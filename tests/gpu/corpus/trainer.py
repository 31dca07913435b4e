"""Fine-tunes a small BERT with Transformers' Trainer, and a callback that frees GPU memory."""

import tempfile

import torch
from stopwatch import Stopwatch
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

watch = Stopwatch(torch.cuda.synchronize)


class FreeMemory(TrainerCallback):
    def on_step_end(self, args, state, control, **kwargs):
        torch.cuda.empty_cache()
        watch.step()


torch.manual_seed(0)
model = BertForSequenceClassification(BertConfig(num_hidden_layers=4))
texts = torch.randint(1000, 30000, (3200, 128))
dataset = [{"input_ids": text, "labels": int(text[0] % 2)} for text in texts]

with tempfile.TemporaryDirectory() as folder:
    arguments = TrainingArguments(
        output_dir=folder,
        per_device_train_batch_size=64,
        num_train_epochs=1,
        learning_rate=2e-5,
        bf16=True,
        logging_steps=10,
        save_strategy="no",
        report_to="none",
    )
    trainer = Trainer(model, arguments, train_dataset=dataset, callbacks=[FreeMemory()])
    result = trainer.train()
watch.stop()
print(f"loss {result.training_loss:.5f}")
