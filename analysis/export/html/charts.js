// The page's pictures: device activity, the breakdown, histograms, the flame graph and the roofline.

const IDLE_CAUSES = {
  building: "building programs", setting_up: "setting up", allocating: "allocating", launching: "launching",
  copying: "in copy calls", waiting: "waiting", other_calls: "in other calls", own_code: "in its own code",
  tracer: "held up by iprof-c",
};
const SPAN_TITLES = {run: "Whole run", kernels: "First kernel to last", loop: "After warm-up"};

const colour = (key) => `var(--${key}, var(--other_calls))`;

// `parts` are [key of the colour, label].
const legend = (parts) => html("div", {class: "legend"},
  parts.map(([key, label]) => html("span", {}, html("i", {style: `background: ${colour(key)}`}), label)));

// A section with a button for each of `views`, which maps a key of SPAN_TITLES to its elements.
function spanSection(title, views, ...after) {
  const keys = Object.keys(views).filter((key) => views[key].length), body = html("div", {});
  if (!keys.length) return null;
  function choose(index) {
    buttons.forEach((button, each) => button.setAttribute("aria-pressed", each === index));
    body.replaceChildren(...views[keys[index]]);
  }
  const buttons = keys.map((key, index) => html("button", {class: "control", click: () => choose(index)}, SPAN_TITLES[key]));
  choose(keys.length - 1);
  return section(title, html("div", {}, buttons.map((button) => [button, " "])), body, after);
}

// Each slice of time is a column: the share with kernels, and above it the share with only copies.
function activityChart(row) {
  const slices = row.kernels.length;
  const area = (key, heights) => svg("path", {fill: colour(key),
    d: `M0 1000${heights.map((height) => `V${1000 - height}h1`).join("")}V1000z`});
  const busy = sum(row.busy, (share) => share) / slices / 1000;
  return html("div", {}, html("h3", {}, row.title),
    svg("svg", {class: "chart", viewBox: `0 0 ${slices} 1000`, preserveAspectRatio: "none", role: "img",
      "aria-label": `${row.title} is busy ${percent(busy)} of this time`}, area("copies", row.busy), area("kernels", row.kernels)),
    html("div", {class: "axis faint"}, [0, 1, 2, 3, 4].map((quarter) =>
      html("span", {}, duration(row.start_ns + (row.end_ns - row.start_ns) * quarter / 4)))));
}

function activitySection(report) {
  const charts = (span) => (report.activity ?? []).filter((row) => row.span === span).map(activityChart);
  return spanSection("Device activity", {run: charts("run"), kernels: charts("kernels")},
    legend([["kernels", "Kernels"], ["copies", "Copies only"]]), note("The height is the share of that moment in which the device was busy."));
}

function breakdownBar(title, times, otherCall) {
  const parts = [["kernels", "Kernels", times.kernels_ns], ["both", "Both at once", times.both_ns], ["copies", "Copies", times.copies_ns],
    ...Object.entries(times.idle).sort((a, b) => b[1] - a[1]).map(([key, ns]) => [key,
      `Idle, host ${IDLE_CAUSES[key] ?? key.replaceAll("_", " ")}${key === "other_calls" && otherCall ? ` (most in ${otherCall})` : ""}`, ns]),
  ].filter(([, , ns]) => ns >= times.whole_ns / 1000);
  const label = ([, name, ns]) => `${name} ${percent(ns / times.whole_ns)}`;
  return html("div", {}, html("h3", {}, title, html("span", {class: "faint"}, ` ${duration(times.whole_ns)}`)),
    html("div", {class: "stack"}, parts.map((part) => html("div", {title: `${label(part)}, ${duration(part[2])}`,
      style: `flex: ${part[2] / times.whole_ns * 1000}; background: ${colour(part[0])}`}))),
    legend(parts.map((part) => [part[0], label(part)])));
}

function breakdownSection(report) {
  const devices = report.breakdown ?? [];
  return spanSection("Where the time went", {
    run: devices.map((row) => breakdownBar(deviceTitle(row), row, row.other_call)),
    kernels: devices.filter((row) => row.kernel_span).map((row) => breakdownBar(deviceTitle(row), row.kernel_span)),
    loop: devices.some((row) => row.after_warm_up) ? devices.filter((row) => row.kernel_span).map((row) =>
      breakdownBar(deviceTitle(row), row.after_warm_up ?? row.kernel_span)) : [],
  });
}

// `histogram` is a list of [duration, count], four to a doubling. All rows of a table share the axis `range`.
function histogramChart(row, [low, high]) {
  const slot = (ns) => Math.round(4 * Math.log2(Math.max(ns, 1) / low)), most = Math.max(...row.histogram.map((bar) => bar[1]));
  const title = `From ${duration(row.min_ns)} to ${duration(row.max_ns)}; the axis is logarithmic, from ${duration(low)} to ${duration(high)}`;
  return svg("svg", {viewBox: `0 0 ${slot(high) + 1} 100`, preserveAspectRatio: "none", role: "img"}, svg("title", {}, title),
    row.histogram.map(([ns, calls]) => {
      const height = 6 + 94 * calls / most;
      return svg("rect", {x: slot(ns), y: 100 - height, width: 1, height});
    }));
}

// `frames` come depth first, each with its `depth`. Gives the root of their tree.
function flameTree(frames) {
  const path = [{name: "All", time_ns: sum(frames.filter((frame) => !frame.depth), (frame) => frame.time_ns), depth: -1, children: []}];
  for (const frame of frames) {
    const node = {...frame, parent: path[frame.depth], children: []};
    node.parent.children.push(node);
    path[frame.depth + 1] = node;
  }
  return path[0];
}

