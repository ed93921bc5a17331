-- The rocpd_* tables of rocprofv3's database (schema 3) as views of ours, and its views that are made of them.
-- What we do not record is NULL. As there, `pid` and `tid` are ids of rocpd_info_process and rocpd_info_thread.
--
-- Ids that share a column come from separate ranges:
--   strings  0 is empty; names keep theirs; functions are from 2^32, and categories and directions from 2^33
--   events   calls and markers keep theirs; operations are from 2^40, and allocations from 2^41
-- LIMIT -1 makes SQLite store a view and index it for a join, where it would else scan it for every row.

CREATE VIEW main_process AS
-- The rocpd_* views hold one run under one guid: that of the first process that used a device.
SELECT id, guid FROM processes ORDER BY id NOT IN (SELECT process_id FROM queues), id LIMIT 1;

CREATE VIEW categories AS
SELECT (2 << 32) + row_number() OVER (ORDER BY name) AS id, name
FROM (SELECT domain AS name FROM functions
      UNION SELECT long_name FROM directions
      UNION VALUES ('KERNEL_DISPATCH'), ('MEMORY_COPY'), ('MEMORY_COPY_NONE'), ('MEMORY_ALLOCATION'),
                   ('MARKER_CORE_API'));

CREATE VIEW placed_queues AS
-- Our queues are pairs of a hardware queue and a stream.
SELECT q.id, q.process_id, p.host_id, q.device_id, q.number, q.label, ifnull(q.stream - 1, 0) AS stream_id,
       min(q.id) OVER (PARTITION BY q.process_id, q.device_id, q.number) AS hardware_id,
       (SELECT min(id) FROM threads WHERE process_id = q.process_id) AS first_thread_id
FROM queues q
JOIN processes p ON p.id = q.process_id;

CREATE VIEW rocpd_metadata (id, tag, value) AS
VALUES (1, 'schema_version', '3'), (2, 'uuid', ''), (3, 'guid', (SELECT guid FROM main_process));

CREATE VIEW rocpd_string AS
SELECT id, (SELECT guid FROM main_process) AS guid, string
FROM (SELECT 0 AS id, '' AS string
      UNION ALL SELECT id, text FROM names
      UNION ALL SELECT (1 << 32) + id, name FROM functions
      UNION ALL SELECT id, name FROM categories)
LIMIT -1;

CREATE VIEW rocpd_info_node AS
SELECT id, (SELECT guid FROM main_process) AS guid, id AS hash, name AS machine_id, 'Linux' AS system_name,
       name AS hostname, NULL AS release, NULL AS version, NULL AS hardware_name, NULL AS domain_name
FROM hosts;

CREATE VIEW rocpd_info_process AS
SELECT id, (SELECT guid FROM main_process) AS guid, host_id AS nid, parent_pid AS ppid, pid, start_ns AS init,
       end_ns AS fini, start_ns AS start, end_ns AS "end", (SELECT command FROM run) AS command,
       '{}' AS environment, '{}' AS extdata
FROM processes;

CREATE VIEW rocpd_info_thread AS
SELECT t.id, (SELECT guid FROM main_process) AS guid, host_id AS nid, parent_pid AS ppid, p.id AS pid, tid, t.name,
       start_ns AS start, end_ns AS "end", '{}' AS extdata
FROM threads t
JOIN processes p ON p.id = process_id;

CREATE VIEW rocpd_info_agent AS
SELECT id, (SELECT guid FROM main_process) AS guid, host_id AS nid, (SELECT id FROM main_process) AS pid, type,
       id AS absolute_index, id AS logical_index, number AS type_index, NULL AS uuid, name, NULL AS model_name,
       NULL AS vendor_name, product AS product_name, product AS user_name, '{}' AS extdata
FROM (SELECT 0 AS id, 1 AS host_id, 'CPU' AS type, 0 AS number, 'CPU' AS name, NULL AS product
      UNION ALL SELECT id, host_id, type, number, name, product FROM devices)
LIMIT -1;

CREATE VIEW rocpd_info_queue AS
SELECT id, (SELECT guid FROM main_process) AS guid, host_id AS nid, process_id AS pid,
       ifnull('Queue ' || number, 'Copy engine') AS name, '{}' AS extdata
FROM placed_queues
WHERE id = hardware_id;

CREATE VIEW rocpd_info_stream AS
SELECT stream_id AS id, (SELECT guid FROM main_process) AS guid, host_id AS nid, min(process_id) AS pid,
       CASE WHEN stream_id THEN label ELSE 'Default Stream' END AS name, '{}' AS extdata
FROM placed_queues
GROUP BY stream_id;

CREATE VIEW rocpd_info_code_object
    (id, guid, nid, pid, agent_id, uri, load_base, load_size, load_delta, storage_type, extdata) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;

