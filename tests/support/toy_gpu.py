"""A program on a simulated GPU with one in-order queue and fixed latencies. Its run takes the same time on any
machine, so a test can compare a program with its mended form to the nanosecond."""
from support.synthetic import APIS, DIRECTIONS, Part

US = 1000
CALL_NS, LATENCY_NS, WAKE_NS, NEXT_NS, BYTES_PER_NS = 5 * US, 8 * US, 4 * US, US, 10
CLASSES = {"hipGetDeviceCount": 0, "hipGetDevice": 0, "hipLaunchKernel": 1, "hipMemcpy": 2, "hipMemcpyAsync": 2,
           "hipMalloc": 5, "hipFree": 6, "hipModuleLoad": 7, "hipDeviceSynchronize": 8, "hipGraphLaunch": 1}
ASYNC, PAGEABLE = 1, 2
SAMPLE_NS = 1000 * US


class ToyGpu:
    def __init__(self, apu=False, api="hip"):
        """`api` is the back end that the calls are filed under, which words the advice."""
        self.part = Part()
        self.part.apis = {api: APIS["hip"], "hsa": APIS["hsa"]}
        self.process = process = self.part.process()
        self.thread = process.thread()
        self.free_ns = 0  # when the queue runs dry
        for name, class_ in CLASSES.items():
            process.ids[name] = APIS["hip"] << 10 | len(process.ids)
            process.define("function", function=process.ids[name], name=name, class_=class_)
        device = process.intern("device", api=APIS["hsa"], identity="0000:01:00.0", name="gfx942", is_gpu=1,
                                apu=2 if apu else 1)
        process.device = lambda index: device

    def _enqueue(self, name, duration_ns, **operation):
        start_ns = max(self.thread.now + LATENCY_NS, self.free_ns + NEXT_NS)
        self.thread.launch(name, start_ns - self.thread.now, duration_ns, **operation)
        self.free_ns = start_ns + duration_ns

    def _until_free(self):
        self.thread.now = max(self.thread.now, self.free_ns)

    def _emit(self, kind, **fields):
        self.process.emit(kind, thread=self.thread.id, call=self.thread.frames[-1]["call"], **fields)

    def think(self, duration_ns):
        self.thread.sleep(duration_ns)

    def compute(self, function, duration_ns):
        """Own code that --cpu has sampled."""
        if not self.part.events:
            self.part.events += [("cpu_sampler", {"rate_hz": 10 ** 9 // SAMPLE_NS}),
                                 ("stack", {"id": 1, "addresses": [4096]}),
                                 ("frame", {"address": 4096, "function": function, "file": "app.c", "line": 7})]
        self.part.events.append(("cpu_samples", {
            "pid": self.process.pid, "tid": self.thread.tid, "stack": 1, "count": duration_ns // SAMPLE_NS,
            "start_ns": self.thread.now, "end_ns": self.thread.now + duration_ns, "time_ns": duration_ns}))
        self.think(duration_ns)

    def call(self, name, duration_ns):
        self.thread.calls(name, duration_ns)

    def launch(self, duration_ns, name="step", compile_ns=0):
        """The runtime takes `compile_ns` on a thread of its own."""
        with self.thread.call("hipLaunchKernel", CALL_NS):
            self.free_ns = max(self.free_ns, self.thread.now + compile_ns)
            self._enqueue(name, duration_ns)

    def replay_graph(self, kernels):
        with self.thread.call("hipGraphLaunch", CALL_NS):
            for name, duration_ns in kernels:
                self._enqueue(name, duration_ns)

    def wait(self):
        with self.thread.call("hipDeviceSynchronize", WAKE_NS):
            self._until_free()

    def copy(self, direction, size, flags=0, start_up_ns=0):
        """It blocks unless it is ASYNC alone. A PAGEABLE one goes at half the speed."""
        with self.thread.call("hipMemcpyAsync" if flags & ASYNC else "hipMemcpy", WAKE_NS):
            self.think(start_up_ns)
            self._emit("transfer", direction=DIRECTIONS[direction], bytes=size, flags=flags)
            self._enqueue("copy", US + size // BYTES_PER_NS * (2 if flags & PAGEABLE else 1), kind="copy",
                          direction=direction)
            self.process.detail[-1][1]["bytes"] = size
            if flags != ASYNC:
                self._until_free()

    def allocate(self, size):
        """A negative size frees, which waits for the queue."""
        with self.thread.call("hipMalloc" if size > 0 else "hipFree", 100 * US):
            self.thread.allocate(size)
            if size < 0:
                self._until_free()

    def build(self):
        with self.thread.call("hipModuleLoad", 3000 * US):
            self._emit("build", digest=7)

    def write(self, directory):
        self.wait()
        return self.part.write(directory)
