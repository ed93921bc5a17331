-- The views of rocprofv3's database, with its columns and units. What we do not record is NULL.
-- Scripts join an operation to its call by stack_id or by corr_id, so both are the id of the call.

CREATE VIEW device_operations AS
SELECT o.id, s.kind, n.text AS name, s.direction, q.device_id, q.process_id, p.host_id, p.rank, p.pid, t.tid,
       o.call_id, r.text AS region, o.submit_ns, o.start_ns, o.start_ns + o.duration_ns AS end_ns, o.duration_ns,
       o.bytes, o.dispatch, q.number AS queue, q.stream, q.label, s.name_id, s.grid_x, s.grid_y, s.grid_z,
       s.workgroup_x, s.workgroup_y, s.workgroup_z, s.vgprs, s.agprs, s.sgprs, s.lds_bytes, s.scratch_bytes,
       s.wave_size, s.source_device_id, s.target_device_id, p.guid
FROM operations o
JOIN shapes s ON s.id = o.shape_id
JOIN names n ON n.id = s.name_id
JOIN queues q ON q.id = o.queue_id
JOIN processes p ON p.id = q.process_id
LEFT JOIN threads t ON t.id = o.thread_id
LEFT JOIN names r ON r.id = o.region_id;

CREATE VIEW regions AS
SELECT c.id, p.guid, f.domain AS category, f.name, p.host_id AS nid, p.pid, t.tid,
       c.start_ns AS start, c.start_ns + c.duration_ns AS "end", c.duration_ns AS duration, c.id AS event_id,
       c.id AS stack_id, ifnull(c.parent_id, 0) AS parent_stack_id, c.id AS corr_id, '{}' AS extdata,
       '{}' AS call_stack, '{}' AS line_info
FROM calls c
JOIN functions f ON f.id = c.function_id
JOIN threads t ON t.id = c.thread_id
JOIN processes p ON p.id = t.process_id
UNION ALL
SELECT m.id, p.guid, 'MARKER_CORE_API', n.text, p.host_id, p.pid, t.tid, m.start_ns,
       m.start_ns + m.duration_ns, m.duration_ns, m.id, m.id, ifnull(m.parent_id, 0), m.id,
       json_object('message', n.text), '{}', '{}'
FROM markers m
JOIN names n ON n.id = m.name_id
JOIN processes p ON p.id = m.process_id
LEFT JOIN threads t ON t.id = m.thread_id;

CREATE VIEW kernels AS
SELECT o.id, guid, tid, 'KERNEL_DISPATCH' AS category, ifnull(region, '') AS region,
       o.name, o.host_id AS nid, pid, d.id AS agent_abs_index, d.id AS agent_log_index,
       d.number AS agent_type_index, d.type AS agent_type, NULL AS code_object_id, name_id AS kernel_id,
       dispatch AS dispatch_id, ifnull(stream - 1, 0) AS stream_id, ifnull(queue, 0) AS queue_id,
       'Queue ' || queue AS queue, label AS stream, start_ns AS start, end_ns AS "end", duration_ns AS duration,
       grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z, lds_bytes AS lds_size,
       scratch_bytes AS scratch_size, vgprs AS vgpr_count, agprs AS accum_vgpr_count, sgprs AS sgpr_count,
       NULL AS static_lds_size, NULL AS static_scratch_size, call_id AS stack_id, 0 AS parent_stack_id,
       call_id AS corr_id
FROM device_operations o
JOIN devices d ON d.id = device_id
WHERE kind = 'kernel';

