// Puts the page together from the JSON report: the conclusion first, then whatever else the run has.

const report = JSON.parse(document.getElementById("report").textContent);
const table = (title, key, columns, rows = report[key]) =>
  tableSection(title, rows, columns ?? plainColumns(rows ?? []), report.omitted?.[key]);

const nameColumn = column("Name", (row) => row.name + (!row.direction || /^(unknown|fill)$/.test(row.direction) ||
  row.name.includes(row.direction) ? "" : ` (${row.direction})`), {long: true});
const apiColumn = column("API", (row) => row.backend && row.backend + (row.caller && row.caller !== "program" ? `, called by ${row.caller}` : ""));
const placeColumns = [column("Host", "host"), ...["Rank", "PID", "TID", "Device"].map((title) => column(title, title.toLowerCase(), {format: String}))];
const timeColumns = [timeColumn("Time", "time_ns", {bar: true}), countColumn("Calls", "calls"),
  timeColumn("Average", (row) => row.time_ns / row.calls), timeColumn("Median", "p50_ns"), timeColumn("99%", "p99_ns"), timeColumn("Max", "max_ns")];

function conclusionSection() {
  return section("Conclusion", null, (report.conclusion ?? []).map((sentence) =>
    html("p", {}, sentence.startsWith("iprof-c -r ") ? html("code", {}, sentence) : sentence)),
    report.hint && html("p", {}, report.hint.replace(/^./, (letter) => letter.toUpperCase())),
    report.warnings.map((text) => html("p", {class: "bad"}, `Warning: ${text}`)));
}

function adviceSection() {
  if (!report.advice?.length) return null;
  return section("Advice", null, html("ol", {}, report.advice.map((finding) => html("li", {},
    html("strong", {}, finding.rule), finding.at_stake && `: ${finding.at_stake}`,
    html("p", {}, finding.evidence), finding.callsite && html("p", {}, "At ", html("code", {}, place(finding.callsite))),
    html("p", {}, html("strong", {class: "good"}, "Change: "), finding.change)))));
}

function deviceSection() {
  const durations = report.device.flatMap((row) => (row.histogram ?? []).map((bar) => Math.max(bar[0], 1)));
  const range = [Math.min, Math.max].map((extreme) => durations.reduce((a, b) => extreme(a, b), durations[0]));
  const isSampled = report.device.some((row) => row.timed < row.calls);
  const rows = report.device.map((row) => row.timed ? row : {...row, time_ns: row.time_ns || undefined, max_ns: undefined});
  const shown = table("Kernels and copies", "device", [nameColumn, ...timeColumns,
    countColumn("Timed", (row) => isSampled ? row.timed : null),
    column("Error bound", (row) => row.error_ns / row.time_ns, {format: (share) => `±${percent(share)}`}),
    column("Distribution", (row) => row.histogram && row.p99_ns / row.p50_ns, {draw: (row) => histogramChart(row, range)}),
    column("Grid", (row) => row.grid?.join("x")), column("Workgroup", (row) => row.workgroup?.join("x")), ...placeColumns], rows);
  if (isSampled)
    shown.append(note("With --sample-kernels, the time of a row that was not timed in full is an estimate. The charts, " +
      "the advice and the device times of ranges and call sites have only what was timed."));
  return shown;
}

function ownCodeSection() {
  const states = {running: "running", waiting: "blocked", other_threads: "another thread, meanwhile"};
  const rows = (report.breakdown ?? []).flatMap((device) => (device.own_code ?? []).map((row) => ({...row, device})));
  return tableSection("Own code while the device idled", rows, [column("Site", (row) => place(row) || "(unknown)", {long: true}),
    column("State", (row) => states[row.state]), timeColumn("Time", "time_ns", {bar: true}),
    column("Device", (row) => report.breakdown.length > 1 ? deviceTitle(row.device) : null)]);
}

function gapColumns() {
  const mostly = (gap) => Object.keys(gap.idle).reduce((a, b) => gap.idle[b] > gap.idle[a] ? b : a);
  return [timeColumn("Idle for", "idle_ns", {bar: true}), timeColumn("Starting at", "start_ns"),
    column("Device", (gap) => report.breakdown.length > 1 ? deviceTitle(gap) : null),
    column("The host was", (gap) => gap.call ? `in ${gap.call}` : IDLE_CAUSES[mostly(gap)] ?? mostly(gap)),
    column("Range", "range", {long: true}), column("Until", (gap) => gap.next ?? "the end", {long: true}),
    column("Site", (gap) => gap.callsite && place(gap.callsite), {long: true})];
}

