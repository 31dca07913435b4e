"""Greedy decoding with a small Llama, through Transformers' generate()."""

import torch
from stopwatch import Stopwatch
from transformers import LlamaConfig, LlamaForCausalLM, LogitsProcessor

watch = Stopwatch(torch.cuda.synchronize)


class CountTokens(LogitsProcessor):
    def __call__(self, input_ids, scores):
        watch.step()
        return scores


torch.manual_seed(0)
config = LlamaConfig(
    hidden_size=1024,
    intermediate_size=2816,
    num_hidden_layers=4,
    num_attention_heads=16,
    num_key_value_heads=4,
    pad_token_id=0,
)
with torch.device("cuda"):
    model = LlamaForCausalLM(config).eval()
prompt = torch.randint(3, config.vocab_size, (1, 48)).cuda()

options = {"max_new_tokens": 100, "min_new_tokens": 100, "do_sample": False}
tokens = model.generate(prompt, logits_processor=[CountTokens()], **options).cpu()
watch.stop()
print("tokens", tokens.shape[1], "sum", tokens.sum().item())
