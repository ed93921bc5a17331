"""What each rule says is at stake, against what its fix saves, and where idle time is filed. The programs run on a
simulated GPU, since a real one's times depend on the machine's load: the benchmark has those."""
import pytest

from support.toy_gpu import ASYNC, PAGEABLE, US, ToyGpu

MS = 1000 * US


def sync_after_every_launch(gpu, mended):
    for _ in range(200):
        gpu.launch(30 * US)
        if not mended:
            gpu.wait()


def tiny_kernels(gpu, mended):
    for _ in range(10 if mended else 1000):
        gpu.launch(200 * US if mended else 2 * US)


def alloc_in_loop(gpu, mended):
    for step in range(50):
        if not mended or not step:
            gpu.allocate(1 << 20)
        gpu.launch(300 * US)
        if not mended:
            gpu.allocate(-1 << 20)
        gpu.think(200 * US)


def small_copies(gpu, mended):
    for _ in range(10):
        for _ in range(1 if mended else 100):
            gpu.copy("H2D", 6400 if mended else 64)
        gpu.launch(500 * US)


def read_back_every_step(gpu, mended):
    for step in range(1, 201):
        for _ in range(4):
            gpu.launch(25 * US)
        if not mended or step % 100 == 0:
            for _ in range(3):
                gpu.copy("D2H", 12_000)
            gpu.think(300 * US)


def rebuilt_program(gpu, mended):
    for step in range(10):
        if not mended or not step:
            gpu.build()
        gpu.launch(MS)
        gpu.wait()


def copy_on_apu(gpu, mended):
    for _ in range(20):
        if not mended:
            gpu.copy("H2D", 8 << 20)
        gpu.launch(MS)
        if not mended:
            gpu.copy("D2H", 8 << 20)
        gpu.wait()


def pageable_async_copy(gpu, mended):
    for _ in range(20):
        gpu.copy("H2D", 8 << 20, ASYNC if mended else ASYNC | PAGEABLE)
        gpu.launch(100 * US)
        gpu.think(MS)


def use_graphs(gpu, mended):
    kernels = [(f"layer{number}", 25 * US) for number in range(20)]
    for _ in range(100):
        if mended:
            gpu.replay_graph(kernels)
            continue
        for name, duration_ns in kernels:
            gpu.think(60 * US)
            gpu.launch(duration_ns, name)


def use_graphs_in_python(gpu, mended):
    """As PyTorch's steps are: the optimizer's set-up takes long, and it launches one kernel for each parameter."""
    kernels = [(f"layer{number}", 25 * US) for number in range(20)] + [("update", 25 * US)] * 20
    for _ in range(100):
        if mended:
            gpu.replay_graph(kernels)
            continue
        for number, (name, duration_ns) in enumerate(kernels):
            gpu.think(900 * US if number == 20 else 60 * US)
            gpu.launch(duration_ns, name)


def host_bound(gpu, mended):
    for _ in range(20):
        gpu.launch(12 * MS)
        if not mended:
            gpu.wait()
        gpu.compute("prepare", 10 * MS)
        gpu.wait()


def report_of(iprof, program, *arguments, name="run", **options):
    gpu = ToyGpu(**options)
    program(gpu, *arguments)
    return iprof.replay(gpu.write(iprof.cwd / name))


@pytest.mark.parametrize("program", [sync_after_every_launch, tiny_kernels, alloc_in_loop, small_copies,
                                     read_back_every_step, rebuilt_program, copy_on_apu, pageable_async_copy,
                                     use_graphs, use_graphs_in_python, host_bound])
def test_what_is_at_stake_is_what_the_fix_saves(iprof, program):
    rule = program.__name__.removesuffix("_in_python").replace("_", "-")
    options = {"copy-on-apu": {"apu": True}, "use-graphs": {"api": "cudart"}}.get(rule, {})
    faulty, mended = (report_of(iprof, program, form, name=str(form), **options) for form in (False, True))
    first, saved_ns = faulty.report["advice"][0], faulty.report["wall_ns"] - mended.report["wall_ns"]
    assert first["rule"] == rule and not mended.rows("advice", rule=rule)
    assert first["cost_ns"] == pytest.approx(saved_ns, rel=0.15)
    assert first["cost_is"] != "upper bound" or first["cost_ns"] >= 0.99 * saved_ns
    assert faulty.report["conclusion"][-1].startswith(f"Start with {rule}: ")