function runSections() {
  const bar = {bar: true};
  const waits = new Map((report.copy_calls ?? []).map((row) => [row.name, row.wait_ns]));
  return [
    conclusionSection(), adviceSection(), stallSection(report), activitySection(report), breakdownSection(report), deviceSection(),
    table("API calls", "api", [nameColumn, apiColumn, ...timeColumns, countColumn("Errors", (row) => row.errors || null),
      timeColumn("Waiting", (row) => row.caller === "program" && !row.pid && waits.get(row.name) || null), ...placeColumns]),
    table("Call sites", "callsites", [column("Site", place, {long: true}), column("Call", "name"), timeColumn("Host time", "time_ns", bar),
      countColumn("Calls", "calls"), timeColumn("Device time", (row) => row.device_ns || null, bar), ...placeColumns]),
    flameSection(report), ownCodeSection(), table("CPU", "cpu"),
    table("Markers", "markers", [nameColumn, ...timeColumns, timeColumn("Device time", "device_ns", bar), ...placeColumns]),
    table("Ranks", "ranks", [column("Rank", "rank", {format: String}), column("Host", "host"), timeColumn("Wall", "wall_ns", bar),
      timeColumn("Kernels", "kernels_ns", bar), timeColumn("Copies", "copies_ns", bar), timeColumn("In calls", "calls_ns", bar),
      timeColumn("Of that, waiting", "waiting_ns", bar)]),
    table("Time per rank", "spread", [nameColumn, timeColumn("Min", "min_ns"), timeColumn("Mean", "mean_ns", bar), timeColumn("Max", "max_ns"),
      countColumn("Max / mean", (row) => row.max_ns / row.mean_ns), column("Slowest rank", "slowest_rank", {format: String})]),
    table("Communication", "communication"), rooflineSection(report), table("Longest gaps", "gaps", gapColumns()),
    table("Memory traffic", "traffic", [nameColumn, apiColumn, column("Bytes", "bytes", {format: size, bar: true}), countColumn("Calls", "calls"),
      column("Average", (row) => row.bytes / row.calls, {format: size}), ...placeColumns]),
    table("Failed calls", "failures", null, report.failures.filter((row) => row.caller === "program")),
    table("Unfinished", "unfinished"), table("Counters", "counters"), table("Page faults", "page_faults"), instructionSection(report),
  ];
}

function diffSections() {
  const columns = (stem, format) => [nameColumn, apiColumn, countColumn("Calls A", "calls_a"), countColumn("Calls B", "calls_b"),
    column("A", `${stem}_a`, {format}), column("B", `${stem}_b`, {format}),
    column("Change", (row) => row[`${stem}_b`] - row[`${stem}_a`], {bar: true, format: (change) => (change > 0 ? "+" : "") + format(change)}),
    column("B / A", (row) => !row.calls_a ? Infinity : !row.calls_b ? 0 : row.ratio,
      {format: (ratio) => ratio === Infinity ? "new" : ratio ? `${ratio.toPrecision(3)}x` : "gone"}),
    column("Noise", (row) => row.noise?.amount, {format: (noise) => `±${format(noise)}`}),
    column("Beyond noise", (row) => row.noise && (row.noise.exceeded ? "yes" : "no"))];
  const runs = ["A", "B"].flatMap((side) => report[`runs_${side.toLowerCase()}`].map((run) => ({side, ...run})));
  return [conclusionSection(),
    tableSection("Runs", runs, [column("Side", "side"), column("Run", "run", {long: true}), timeColumn("Wall", "wall_ns", {bar: true}),
      timeColumn("Device time", "device_ns", {bar: true})]),
    table("Kernels and copies", "device", columns("time_ns", duration)), table("API calls", "api", columns("time_ns", duration)),
    table("Call sites", "callsites", [column("Site", (row) => place({...row, line: row.line_b || row.line_a}), {long: true}),
      ...columns("time_ns", duration).filter((each) => each.title !== "B / A")]),
    table("Markers", "markers", columns("time_ns", duration)), table("Memory traffic", "traffic", columns("bytes", size))];
}

function header() {
  const command = (words) => words.join(" ").replace(/^(.{200}).+/su, "$1…");
  if (report.runs_a) {
    document.title = "iprof-c: comparison";
    return html("header", {}, html("h1", {}, `A: ${command(report.command_a)}`), html("h1", {}, `B: ${command(report.command_b)}`));
  }
  document.title = `iprof-c: ${visible(command(report.command))}`;
  const facts = [report.run, report.metadata?.started, `wall ${duration(report.wall_ns)}`,
    report.window && `from ${duration(report.window.from_ns)} to ${duration(report.window.to_ns)}`, report.selection,
    ...new Set((report.metadata?.devices ?? []).map((device) => device.gpu && device.product || device.name))];
  return html("header", {}, html("h1", {}, command(report.command)), note(
    html("strong", {class: report.complete ? "good" : "bad"}, report.complete ? "Complete" : "Incomplete"),
    facts.filter(Boolean).map((fact) => ` · ${fact}`)));
}

const sections = (report.runs_a ? diffSections() : runSections()).filter(Boolean);
const links = sections.map((each) => html("a", {href: `#${each.id}`}, each.querySelector("h2").textContent));
document.querySelector("main").replaceChildren(header(), html("nav", {"aria-label": "Sections"}, links), ...sections);
