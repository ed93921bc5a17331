"""Trains a small network with PyTorch, with NVTX ranges and some usual faults: iprof-c --stacks python3 train.py"""
import torch  # type: ignore
from torch.cuda import nvtx  # type: ignore

STEPS = 40

model = torch.nn.Sequential(
    torch.nn.Conv2d(3, 32, 3, padding=1), torch.nn.ReLU(), torch.nn.MaxPool2d(2),
    torch.nn.Conv2d(32, 64, 3, padding=1), torch.nn.ReLU(), torch.nn.MaxPool2d(2),
    torch.nn.Flatten(), torch.nn.Linear(64 * 8 * 8, 10)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
images, labels = torch.randn(STEPS, 128, 3, 32, 32), torch.randint(10, (STEPS, 128))

total = 0.0
for step in range(STEPS):
    with nvtx.range("step" if step else "first step"):
        with nvtx.range("load"):
            batch, wanted = images[step].cuda(non_blocking=True), labels[step].cuda(non_blocking=True)
        with nvtx.range("forward"):
            loss = torch.nn.functional.cross_entropy(model(batch), wanted)
        with nvtx.range("backward"):
            optimizer.zero_grad()
            loss.backward()
        with nvtx.range("update"):
            optimizer.step()
        total += loss.item()
print(f"mean loss {total / STEPS:.3f}")