def test_a_read_back_is_not_also_told_to_pack_its_pieces(iprof):
    (finding,) = report_of(iprof, read_back_every_step, False).report["advice"]
    assert finding["count"] == 199 and "read back 36.00kB" in finding["text"]


@pytest.mark.parametrize("upload, download, flags", [(1 << 20, 1 << 20, 0), (0, 8, 0), (0, 1 << 20, ASYNC)],
                         ids=["frames of a video", "a residual", "without blocking"])
def test_results_that_a_program_needs_or_does_not_wait_for_are_no_read_back(iprof, upload, download, flags):
    def program(gpu):
        for _ in range(100):
            if upload:
                gpu.copy("H2D", upload)
            gpu.launch(50 * US)
            gpu.copy("D2H", download, flags)

    assert not report_of(iprof, program).rows("advice", rule="read-back-every-step")


@pytest.mark.parametrize("steps, is_advised", [(1, True), (16, True), (17, False)])
def test_a_loop_that_reads_back_only_every_so_many_steps_is_left_alone(iprof, steps, is_advised):
    def program(gpu):
        for _ in range(30):
            for _ in range(steps):
                gpu.launch(50 * US)
            gpu.copy("D2H", 64 << 20)

    assert bool(report_of(iprof, program).rows("advice", rule="read-back-every-step")) == is_advised


def test_small_writes_and_small_reads_are_two_findings_and_give_no_bandwidth(iprof):
    def program(gpu):
        for direction, count in ("H2D", 300), ("D2H", 200):
            for _ in range(count):
                gpu.copy(direction, 8)
            gpu.launch(US)

    recording = report_of(iprof, program)
    assert [(row["count"], row["evidence"].split(",")[0]) for row in recording.rows("advice", rule="small-copies")] == [
        (299, "299 copies of 8B on average to the device"), (199, "199 copies of 8B on average from the device")]
    assert [row["large_bytes_per_s"] for row in recording.row("breakdown")["bandwidth"]] == [None, None]
    assert "Bandwidth" not in iprof("-r", recording.directory).stdout


def test_start_up_inside_first_calls_is_set_up_and_a_slow_other_call_is_named(iprof):
    def program(gpu):
        gpu.call("hipGetDeviceCount", 20 * MS)
        gpu.copy("H2D", 4000, start_up_ns=300 * MS)
        gpu.launch(MS)
        gpu.wait()
        gpu.call("hipGetDevice", 50 * MS)
        gpu.copy("H2D", 4000, start_up_ns=2 * MS)
        gpu.launch(MS)

    recording = report_of(iprof, program)
    device = recording.row("breakdown")
    idle_ms = {key: round(ns / MS) for key, ns in device["idle"].items() if ns > MS}
    assert idle_ms == {"setting_up": 320, "other_calls": 50, "copying": 2}
    assert device["kernel_span"]["kernels_ns"] == 2 * MS and round(device["kernel_span"]["whole_ns"] / MS) == 54
    text = iprof("-r", recording.directory).stdout
    assert "in other calls (most in hipGetDevice) 13.3" in text and "busy 3.70% of the 54.0" in text
    assert "Longest gap: idle for 320.01ms when the run began" in text


def test_a_blocking_read_is_split_into_waiting_and_transfer(iprof):
    def program(gpu):
        gpu.launch(2000 * MS)
        gpu.copy("D2H", 660_000)

    recording = report_of(iprof, program)
    read = recording.row("copy_calls", name="hipMemcpy")
    assert (round(read["wait_ns"] / MS), read["transfer_ns"]) == (2000, 67 * US)
    assert "Of the 2.00s in hipMemcpy, 2.00s was waiting for earlier work; the copies took 67.00us" in iprof(
        "-r", recording.directory).stdout


def test_a_gap_before_a_kernel_with_a_long_name_is_a_short_line(iprof):
    symbol = "_Z6kernelI" + "".join(f"20Parameter{number:011}" for number in range(30)) + "Evv"
    recording = report_of(iprof, lambda gpu: (gpu.think(MS), gpu.launch(US, symbol)))
    assert len(recording.row("device")["name"]) > 600
    assert ", until kernel\n" in iprof("-r", recording.directory).stdout