// One stop for the Tab key; the arrow keys move inside.
function flameSection(report) {
  if (!report.flame?.length) return null;
  const ROW = 20, root = flameTree(report.flame), graph = html("div", {class: "flame"}), status = html("p", {role: "status"});
  const hue = (name) => 18 + [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 997, 0) % 36;
  const describe = (node) => `${node.name}: ${duration(node.time_ns)}` +
    (node.parent ? `, ${percent(node.time_ns / node.parent.time_ns)} of ${node.parent.name}` : "");

  function move(event, node) {
    const siblings = node.parent?.children ?? [], index = siblings.indexOf(node);
    const moves = {ArrowUp: node.parent, ArrowDown: node.children[0], ArrowLeft: siblings[index - 1], ArrowRight: siblings[index + 1]};
    if (!(event.key in moves)) return;
    event.preventDefault();
    moves[event.key]?.button?.focus();
  }

  function add(node, left, width) {
    const tell = () => { status.textContent = visible(describe(node)); };
    node.button = html("button", {tabindex: -1, title: describe(node), focus: tell, mouseenter: tell,
      keydown: (event) => move(event, node), click: () => zoom(node).focus(),
      style: `left: ${left}%; width: ${width}%; top: ${(node.depth + 1) * ROW}px; background: hsl(${hue(node.name)} 85% 72%)`}, node.name);
    graph.append(node.button);
  }

  // Gives the greatest depth.
  function addTree(node, left, width) {
    add(node, left, width);
    let deepest = node.depth;
    for (const child of node.children) {
      const share = width * child.time_ns / node.time_ns;
      deepest = Math.max(deepest, addTree(child, left, share));
      left += share;
    }
    return deepest;
  }

  function zoom(node) {
    graph.replaceChildren();
    for (let outer = node.parent; outer; outer = outer.parent) add(outer, 0, 100);
    graph.style.height = `${(addTree(node, 0, 100) + 2) * ROW}px`;
    node.button.tabIndex = 0;
    status.textContent = visible(describe(node));
    return node.button;
  }

  zoom(root);
  return section("Flame graph", null, note("Callers are above what they call. Click a frame, or use the arrow keys and Enter, to zoom."), graph, status);
}

// The peaks follow from each kernel's rates and its shares of them. Kernels of different precision have different roofs.
function rooflineChart(points) {
  const WIDTH = 640, HEIGHT = 340, LEFT = 100, BOTTOM = 40;
  const rate = (point) => point.flops / point.time_ns * 1e9;
  const bandwidth = points[0].bytes / points[0].time_ns * 1e9 / (points[0].memory_percent / 100);
  const roofs = [...new Set(points.map((point) => Number((rate(point) / (point.compute_percent / 100)).toPrecision(2))))];
  const decades = (values) => [Math.floor(Math.log10(Math.min(...values)) - 0.1), Math.ceil(Math.log10(Math.max(...values)) + 0.1)];
  const [x0, x1] = decades([...points.map((point) => point.flops_per_byte), ...roofs.map((roof) => roof / bandwidth)]);
  const [y0, y1] = decades([...points.map(rate), ...roofs, bandwidth * 10 ** x0]);
  const x = (value) => LEFT + (Math.log10(value) - x0) / (x1 - x0) * (WIDTH - LEFT - 20);
  const y = (value) => HEIGHT - BOTTOM - (Math.log10(value) - y0) / (y1 - y0) * (HEIGHT - BOTTOM - 10);
  const steps = (from, to) => Array.from({length: to - from + 1}, (_, step) => 10 ** (from + step));
  const flops = (value) => scaled(value, ["", "k", "M", "G", "T", "P"].map((prefix) => `${prefix}FLOP/s`)).replace(".00", "");
  const line = (d, stroke) => svg("path", {d, stroke, fill: "none"});
  return [html("h3", {}, deviceTitle(points[0])), svg("svg", {class: "roofline", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Roofline"},
    steps(x0, x1).map((value) => [line(`M${x(value)} 10V${HEIGHT - BOTTOM}`, "var(--rule)"),
      svg("text", {x: x(value), y: HEIGHT - BOTTOM + 15, "text-anchor": "middle"}, count(value))]),
    steps(y0, y1).map((value) => [line(`M${LEFT} ${y(value)}H${WIDTH - 20}`, "var(--rule)"),
      svg("text", {x: LEFT - 6, y: y(value) + 4, "text-anchor": "end"}, flops(value))]),
    svg("text", {x: (LEFT + WIDTH) / 2, y: HEIGHT - 5, "text-anchor": "middle"}, "FLOPs per byte"),
    roofs.map((roof) => line(`M${LEFT} ${y(bandwidth * 10 ** x0)}L${x(roof / bandwidth)} ${y(roof)}H${WIDTH - 20}`, "var(--ink)")),
    points.map((point, index) => [
      svg("circle", {cx: x(point.flops_per_byte), cy: y(rate(point)), r: 5, fill: colour("kernels")}, svg("title", {}, `${point.kernel}: ${flops(rate(point))}`)),
      index < 8 && svg("text", {x: x(point.flops_per_byte) + 8, y: y(rate(point)) + 4}, point.kernel.slice(0, 24))]))];
}

function rooflineSection(report) {
  const points = (report.roofline ?? []).filter((point) => point.flops > 0 && point.bytes > 0);
  const devices = [...new Set(points.map(deviceTitle))];
  return points.length ? section("Roofline", null,
    devices.map((title) => rooflineChart(points.filter((point) => deviceTitle(point) === title)))) : null;
}
