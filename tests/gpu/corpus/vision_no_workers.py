"""Trains torchvision's ResNet-18 on small JPEGs, with the DataLoader as it comes."""

import io

import numpy as np
import torch
from PIL import Image
from stopwatch import Stopwatch
from torch.utils.data import DataLoader, Dataset
from torchvision import models, transforms

watch = Stopwatch(torch.cuda.synchronize)


class Thumbnails(Dataset):
    def __init__(self, transform):
        self.transform, self.files = transform, [io.BytesIO() for _ in range(200)]
        random = np.random.default_rng(0)
        for file in self.files:
            Image.fromarray(random.integers(0, 256, (64, 64, 3), np.uint8)).save(file, "JPEG")

    def __len__(self):
        return 40 * 64

    def __getitem__(self, index):
        label = index % len(self.files)
        image = Image.open(io.BytesIO(self.files[label].getvalue())).convert("RGB")
        return self.transform(image), label


torch.manual_seed(0)
augment = transforms.Compose(
    [
        transforms.RandomCrop(64, padding=4),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize([0.5] * 3, [0.25] * 3),
    ]
)
loader = DataLoader(Thumbnails(augment), batch_size=64, shuffle=True)
model = models.resnet18(num_classes=200).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)

total = 0.0
for images, labels in loader:
    images, labels = images.cuda(), labels.cuda()
    loss = torch.nn.functional.cross_entropy(model(images), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    total += loss.item()
    watch.step()
watch.stop()
print(f"loss {total / len(loader):.5f}")
