"""graph_steps.py eager|graph: training steps whose kernels are launched one by one, or replayed as a graph. It prints
how long they took, in nanoseconds."""
import sys
import time

import torch
from frameworks import measured, transformer_step

STEPS = 100

step = transformer_step(capturable=True)
with torch.cuda.stream(torch.cuda.Stream()):
    torch.cuda.synchronize()
    for _ in range(3):
        step()
torch.cuda.synchronize()
if sys.argv[1] == "graph":
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        step()
    step = captured.replay
step()
with measured():
    start_ns = time.perf_counter_ns()
    for _ in range(STEPS):
        step()
    torch.cuda.synchronize()
    print(time.perf_counter_ns() - start_ns)
