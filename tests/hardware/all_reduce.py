"""Two ranks on one GPU, under torchrun: 20 all-reductions of 4 MB."""
import os

import torch
import torch.distributed as distributed

# NCCL refuses two ranks on one GPU of one host.
os.environ.update(NCCL_HOSTID=f"host{os.environ['RANK']}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
distributed.init_process_group("nccl")
values = torch.ones(1_000_000, device="cuda:0")
for _ in range(20):
    distributed.all_reduce(values)
print("sum", int(values[0]))
distributed.destroy_process_group()
