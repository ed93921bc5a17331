-- The tables of --sqlite. Comments inside a statement are kept, and `.schema` shows them.
-- Raise the version when a column goes or changes its meaning; additions keep it.
PRAGMA user_version = 1;

CREATE TABLE run (
    command TEXT,
    origin_unix_ns INTEGER,   -- the wall clock at time 0; all other times count from there
    wall_ns INTEGER,
    start_ns INTEGER,         -- the interval that calls, operations and markers cover
    end_ns INTEGER,
    complete INTEGER,         -- nothing is missing from totals
    detail_complete INTEGER,  -- nor from the other tables
    selection TEXT,           -- the options that narrowed this export
    version TEXT              -- of the iprof-c that wrote it
);
CREATE TABLE warnings (
    loss TEXT,  -- totals, detail or NULL
    text TEXT
);
CREATE TABLE totals (
    -- The tally: exact also where the detail is not.
    kind TEXT,  -- call, traffic, marker, or the kind of a device operation
    backend TEXT,
    caller TEXT,
    name TEXT,
    direction TEXT,
    calls INTEGER,
    errors INTEGER,
    time_ns INTEGER,
    min_ns INTEGER,
    max_ns INTEGER,
    bytes INTEGER
);

CREATE TABLE hosts (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE processes (
    id INTEGER PRIMARY KEY,  -- an exec makes a new row with the same pid
    host_id INTEGER REFERENCES hosts,
    rank INTEGER,
    pid INTEGER,
    parent_pid INTEGER,
    name TEXT,
    start_ns INTEGER,
    end_ns INTEGER,
    guid TEXT  -- in the views of rocprofv3
);
CREATE TABLE properties (process_id INTEGER REFERENCES processes, key TEXT, value TEXT);
CREATE TABLE threads (id INTEGER PRIMARY KEY, process_id INTEGER REFERENCES processes, tid INTEGER, name TEXT);
CREATE TABLE devices (
    id INTEGER PRIMARY KEY,
    host_id INTEGER REFERENCES hosts,
    type TEXT,       -- GPU or CPU
    number INTEGER,  -- as in the report
    name TEXT,
    product TEXT,
    identity TEXT,   -- a PCI address where there is one
    xccs INTEGER,
    compute_units INTEGER,
    memory_bytes INTEGER
);
CREATE TABLE queues (
    id INTEGER PRIMARY KEY,
    process_id INTEGER REFERENCES processes,
    device_id INTEGER REFERENCES devices,
    number INTEGER,  -- of the hardware or OpenCL queue; NULL for a copy engine
    stream INTEGER,  -- the HIP stream; 1 is the null stream
    label TEXT
);

CREATE TABLE names (id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE directions (name TEXT PRIMARY KEY, long_name TEXT) WITHOUT ROWID;
CREATE TABLE functions (id INTEGER PRIMARY KEY, backend TEXT, domain TEXT, name TEXT, class TEXT);
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,  -- in order of start; no marker has the same
    thread_id INTEGER REFERENCES threads,
    function_id INTEGER REFERENCES functions,
    start_ns INTEGER,
    duration_ns INTEGER,
    parent_id INTEGER REFERENCES calls,
    marker_id INTEGER REFERENCES markers,  -- the innermost pushed range around it
    stack_id INTEGER,
    caller TEXT,  -- the runtime that made the call; NULL for the program
    error TEXT,   -- the status, if it failed
    ending TEXT   -- NULL, or abandoned, unfinished or lost: it lasted at least this long
);
CREATE TABLE arguments (
    call_id INTEGER REFERENCES calls,
    position INTEGER,
    is_result INTEGER,  -- read when the call returned
    name TEXT,
    value TEXT,
    PRIMARY KEY (call_id, position)
) WITHOUT ROWID;
CREATE TABLE transfers (
    -- What a call asked to move, whether or not the device took part.
    call_id INTEGER PRIMARY KEY REFERENCES calls,
    direction TEXT,
    bytes INTEGER,
    async INTEGER,
    pageable INTEGER  -- the host end is known not to be pinned
);
CREATE TABLE shapes (
    -- What many operations have in common.
    id INTEGER PRIMARY KEY,
    kind TEXT,  -- kernel, copy, fill, map or other
    name_id INTEGER REFERENCES names,
    symbol_id INTEGER REFERENCES names,
    direction TEXT,
    grid_x INTEGER,  -- in work-items
    grid_y INTEGER,
    grid_z INTEGER,
    workgroup_x INTEGER,  -- 0 if left to the runtime
    workgroup_y INTEGER,
    workgroup_z INTEGER,
    vgprs INTEGER,
    agprs INTEGER,
    sgprs INTEGER,
    lds_bytes INTEGER,
    scratch_bytes INTEGER,
    wave_size INTEGER,
    source_device_id INTEGER REFERENCES devices,  -- of a copy from one GPU to another; else NULL
    target_device_id INTEGER REFERENCES devices
);
CREATE TABLE operations (
    id INTEGER PRIMARY KEY,  -- in order of start
    shape_id INTEGER REFERENCES shapes,
    queue_id INTEGER REFERENCES queues,
    thread_id INTEGER REFERENCES threads,
    call_id INTEGER REFERENCES calls,
    region_id INTEGER REFERENCES names,  -- the innermost range that it was launched in
    stack_id INTEGER,
    dispatch INTEGER,  -- in order of submission in its process
    submit_ns INTEGER,
    start_ns INTEGER,
    duration_ns INTEGER,
    bytes INTEGER
);
CREATE TABLE allocations (
    id INTEGER PRIMARY KEY,
    process_id INTEGER REFERENCES processes,
    call_id INTEGER REFERENCES calls,
    device_id INTEGER REFERENCES devices,
    memory TEXT,  -- device, pinned or managed
    address INTEGER,
    bytes INTEGER,  -- negative for a release
    time_ns INTEGER,
    thread_id INTEGER REFERENCES threads
);
CREATE TABLE markers (
    id INTEGER PRIMARY KEY,
    process_id INTEGER REFERENCES processes,
    thread_id INTEGER REFERENCES threads,
    parent_id INTEGER REFERENCES markers,
    kind TEXT,  -- thread (push and pop), process (start and stop) or mark
    name_id INTEGER REFERENCES names,
    start_ns INTEGER,
    duration_ns INTEGER,
    ending TEXT
);
CREATE TABLE samples (
    host_id INTEGER REFERENCES hosts,
    pid INTEGER,  -- NULL for a device
    device_id INTEGER REFERENCES devices,
    identity TEXT,  -- of a device that no process used
    name_id INTEGER REFERENCES names,
    time_ns INTEGER,
    value REAL
);
CREATE TABLE stacks (
    id INTEGER,
    depth INTEGER,  -- 0 is the innermost
    frame_id INTEGER REFERENCES frames,
    PRIMARY KEY (id, depth)
) WITHOUT ROWID;
CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    function TEXT,
    file TEXT,
    line INTEGER,
    module TEXT,
    module_offset INTEGER,
    is_runtime INTEGER,  -- it belongs to the tracer or to a GPU runtime
    is_own INTEGER       -- it is the user's code; the innermost of these is a stack's site
);
CREATE TABLE cpu_samples (
    -- With --cpu: samples in a row that have one stack.
    host_id INTEGER REFERENCES hosts,
    pid INTEGER,
    tid INTEGER,
    stack_id INTEGER,
    start_ns INTEGER,
    duration_ns INTEGER,
    samples INTEGER,
    time_ns INTEGER,  -- that they stand for
    waiting INTEGER   -- the thread was blocked
);
CREATE TABLE cpu_totals (
    -- Their sums: whole also where the detail is not.
    host_id INTEGER REFERENCES hosts,
    stack_id INTEGER,
    samples INTEGER,  -- of running threads
    time_ns INTEGER,
    waiting_ns INTEGER
);
CREATE TABLE cpu_threads (
    host_id INTEGER REFERENCES hosts,
    pid INTEGER,
    tid INTEGER,
    name TEXT,
    sampled_ns INTEGER,
    user_ns INTEGER,  -- as the kernel last counted them
    system_ns INTEGER
);

