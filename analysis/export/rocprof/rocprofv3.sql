-- Three of our tables have the names of views of rocprofv3. In its database the views take those names.

ALTER TABLE processes RENAME TO iprof_processes;
ALTER TABLE threads RENAME TO iprof_threads;
ALTER TABLE samples RENAME TO iprof_samples;

CREATE VIEW processes AS
SELECT nid, machine_id, system_name, hostname, release AS system_release, version AS system_version, p.guid, ppid,
       pid, init, start, "end", fini, command
FROM rocpd_info_process p
JOIN rocpd_info_node n ON n.id = nid;

CREATE VIEW threads AS
SELECT t.nid, machine_id, system_name, hostname, release AS system_release, version AS system_version, p.guid,
       p.ppid, p.pid, tid, t.start, t."end", t.name
FROM rocpd_info_thread t
JOIN rocpd_info_process p ON p.id = t.pid
JOIN rocpd_info_node n ON n.id = t.nid;

CREATE VIEW samples AS
-- A mark is a row of regions with no duration, so this has no rows.
SELECT id, guid, category, name, nid, pid, tid, start AS timestamp, event_id, stack_id, parent_stack_id, corr_id,
       extdata, call_stack, line_info
FROM regions WHERE 0;
