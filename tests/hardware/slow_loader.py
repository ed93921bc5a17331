"""slow_loader.py WORKERS: trains a small network from a data loader that is far too slow. Prints the nanoseconds for
which the loop waited for its batches, after the first."""
import sys
import time

import torch

STEPS = 30


def collate(items):
    end_ns = time.thread_time_ns() + 60_000_000
    while time.thread_time_ns() < end_ns:
        sum(range(20000))  # site: collate
    return torch.stack(items)


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1024, 1024)

    def forward(self, batch):
        hidden = self.layer(batch)  # site: linear
        return torch.tanh(hidden)  # site: tanh


def train(workers):
    loader = torch.utils.data.DataLoader(list(torch.ones(8 * STEPS, 1024)), 8, collate_fn=collate, num_workers=workers)
    network = Network().cuda()
    optimizer = torch.optim.SGD(network.parameters(), lr=0.01)
    waited_ns, asked_ns = 0, None
    for batch in loader:  # site: next
        waited_ns += time.monotonic_ns() - asked_ns if asked_ns else 0
        batch = batch.cuda()  # site: copy
        loss = network(batch).sum()  # site: sum
        loss.backward()
        optimizer.step()  # site: step
        optimizer.zero_grad()
        asked_ns = time.monotonic_ns()
    torch.cuda.synchronize()
    print(waited_ns)


if __name__ == "__main__":
    train(int(sys.argv[1]))
