"""Trials of advice for Transformers and Accelerate."""

import gc
import os

import torch
from accelerate import Accelerator, DataLoaderConfiguration
from torch.utils.data import DataLoader, default_collate
from torch_parts import DEVICE, Network, gpu_work, random, wait, zero
from transformers import LlamaConfig, LlamaForCausalLM, Trainer, TrainerCallback, TrainingArguments
from trials import host_work, main, new_folder, start_clock, stop_clock, trial

UNTIMED_STEPS = 3
NO_WAITS = {
    "logging_nan_inf_filter": False,
    "accelerator_config": {"non_blocking": True},
    "logging_steps": 500,
}


class Regression(torch.nn.Module):
    def __init__(self, depth, products, spare_mb):
        super().__init__()
        self.network, self.products, self.spare_mb = Network(depth), products, spare_mb

    def forward(self, inputs, labels):
        if self.spare_mb:  # stands for a larger model's activations
            torch.empty(self.spare_mb << 20, dtype=torch.uint8, device=DEVICE)[:8].zero_()
        for _ in range(self.products):
            gpu_work(4096)
        return {"loss": (self.network(inputs) - labels).square().mean()}


class Clock(TrainerCallback):
    def on_step_end(self, args, state, control, **_):
        if state.global_step == UNTIMED_STEPS:
            wait()
            start_clock()
        if state.global_step == state.max_steps:
            wait()
            stop_clock()


def training(depth=1, products=0, spare_mb=0, collate_ms=0, rows=96, **options):
    dataset = [{"inputs": row, "labels": 1 - row} for row in random(rows, 64, device="cpu")]
    usual = {
        "output_dir": new_folder(),
        "per_device_train_batch_size": 8,
        "per_device_eval_batch_size": 32,
        "num_train_epochs": 1,
        "learning_rate": 5e-4,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }

    def collate(samples):
        host_work(collate_ms)
        return default_collate(samples)

    def run():
        for name in ("ACCELERATE_DYNAMO_BACKEND", "ACCELERATE_DYNAMO_MODE"):
            os.environ.pop(name, None)  # earlier TrainingArguments leave them set
        model = Regression(depth, products, spare_mb)  # Accelerate compiles a model only once
        arguments = TrainingArguments(**{**usual, **options})
        Trainer(model, arguments, collate, dataset, dataset[:32], callbacks=[Clock()]).train()
        with torch.no_grad():
            return model.network(random(8, 64)).square().mean().item()

    return run


def waiting(**options):
    """The GPU has more to do than the host, and nothing waits for it but what `options` say."""
    return training(products=2, collate_ms=1.5, **{**NO_WAITS, **options})


@trial
def trainer_logging_nan_inf_filter(fixed):
    return waiting(logging_nan_inf_filter=not fixed)


@trial
def trainer_logging_steps(fixed):
    return waiting(logging_steps=500 if fixed else 1)


@trial
def trainer_non_blocking(fixed):
    return waiting(accelerator_config={"non_blocking": fixed})


@trial
def trainer_torch_empty_cache_steps(fixed):
    return training(spare_mb=256, torch_empty_cache_steps=None if fixed else 1)


@trial
def trainer_eval_steps(fixed):
    return training(eval_strategy="steps", eval_steps=6 if fixed else 1)


@trial
def trainer_save_steps(fixed):
    return training(save_strategy="steps", save_steps=6 if fixed else 1)


@trial
def trainer_dataloader_num_workers(fixed):
    return training(collate_ms=10, rows=128, dataloader_num_workers=3 if fixed else 0)


@trial(rounds=1)
def trainer_more_workers(fixed):
    return training(collate_ms=15, rows=128, dataloader_num_workers=3 if fixed else 1)


@trial(rounds=1)
def trainer_dataloader_persistent_workers(fixed):
    options = {"dataloader_num_workers": 2, "dataloader_persistent_workers": fixed}
    return training(rows=32, num_train_epochs=3, **options)


@trial(process="trainer", tolerance=1e-2)
def trainer_torch_compile(fixed):
    return training(depth=12, torch_compile=fixed)


@trial(process="trainer", tolerance=1e-2)
def trainer_torch_compile_mode(fixed):
    return training(depth=12, torch_compile_mode="reduce-overhead" if fixed else None)


@trial
def accelerate_non_blocking(fixed):
    def collate(samples):
        host_work(0.5)
        return default_collate(samples)

    def run():
        accelerator = Accelerator(dataloader_config=DataLoaderConfiguration(non_blocking=fixed))
        loader = DataLoader(random(160, 64, device="cpu"), 4, collate_fn=collate, pin_memory=fixed)
        total, batches = zero(), accelerator.prepare(loader)
        start_clock()
        for batch in batches:
            gpu_work()
            gpu_work()
            total += batch.sum()
        return total.item()

    return run


def generating(tokens):
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=64,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=2,
        pad_token_id=0,
        eos_token_id=1,
    )
    model = LlamaForCausalLM(config).to(DEVICE).eval()
    usual = {"max_new_tokens": tokens, "min_new_tokens": tokens, "do_sample": False}

    def generate(prompts, **options):
        mask = torch.ones_like(prompts)
        return model.generate(prompts, attention_mask=mask, **usual, **options).flatten().tolist()

    return generate, (3 + 60 * random(4, 8)).long()


@trial
def generate_more_prompts(fixed):
    generate, prompts = generating(8)
    groups = prompts.split(4 if fixed else 1)
    return lambda: [token for group in groups for token in generate(group)]


@trial(process="generate")
def generate_static_cache(fixed):
    generate, prompts = generating(150)
    options = {"cache_implementation": "static"} if fixed else {}
    return lambda: generate(prompts[:1], **options)


if __name__ == "__main__":
    gc.freeze()  # each train() starts with a full collection
    main()