CREATE VIEW rocpd_info_kernel_symbol AS
SELECT name_id AS id, (SELECT guid FROM main_process) AS guid, 1 AS nid, (SELECT id FROM main_process) AS pid,
       NULL AS code_object_id, min(symbol.text) || '.kd' AS kernel_name, name.text AS display_name,
       NULL AS kernel_object, NULL AS kernarg_segment_size, NULL AS kernarg_segment_alignment,
       min(lds_bytes) AS group_segment_size, min(scratch_bytes) AS private_segment_size, max(sgprs) AS sgpr_count,
       max(vgprs) AS arch_vgpr_count, max(agprs) AS accum_vgpr_count, '{}' AS extdata
FROM shapes
JOIN names name ON name.id = name_id
JOIN names symbol ON symbol.id = symbol_id
WHERE kind = 'kernel'
GROUP BY name_id;

CREATE VIEW rocpd_info_pmc AS
SELECT min(rowid) AS id, (SELECT guid FROM main_process) AS guid, 1 AS nid, (SELECT id FROM main_process) AS pid,
       device_id AS agent_id, 'GPU' AS target_arch, NULL AS event_code, 0 AS instance_id, name, name AS symbol,
       NULL AS description, '' AS long_description, 'rocm' AS component, ifnull(unit, '') AS units,
       'ABS' AS value_type, NULL AS block, NULL AS expression, 0 AS is_constant, NULL AS is_derived, '{}' AS extdata
FROM kernel_counters
GROUP BY name;

CREATE VIEW rocpd_track (id, guid, nid, pid, tid, name_id, extdata) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;

CREATE VIEW rocpd_sample (id, guid, track_id, timestamp, event_id, extdata) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;

CREATE VIEW rocpd_event AS
SELECT e.id, (SELECT guid FROM main_process) AS guid, c.id AS category_id, stack_id, parent_stack_id,
       stack_id AS correlation_id, '{}' AS call_stack, '{}' AS line_info, extdata
FROM (SELECT c.id, domain AS category, c.id AS stack_id, ifnull(parent_id, 0) AS parent_stack_id, '{}' AS extdata
      FROM calls c JOIN functions f ON f.id = function_id
      UNION ALL
      SELECT m.id, 'MARKER_CORE_API', m.id, ifnull(parent_id, 0), json_object('message', text)
      FROM markers m JOIN names n ON n.id = name_id
      UNION ALL
      SELECT (1 << 40) + o.id, CASE kind WHEN 'kernel' THEN 'KERNEL_DISPATCH' ELSE 'MEMORY_COPY' END, call_id, 0, '{}'
      FROM operations o JOIN shapes s ON s.id = shape_id WHERE kind IN ('kernel', 'copy')
      UNION ALL
      SELECT (2 << 40) + id, 'MEMORY_ALLOCATION', call_id, 0, '{}' FROM allocations) e
JOIN categories c ON c.name = category
LIMIT -1;

CREATE VIEW rocpd_arg AS
SELECT (call_id << 16) + position AS id, (SELECT guid FROM main_process) AS guid, call_id AS event_id, position,
       '' AS type, name, value, '{}' AS extdata
FROM arguments
WHERE NOT is_result;

CREATE VIEW rocpd_pmc_event AS
SELECT c.rowid AS id, p.guid, (1 << 40) + operation_id AS event_id, p.id AS pmc_id, CAST(value AS REAL) AS value,
       '{}' AS extdata
FROM dispatch_counters c
JOIN rocpd_info_pmc p USING (name)
WHERE xcc IS NULL
LIMIT -1;

CREATE VIEW rocpd_region AS
SELECT r.id, (SELECT guid FROM main_process) AS guid, host_id AS nid, p.id AS pid, thread_id AS tid,
       r.start_ns AS start, r.start_ns + duration_ns AS "end", name_id, r.id AS event_id, '{}' AS extdata
FROM (SELECT c.id, process_id, thread_id, start_ns, duration_ns, (1 << 32) + function_id AS name_id
      FROM calls c JOIN threads t ON t.id = thread_id
      UNION ALL
      SELECT id, process_id, ifnull(thread_id, (SELECT min(id) FROM threads WHERE process_id = m.process_id)),
             start_ns, duration_ns, name_id
      FROM markers m) r
JOIN processes p ON p.id = process_id
LIMIT -1;

CREATE VIEW rocpd_kernel_dispatch AS
SELECT o.id, (SELECT guid FROM main_process) AS guid, host_id AS nid, process_id AS pid,
       ifnull(thread_id, first_thread_id) AS tid, device_id AS agent_id, name_id AS kernel_id,
       dispatch AS dispatch_id, hardware_id AS queue_id, stream_id, start_ns AS start, start_ns + duration_ns AS "end",
       scratch_bytes AS private_segment_size, lds_bytes AS group_segment_size, workgroup_x AS workgroup_size_x,
       workgroup_y AS workgroup_size_y, workgroup_z AS workgroup_size_z, grid_x AS grid_size_x, grid_y AS grid_size_y,
       grid_z AS grid_size_z, ifnull(region_id, 0) AS region_name_id, (1 << 40) + o.id AS event_id, '{}' AS extdata
