-- The tables of rocprof's database, as views. results.c fills `dispatches`, and adds KERN.

CREATE TABLE dispatches (
    -- The kernels that pass the filters of the input file.
    operation_id INTEGER PRIMARY KEY REFERENCES operations,
    kernel_index INTEGER,  -- counts the kernels of a process from 0, in order of submission
    queue_index INTEGER    -- and those of its queue
);

CREATE TABLE traced_functions (
    -- The hip: and hsa: lines of the input file. An API without a row here has all its functions.
    backend TEXT,
    name TEXT
);

CREATE VIEW rocprof_calls AS
SELECT f.backend, c.start_ns AS BeginNs, c.start_ns + c.duration_ns AS EndNs, p.pid, t.tid, f.name AS Name,
       ifnull((SELECT group_concat(a.name || '(' || a.value || ')', ' ')
               FROM arguments a WHERE a.call_id = c.id AND NOT a.is_result), '') AS args,
       c.id AS "Index", c.duration_ns AS DurationNs
FROM calls c
JOIN functions f ON f.id = c.function_id
JOIN threads t ON t.id = c.thread_id
JOIN processes p ON p.id = t.process_id
WHERE f.backend NOT IN (SELECT backend FROM traced_functions) OR f.name IN (SELECT name FROM traced_functions);

CREATE VIEW HIP AS
SELECT BeginNs, EndNs, pid, tid, Name, args, "Index", '' AS Data, 2 AS __section, tid AS __lane, DurationNs
FROM rocprof_calls WHERE backend = 'hip';

CREATE VIEW HSA AS
SELECT BeginNs, EndNs, pid, tid, Name, args, "Index", '' AS Data, 3 AS __section, tid AS __lane, DurationNs
FROM rocprof_calls WHERE backend = 'hsa';

CREATE VIEW rocprof_copy_names (direction, name) AS
VALUES ('H2D', 'CopyHostToDevice'), ('D2H', 'CopyDeviceToHost'), ('D2D', 'CopyDeviceToDevice'),
       ('H2H', 'CopyHostToHost'), ('fill', 'FillBuffer');

CREATE VIEW COPY AS
SELECT start_ns AS BeginNs, end_ns AS EndNs, ifnull(w.name, o.name) AS Name, pid, tid, call_id AS "Index",
       bytes AS Data, 1 AS __section, 0 AS __lane, duration_ns AS DurationNs
FROM device_operations o
LEFT JOIN rocprof_copy_names w ON w.direction = o.direction COLLATE NOCASE
WHERE kind IN ('copy', 'fill');

CREATE VIEW OPS AS
SELECT start_ns AS BeginNs, end_ns AS EndNs, d.number AS "dev-id", ifnull(queue - 1, 0) AS "queue-id",
       o.name AS Name, pid, tid, ifnull(region, '') AS "roctx-range", ifnull(stream - 1, 0) AS "stream-id",
       call_id AS "Index", '' AS Data, 6 + d.number AS __section, ifnull(queue - 1, 0) AS __lane,
       duration_ns AS DurationNs
FROM device_operations o
JOIN devices d ON d.id = device_id
WHERE kind = 'kernel';

CREATE VIEW rocTX AS
SELECT m.start_ns AS BeginNs, m.start_ns + m.duration_ns AS EndNs, p.pid, t.tid, n.text AS Name, m.id AS "Index",
       0 AS __section, t.tid AS __lane
FROM markers m
JOIN names n ON n.id = m.name_id
JOIN processes p ON p.id = m.process_id
LEFT JOIN threads t ON t.id = m.thread_id;

CREATE VIEW rocprof_totals AS
SELECT CASE WHEN kind = 'call' THEN backend WHEN kind = 'kernel' THEN kind ELSE 'copy' END AS part,
       ifnull(w.name, t.name) AS name, calls, time_ns
FROM totals t
LEFT JOIN rocprof_copy_names w ON w.direction = t.direction COLLATE NOCASE
WHERE kind IN ('kernel', 'copy', 'fill')
   OR kind = 'call'
      AND (t.backend NOT IN (SELECT backend FROM traced_functions) OR t.name IN (SELECT name FROM traced_functions));
