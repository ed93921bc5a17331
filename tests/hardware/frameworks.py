"""frameworks.py WORKLOAD [--profile]: a small job in PyTorch, JAX or CuPy. It prints one JSON object, with its
result and, under --profile, the kernels that the framework's own profiler counted."""
import collections
import contextlib
import glob
import gzip
import json
import os
import sys
import tempfile
import time
from typing import Any, Callable, Iterator

os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # for equal results from run to run
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0")

facts: dict[str, Any] = {}


@contextlib.contextmanager
def measured(name: str = "measured") -> Iterator[None]:
    """What follows the warm-up: an NVTX range, and under --profile also torch.profiler's."""
    import torch
    profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
    torch.cuda.synchronize()
    with profiler if "--profile" in sys.argv else contextlib.nullcontext(), torch.cuda.nvtx.range(name):
        yield
        torch.cuda.synchronize()
    if "--profile" in sys.argv:
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            profiler.export_chrome_trace(file.name)
            with open(file.name, encoding="utf-8") as trace:
                events = json.load(trace)["traceEvents"]
        facts[name] = collections.Counter(event["name"] for event in events if event.get("cat") == "kernel")


def transformer_step(capturable: bool = False) -> Callable[[], Any]:
    import torch
    torch.manual_seed(1)
    torch.use_deterministic_algorithms(True)
    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, dropout=0.0, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4, enable_nested_tensor=False).cuda()
    optimizer = torch.optim.Adam(model.parameters(), capturable=capturable)
    inputs, targets = torch.randn(2, 8, 32, 128).cuda()

    def step() -> Any:
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimizer.step()
        return loss

    return step


def eager() -> Any:
    step = transformer_step()
    step()
    with measured():
        losses = [step().item() for _ in range(5)]
    return losses


def twice() -> Any:
    """Two profiles, with a step before, between and after them."""
    import torch
    step = transformer_step()
    step()
    for name in "before", "first", "between", "second", "after":
        with measured(name) if name in ("first", "second") else torch.cuda.nvtx.range(name):
            loss = step()
    return loss.item()


def graph() -> Any:
    import torch
    step = transformer_step(capturable=True)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        for _ in range(3):
            step()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        loss = step()
    with measured():
        for _ in range(5):
            captured.replay()
    return loss.item()


def compiled() -> Any:
    import torch
    torch.manual_seed(1)
    function = torch.compile(lambda x, w: torch.nn.functional.gelu(x @ w).softmax(-1) * 2)
    x, w = torch.randn(2, 256, 256).cuda()
    function(x, w)
    with measured():
        for _ in range(5):
            x = function(x, w)
    return x[0, :8].tolist()


def libraries() -> Any:
    """cuBLAS, cuDNN and cuFFT."""
    import torch
    torch.manual_seed(1)
    torch.backends.cudnn.deterministic = True
    model = torch.nn.Sequential(torch.nn.Conv2d(16, 32, 3), torch.nn.BatchNorm2d(32), torch.nn.Flatten(),
                                torch.nn.Linear(32 * 14 * 14, 64)).cuda()
    images = torch.randn(8, 16, 16, 16).cuda()

    def step() -> Any:
        loss = torch.fft.rfft(model(images)).abs().mean()
        loss.backward()
        return loss

    step()
    with measured():
        losses = [step().item() for _ in range(3)]
    return losses


def triton_kernel() -> Any:
    import torch
    import triton
    import triton.language as tl
    globals()["tl"] = tl  # Triton looks names up there

    @triton.jit  # type: ignore
    def double(pointer):  # type: ignore
        places = pointer + tl.program_id(0) * 128 + tl.arange(0, 128)
        tl.store(places, tl.load(places) * 2)

    values = torch.arange(1024.0).cuda()
    double[(8,)](values)
    with measured():
        for _ in range(7):
            double[(8,)](values)
    return values.sum().item()


def loader() -> Any:
    """DataLoader's workers are forked after CUDA has started."""
    import torch
    total = torch.zeros(4).cuda()
    batches = torch.utils.data.DataLoader(torch.arange(256.0).reshape(64, 4), 8, num_workers=2, pin_memory=True)
    with measured():
        for batch in batches:
            total += batch.cuda(non_blocking=True).sum(0)
    return total.tolist()


def work_on_gpu(launches: int) -> None:
    import torch
    values = torch.arange(8.0).cuda()
    for _ in range(launches):
        values.cos_()
    torch.cuda.synchronize()


def workers() -> Any:
    import multiprocessing
    processes = [multiprocessing.get_context(how).Process(target=work_on_gpu, args=(11,))  # type: ignore
                 for how in ("fork", "spawn")]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def in_jax() -> Any:
    import jax
    step = jax.jit(lambda x: jax.numpy.tanh(x @ x.T / 64) + 0.01)
    x = step(jax.random.normal(jax.random.key(1), (128, 128))).block_until_ready()
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder) if "--profile" in sys.argv else contextlib.nullcontext():
            for _ in range(5):
                x = step(x).block_until_ready()
        for path in glob.glob(f"{folder}/**/*.trace.json.gz", recursive=True):
            with gzip.open(path) as file:
                events = json.load(file)["traceEvents"]
            facts["measured"] = collections.Counter(event["name"] for event in events
                                                    if "kernel_details" in event.get("args", {}))
    return step(x)[0, :8].tolist()


def in_cupy() -> Any:
    import cupy
    source = 'extern "C" __global__ void square(float *x) { x[threadIdx.x] *= x[threadIdx.x]; }'
    square = cupy.RawKernel(source, "square")
    x = cupy.linspace(0, 1, 256, dtype="float32")
    for _ in range(3):
        square((1,), (256,), (x,))
    return (x.reshape(16, 16) @ x.reshape(16, 16)).sum().item()


def pin_launching_threads() -> None:
    last_cpu = max(os.sched_getaffinity(0))
    for thread in os.listdir("/proc/self/task"):
        with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/comm", encoding="utf-8") as name:
            if int(thread) == os.getpid() or name.read().startswith("pt_autograd"):
                os.sched_setaffinity(int(thread), [last_cpu])


def serve_turns(work: Callable[[], Any]) -> None:
    """For the benchmark, as tests/bench/turns.h says. Under --profile, the turns are inside torch.profiler."""
    import torch
    work()
    profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
    with profiler if "--profile" in sys.argv else contextlib.nullcontext():
        pin_launching_threads()
        with open("turns", encoding="utf-8") as turns, open("times", "w", encoding="utf-8") as times:
            while count := int(turns.readline()):
                start_ns = time.monotonic_ns()
                for _ in range(count):
                    work()
                torch.cuda.synchronize()
                print(time.monotonic_ns() - start_ns, file=times, flush=True)
        if "--profile" in sys.argv:
            os._exit(0)  # its summary takes longer than all the rest


def launch_turns() -> None:
    import torch
    serve_turns(torch.zeros(1).cuda().neg_)


def step_turns() -> None:
    serve_turns(transformer_step())


if __name__ == "__main__":
    facts["result"] = globals()[sys.argv[1]]()
    print(json.dumps(facts))