FROM operations o
JOIN shapes s ON s.id = shape_id
JOIN placed_queues q ON q.id = o.queue_id
WHERE kind = 'kernel'
LIMIT -1;

CREATE VIEW rocpd_memory_copy AS
SELECT o.id, (SELECT guid FROM main_process) AS guid, host_id AS nid, process_id AS pid,
       ifnull(thread_id, first_thread_id) AS tid, start_ns AS start, start_ns + duration_ns AS "end", c.id AS name_id,
       CASE WHEN direction LIKE '%H' THEN 0 ELSE ifnull(target_device_id, device_id) END AS dst_agent_id,
       NULL AS dst_address,
       CASE WHEN direction LIKE 'H%' THEN 0 ELSE ifnull(source_device_id, device_id) END AS src_agent_id,
       NULL AS src_address, ifnull(bytes, 0) AS size, hardware_id AS queue_id, stream_id,
       ifnull(region_id, 0) AS region_name_id, (1 << 40) + o.id AS event_id, '{}' AS extdata
FROM operations o
JOIN shapes s ON s.id = shape_id
JOIN placed_queues q ON q.id = o.queue_id
LEFT JOIN directions w ON w.name = direction
JOIN categories c ON c.name = ifnull(long_name, 'MEMORY_COPY_NONE')
WHERE kind = 'copy'
LIMIT -1;

CREATE VIEW rocpd_memory_allocate AS
SELECT a.id, (SELECT guid FROM main_process) AS guid, host_id AS nid, process_id AS pid,
       ifnull(thread_id, (SELECT min(id) FROM threads WHERE process_id = a.process_id)) AS tid,
       ifnull(device_id, 0) AS agent_id, CASE WHEN bytes < 0 THEN 'FREE' ELSE 'ALLOC' END AS type, 'REAL' AS level,
       time_ns AS start, time_ns AS "end", address, abs(bytes) AS size, NULL AS queue_id, NULL AS stream_id,
       (2 << 40) + a.id AS event_id, '{}' AS extdata
FROM allocations a
JOIN processes p ON p.id = process_id
LIMIT -1;

CREATE VIEW kernel_symbols AS
SELECT s.id, s.guid, s.nid, p.pid, code_object_id, kernel_name, display_name, kernel_object, kernarg_segment_size,
       kernarg_segment_alignment, group_segment_size, private_segment_size, sgpr_count, arch_vgpr_count,
       accum_vgpr_count, s.id AS kernel_id, display_name AS formatted_kernel_name
FROM rocpd_info_kernel_symbol s
JOIN rocpd_info_process p ON p.id = s.pid;

CREATE VIEW region_args AS
SELECT r.id, r.guid, r.nid, p.pid, a.type, a.name, a.value
FROM rocpd_arg a
JOIN rocpd_region r ON r.event_id = a.event_id
JOIN rocpd_info_process p ON p.id = r.pid;

CREATE VIEW memory_allocations AS
SELECT m.id, m.guid, 'MEMORY_ALLOCATION' AS category, m.nid, p.pid, t.tid, m.start, m."end", 0 AS duration, m.type,
       level, a.name AS agent_name, absolute_index AS agent_abs_index, logical_index AS agent_log_index,
       type_index AS agent_type_index, a.type AS agent_type, m.address, size, queue_id, NULL AS queue_name, stream_id,
       NULL AS stream_name, call_id AS stack_id, 0 AS parent_stack_id, call_id AS corr_id
FROM rocpd_memory_allocate m
JOIN allocations USING (id)
JOIN rocpd_info_agent a ON a.id = agent_id
JOIN rocpd_info_process p ON p.id = m.pid
LEFT JOIN rocpd_info_thread t ON t.id = m.tid;

CREATE VIEW pmc_info AS
SELECT c.id, c.guid, c.nid, p.pid, agent_id AS agent_abs_index, is_constant, is_derived, name, description, block,
       expression
FROM rocpd_info_pmc c
JOIN rocpd_info_process p ON p.id = c.pid;

CREATE VIEW pmc_events AS
SELECT e.id, e.guid, pmc_id, e.event_id, 'KERNEL_DISPATCH' AS category, n.text AS name, k.nid, p.pid, dispatch_id,
       k.start, k."end", k."end" - k.start AS duration, c.name AS counter_name, value AS counter_value
FROM rocpd_pmc_event e
JOIN rocpd_info_pmc c ON c.id = pmc_id
JOIN rocpd_kernel_dispatch k ON k.event_id = e.event_id
JOIN names n ON n.id = kernel_id
JOIN rocpd_info_process p ON p.id = k.pid;