CREATE TABLE rank_messages (
    -- Point-to-point and one-sided transfers. One pair of ranks may have several rows.
    backend TEXT,
    function TEXT,
    from_rank INTEGER,  -- NULL if it is not known
    to_rank INTEGER,
    messages INTEGER,
    bytes INTEGER
);

CREATE VIEW rank_traffic AS
SELECT backend, from_rank, to_rank, sum(messages) AS messages, sum(bytes) AS bytes
FROM rank_messages GROUP BY backend, from_rank, to_rank;

CREATE TABLE paging (
    -- The driver's events, with --page-faults. It drops some when they come fast.
    kind TEXT,   -- fault, migration or eviction
    cause TEXT,  -- read or write for a fault; else the driver's reason
    process_id INTEGER REFERENCES processes,
    device_id INTEGER REFERENCES devices,
    kernel TEXT,       -- in parentheses if it is not known
    dispatch INTEGER,  -- as in operations, if only one was running
    start_ns INTEGER,
    duration_ns INTEGER,  -- NULL if the start or the end was dropped
    address INTEGER,
    allocation INTEGER,  -- the address of the one that holds it
    bytes INTEGER,
    direction TEXT
);
CREATE TABLE pc_samples (
    kernel TEXT,
    device_id INTEGER REFERENCES devices,
    xcc INTEGER,
    kernel_offset INTEGER,
    address INTEGER,  -- in the code object's file
    samples INTEGER,
    file TEXT,
    line INTEGER,
    instruction TEXT
);
CREATE TABLE pc_sample_states (  -- of stochastic samples
    kernel TEXT,
    device_id INTEGER REFERENCES devices,
    xcc INTEGER,
    address INTEGER,
    issued INTEGER,
    state TEXT,  -- the instruction's class, or the reason for the stall
    samples INTEGER,
    waves INTEGER  -- on the CU, summed over the samples
);
CREATE TABLE pc_sample_trace (  -- each sample
    operation_id INTEGER REFERENCES operations,  -- NULL if its dispatch is not known
    kernel TEXT,
    device_id INTEGER REFERENCES devices,
    xcc INTEGER,
    time_ns INTEGER,
    address INTEGER,
    exec_mask INTEGER,
    issued INTEGER,  -- these three are NULL unless it is stochastic
    state TEXT,
    waves INTEGER
);
CREATE TABLE kernel_counters (
    kernel TEXT,
    device_id INTEGER REFERENCES devices,
    dispatches INTEGER,
    time_ns INTEGER,
    name TEXT,
    unit TEXT,
    xcc INTEGER,  -- NULL for the whole device: clocks and ratios are not the sum of the XCCs' rows
    value NUMERIC
);
CREATE TABLE dispatch_counters (
    operation_id INTEGER REFERENCES operations,
    name TEXT,
    xcc INTEGER,  -- likewise
    value NUMERIC
);
CREATE INDEX counters_of_operation ON dispatch_counters (operation_id);
CREATE TABLE roofline (
    kernel TEXT,
    device_id INTEGER REFERENCES devices,
    dispatches INTEGER,
    time_ns INTEGER,
    flops NUMERIC,
    bytes NUMERIC,
    flops_per_byte REAL,
    compute_percent REAL,  -- of the device's nominal peaks
    memory_percent REAL
);