CREATE VIEW memory_copies AS
SELECT o.id, guid, 'MEMORY_COPY' AS category, o.host_id AS nid, pid, tid,
       start_ns AS start, end_ns AS "end", duration_ns AS duration,
       ifnull(w.long_name, 'MEMORY_COPY_NONE') AS name, region AS region_name,
       ifnull(stream - 1, 0) AS stream_id, ifnull(queue, 0) AS queue_id, label AS stream_name,
       'Queue ' || queue AS queue_name, bytes AS size,
       ifnull(dst.name, 'CPU') AS dst_device, ifnull(dst.id, 0) AS dst_agent_abs_index,
       ifnull(dst.id, 0) AS dst_agent_log_index, ifnull(dst.number, 0) AS dst_agent_type_index,
       ifnull(dst.type, 'CPU') AS dst_agent_type, NULL AS dst_address,
       ifnull(src.name, 'CPU') AS src_device, ifnull(src.id, 0) AS src_agent_abs_index,
       ifnull(src.id, 0) AS src_agent_log_index, ifnull(src.number, 0) AS src_agent_type_index,
       ifnull(src.type, 'CPU') AS src_agent_type, NULL AS src_address,
       call_id AS stack_id, 0 AS parent_stack_id, call_id AS corr_id
FROM device_operations o
LEFT JOIN directions w ON w.name = direction
LEFT JOIN devices dst ON dst.id = ifnull(target_device_id, device_id) AND ifnull(direction, '') NOT LIKE '%H'
LEFT JOIN devices src ON src.id = ifnull(source_device_id, device_id) AND ifnull(direction, '') NOT LIKE 'H%'
WHERE kind = 'copy';

CREATE VIEW top_kernels AS
-- Microseconds.
SELECT name, sum(calls) AS total_calls, sum(time_ns) / 1000.0 AS total_duration,
       sum(time_ns) / 1000.0 / sum(calls) AS average,
       sum(time_ns) * 100.0 / (SELECT sum(time_ns) FROM totals WHERE kind = 'kernel') AS percentage
FROM totals
WHERE kind = 'kernel'
GROUP BY name
ORDER BY total_duration DESC, name;

CREATE VIEW top AS
-- Microseconds.
SELECT ifnull(w.long_name, t.name) AS name, sum(calls) AS total_calls, sum(time_ns) / 1000.0 AS total_duration,
       sum(time_ns) / 1000.0 / sum(calls) AS average,
       sum(time_ns) * 100.0 / (SELECT sum(time_ns) FROM totals) AS percentage
FROM totals t
LEFT JOIN directions w ON kind = 'copy' AND w.name = direction
WHERE kind != 'traffic'
GROUP BY 1
ORDER BY total_duration DESC, 1;

CREATE VIEW busy AS
-- Nanoseconds. Operations that overlap are each counted, so Busy can exceed 1.
SELECT d.id AS agent_id, d.type, sum(duration_ns) AS GpuTime, WallTime, sum(duration_ns) * 1.0 / WallTime AS Busy
FROM operations o
JOIN queues q ON q.id = o.queue_id
JOIN devices d ON d.id = q.device_id
JOIN (SELECT max(start_ns + duration_ns) - min(start_ns) AS WallTime FROM operations)
GROUP BY d.id;

CREATE VIEW counters_collection AS
SELECT o.id, guid, dispatch AS dispatch_id, name_id AS kernel_id,
       call_id AS correlation_id, pid, tid, device_id AS agent_id, ifnull(queue, 0) AS queue_id,
       o.name AS kernel_name, c.name AS counter_name, value, start_ns AS start, end_ns AS "end",
       duration_ns AS duration, (1 << 40) + o.id AS event_id, call_id AS stack_id, 0 AS parent_stack_id,
       d.id AS agent_abs_index, d.id AS agent_log_index, d.number AS agent_type_index, d.type AS agent_type,
       grid_x AS grid_size_x, grid_y AS grid_size_y, grid_z AS grid_size_z, grid_x * grid_y * grid_z AS grid_size,
       ifnull(region, '') AS kernel_region, workgroup_x AS workgroup_size_x, workgroup_y AS workgroup_size_y,
       workgroup_z AS workgroup_size_z, workgroup_x * workgroup_y * workgroup_z AS workgroup_size,
       lds_bytes AS lds_block_size, scratch_bytes AS scratch_size, vgprs AS vgpr_count, agprs AS accum_vgpr_count,
       sgprs AS sgpr_count, c.name AS counter_symbol, 'KERNEL_DISPATCH' AS category, o.host_id AS nid
FROM dispatch_counters c
JOIN device_operations o ON o.id = operation_id
JOIN devices d ON d.id = device_id
WHERE xcc IS NULL;
