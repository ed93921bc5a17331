// PC samples: each kernel's line of advice, and its instructions with what their waves did.

const sumOfCounts = (counts) => sum(Object.values(counts ?? {}), (each) => each);

function mainStall({stalled, samples}) {
  const [reason, stalls] = Object.entries(stalled ?? {}).sort((a, b) => b[1] - a[1])[0] ?? [];
  return reason && `${reason.replaceAll("_", " ")} ${percent(stalls / samples)}`;
}

function stallSection(report) {
  // With --per-xcc, each of a kernel's rows repeats its advice.
  const advised = new Map((report.pc_sample_kernels ?? []).filter((row) => row.advice).map((row) => (
    [JSON.stringify([row.kernel, row.advice]), row])));
  if (!advised.size) return null;
  return section("Why waves stall", null,
    [...advised.values()].map((row) => html("p", {}, html("code", {}, row.kernel), `: ${row.advice}`)));
}

function instructionSection(report) {
  const rows = [...report.pc_samples ?? []].sort((a, b) => b.samples - a.samples);
  const hasSeveralDevices = new Set(rows.map((row) => row.device)).size > 1;
  return tableSection("PC samples", rows, [column("Kernel", "kernel", {long: true}),
    column("Function", (row) => row.symbol === row.kernel ? null : row.symbol, {long: true}),
    column("Instruction", "instruction", {long: true}),
    column("Offset", "offset", {format: (offset) => `+0x${offset.toString(16)}`}),
    column("Source", (row) => row.file && place(row), {long: true}),
    column("Samples", "samples", {format: count, bar: true}),
    column("Issued", (row) => row.issued && sumOfCounts(row.issued) / row.samples, {format: percent}),
    column("Main stall", mainStall), column("Waves", "waves", {format: (waves) => waves.toFixed(1)}),
    column("XCC", "xcc", {format: String}),
    column("Device", (row) => hasSeveralDevices ? row.device : null, {format: String})], report.omitted?.pc_samples);
}
