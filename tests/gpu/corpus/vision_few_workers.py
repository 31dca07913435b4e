"""Trains a timm ResNet on a folder of photographs, with two loader workers."""

import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from stopwatch import Stopwatch
from torch.utils.data import DataLoader, RandomSampler
from torchvision.datasets import ImageFolder

watch = Stopwatch(torch.cuda.synchronize)

folder = tempfile.TemporaryDirectory()
random = np.random.default_rng(0)
for number in range(40):
    path = Path(folder.name, f"class{number % 10}", f"{number}.jpg")
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(random.integers(0, 256, (94, 125, 3), np.uint8)).resize((500, 375)).save(path)

torch.manual_seed(0)
photos = ImageFolder(folder.name, timm.data.create_transform(224, is_training=True))
sampler = RandomSampler(photos, replacement=True, num_samples=50 * 16)
loader = DataLoader(photos, batch_size=16, sampler=sampler, num_workers=2, pin_memory=True)
model = timm.create_model("resnet26", num_classes=10).cuda().to(memory_format=torch.channels_last)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)

total = torch.zeros((), device="cuda")
for images, labels in loader:
    images, labels = images.cuda(non_blocking=True), labels.cuda(non_blocking=True)
    with torch.autocast("cuda", torch.bfloat16):
        loss = torch.nn.functional.cross_entropy(model(images), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    total += loss.detach()
    watch.step()
mean = total.item() / len(loader)
watch.stop()
print(f"loss {mean:.5f}")
