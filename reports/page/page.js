// Fills the page from the data that gpugap put in it.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { report } = data;
const byId = (id) => document.getElementById(id);
const timeline = new Timeline(byId("timeline"), byId("tooltip"), explain);
const stepPlot = new StepPlot(byId("steps"), byId("tooltip"), goToStep);
const flame = new Flame(byId("flame"), byId("flame-caption"));
let deviceIndex = data.job?.device ?? report.straggler.device ?? 0;

const ofDevice = (rows) => rows.filter((row) => row.device === deviceIndex);

function legend(times) {
  return largestFirst(times).flatMap(([name, time]) => [swatch(name), element("span", `${name} ${formatTime(time)}`)]);
}

const causeLine = (causes) => element("p", ...legend(causes));

function hostLine(site) {
  const holder = site.holder ? `; held by ${formatPlace({ ...site.holder, package: "", state: site.state })}` : "";
  return element("code", `${site.state} ${formatTime(site.idle_ns)}: ${formatPlace(site) || "code with no stack"}${holder}`);
}

function explain(gap, slice) {
  const panel = byId("explanation");
  timeline.selected = gap;
  if (gap) {
    const calls = gap.calls.slice(0, 6).map((call) => `${call.api} ${formatTime(call.idle_ns)}`).join(", ");
    const facts = [
      calls && `Inside: ${calls}.`,
      gap.drained_by && `The queue ran empty during ${gap.drained_by}.`,
      gap.waited_on && `Probably held up by ${gap.waited_on} on another thread.`,
      gap.reason && `Likely reason: ${gap.reason}.`,
    ];
    panel.replaceChildren(
      element("strong", `${formatTime(gap.duration_ns)} idle, after ${gap.after || "the window's start"} ` +
        `and before ${gap.before || "the window's end"}`),
      causeLine(gap.causes), element("p", facts.filter(Boolean).join(" ")),
      ...(gap.cause === "host" && gap.host.length ? [] : [element("code", formatPlace(gap))]), ...gap.host.map(hostLine));
  } else if (slice && largestFirst(slice.causes).length) {
    panel.replaceChildren(
      element("strong", `No listed gap here. Idle time in the ${formatTime(slice.length)} around this point:`),
      causeLine(slice.causes));
  } else {
    panel.replaceChildren("Click a gap, or a finding above, to see it explained.");
  }
  timeline.draw();
}

function chooseDevice(index) {
  // The view stays on the same moment of a job.
  const shift = report.devices[deviceIndex].clock_ns - report.devices[index].clock_ns, { from, to } = timeline;
  byId("device").selectedIndex = deviceIndex = index;
  showDevice();
  if (data.job) timeline.show(from + shift, to + shift);
}

function showMark(mark) {
  timeline.selected = { start_ns: mark.start, duration_ns: mark.wait + mark.transfer };
  byId("explanation").replaceChildren(...explainMark(data, mark, chooseDevice));
  timeline.draw();
}

function goToWorstGap(finding) {
  if (finding.device !== deviceIndex) chooseDevice(finding.device);
  const gap = ofDevice(report.gaps).find((other) => other.start_ns === finding.worst_gap_ns);
  if (!gap) return;
  timeline.show(gap.start_ns - gap.duration_ns, gap.start_ns + 2 * gap.duration_ns);
  explain(gap);
  byId("timeline-section").scrollIntoView({ block: "nearest" });
}

function goToStep({ start, length }) {
  timeline.show(start - length / 10, start + length * 1.1);
  const inside = ofDevice(report.gaps).filter((gap) => gap.start_ns >= start && gap.start_ns < start + length);
  explain(inside.sort((a, b) => b.duration_ns - a.duration_ns)[0]);
}

function showSteps() {
  const points = data.steps.filter(([device]) => device === deviceIndex)
    .map(([, , , first, count, total, step, start, length]) => ({ first, count, mean: total / count, slowest: { step, start, length } }));
  const { tables } = data.details[deviceIndex].slow, { iterations, drift } = report.devices[deviceIndex];
  byId("steps-section").hidden = points.length < 2 && !tables.length;
  byId("steps").hidden = points.length < 2;
  byId("slow-tables").replaceChildren(...tables.map(titledTable));
  stepPlot.setPoints(points, 1.5 * Math.max(iterations.median_ns, drift?.first_ns ?? 0, drift?.last_ns ?? 0));
}

function findingItem(finding, title, saving) {
  const item = element("li", element("strong", element("span", title), " ", element("span", saving)));
  if (finding.worst_gap_ns !== null) {
    Object.assign(item, { tabIndex: 0, title: "Show its worst gap" });
    item.addEventListener("click", () => goToWorstGap(finding));
    item.addEventListener("keydown", (event) => event.key === "Enter" && goToWorstGap(finding));
  }
  return item;
}

function showVerdict() {
  const { first, all } = data.job?.verdict ?? data.verdicts[deviceIndex];
  const list = Object.assign(element("ol"), { id: "findings" });
  const parts = [];
  byId("show-all").parentNode.hidden = JSON.stringify(first) === JSON.stringify(all);
  for (const [tag, words, aside, code, finding] of byId("show-all").checked ? all : first) {
    // The page has a box for that option.
    const text = words.replace(/--all (shows [^.]*\.)$/, "“All findings” $1");
    if (tag === "li" && !list.children.length) parts.push(list);
    if (tag === "h1") byId("headline").textContent = text;
    else if (tag === "li") list.append(findingItem(report.findings[finding], text, aside));
    else if (tag === "div") list.lastChild.append(element(tag, text, ...(code ? [" ", element("code", code), ` ${aside ?? ""}`] : [])));
    else parts.push(element(tag, text));
  }
  byId("verdict").replaceChildren(...parts);
}

function phaseRow(device) {
  const { phases } = device;
  const text = (i) => (phases[i].steps ? `${phases[i].name || "loop"}: ${phases[i].steps} steps` : phases[i].kind);
  return {
    label: "Phases", colour: "range", text,
    starts: phases.map((phase) => phase.start_ns), lengths: phases.map((phase) => phase.end_ns - phase.start_ns),
  };
}

function stepRow() {
  const steps = data.steps.filter(([device]) => device === deviceIndex)
    .map(([, start, length, first, count]) => ({ start, length, first, last: first + count - 1 }));
  const text = (i) => (steps[i].last > steps[i].first ? `steps ${steps[i].first} to ${steps[i].last}` : `step ${steps[i].first}`);
  return { label: "Steps", colour: "range", text, starts: steps.map((step) => step.start), lengths: steps.map((step) => step.length) };
}

function gapRow() {
  const gaps = ofDevice(report.gaps).sort((a, b) => a.start_ns - b.start_ns);
  const names = Object.keys(report.devices[deviceIndex].causes);
  const slices = data.slices.filter(([device]) => device === deviceIndex).map(([, start, length, ...times]) =>
    ({ start, length, causes: Object.fromEntries(names.map((name, i) => [name, times[i]]).filter(([, time]) => time)) }));
  return {
    label: "Gaps, by cause", gaps, slices, text: (i) => gaps[i].cause,
    starts: gaps.map((gap) => gap.start_ns), lengths: gaps.map((gap) => gap.duration_ns),
  };
}

function trackRow(track) {
  const starts = [], lengths = [];
  for (let i = 0, start = 0; i < track.items.length; i += 3) {
    starts.push((start += track.items[i]));
    lengths.push(track.items[i + 1]);
  }
  const text = (i) => {
    const name = track.items[3 * i + 2];
    return name < 0 ? `${-name} merged` : data.names[name];
  };
  const label = track.kind === "stream" ? `GPU stream ${track.id}` : track.kind === "worker" ? `Worker ${track.id}`
    : track.depth ? "" : `Thread ${track.id} ${track.kind}`;
  return { label, starts, lengths, text, colour: { stream: "work", calls: "call", ranges: "range", worker: "range" }[track.kind] };
}

function summarise(device, gaps) {
  const listed = gaps.reduce((sum, gap) => sum + gap.duration_ns, 0), { summary } = data;
  const sentences = [
    data.ranks?.length && "Each rank's row shows its waiting and its transfers, on one clock; click one to see whom it waits for.",
    device.like !== null ? "Only a few ranks keep their details here; report on this one's own trace for them."
      : listed < device.idle_ns
      ? `The ${gaps.length.toLocaleString("en")} longest gaps, ${formatShare(listed, device.idle_ns)} of the idle time, are explained one by one` +
        (summary ? "; the rest are summed by cause." : ".")
      : "Every gap is explained.",
    !summary && "Streams and threads are drawn only when the page is made from a single trace.",
    summary && (summary.grain_ns
      ? `Of ${summary.events.toLocaleString("en")} events, runs shorter than ${formatTime(summary.grain_ns)} are merged, ` +
        "except around the longest gaps; 'gpugap export --format perfetto' keeps them all."
      : `The trace has ${summary.events.toLocaleString("en")} events; none is merged.`),
    summary?.hidden_tracks && `The ${summary.hidden_tracks} quietest tracks are left out.`,
    summary?.hidden_ranges && `${summary.hidden_ranges} deeply nested ranges are left out.`,
  ];
  byId("summary").textContent = sentences.filter(Boolean).join(" ");
}

function showWindow() {
  const device = report.devices[deviceIndex], last = timeline.rows[0].slices.at(-1);
  timeline.show(device.start_ns, last ? last.start + last.length : device.start_ns + device.window_ns);
}

// A job's set-up may be far longer than its steps.
function showFirstSteps() {
  const device = report.devices[deviceIndex], loop = device.phases[device.main_phase];
  if (loop) timeline.show(loop.start_ns, loop.start_ns + (loop.end_ns - loop.start_ns) * Math.min(1, 8 / loop.steps));
}

function showFlame() {
  const device = report.devices[deviceIndex], rows = ofDevice(report.host);
  byId("flame-section").hidden = rows.length === 0;
  byId("flame-states").replaceChildren(...legend(device.host_states));
  if (rows.length) flame.setRows(rows, device.host_states, byId("flame-whole").checked);
}

function showDevice() {
  const device = report.devices[deviceIndex];
  byId("extent").textContent = data.details[deviceIndex].extent;
  byId("transfers").replaceChildren(...data.details[deviceIndex].tables.map(titledTable));
  if (data.job) byId("causes-title").textContent = `Idle time by cause, in the whole window of ${data.deviceNames[deviceIndex]}`;
  else showVerdict();
  fillTable(byId("causes"), null, largestFirst(device.causes).map(([cause, time]) =>
    [element("span", swatch(cause), cause), formatTime(time), formatShare(time, device.idle_ns),
      swatch(cause, `${(95 * time) / device.idle_ns}%`)]));
  fillTable(byId("calls"), ["idle", "under busy GPU", "count", "call"], ofDevice(report.calls).slice(0, 10).map((call) =>
    [formatTime(call.idle_ns), formatTime(call.busy_ns), call.count.toLocaleString("en"), call.api]));
  fillTable(byId("work"), ["time", "count", "name"], ofDevice(report.work).slice(0, 10).map((work) =>
    [formatTime(work.total_ns), work.count.toLocaleString("en"), work.name]));
  const tracks = (data.tracks ?? []).filter((track) => (track.device ?? deviceIndex) === deviceIndex);
  const marks = [phaseRow(device), stepRow()].filter((row) => row.starts.length > 1);
  timeline.setRows([gapRow(), ...marks, ...rankRows(data, deviceIndex, showMark), ...tracks.map(trackRow)]);
  summarise(device, timeline.rows[0].gaps);
  showWindow();
  showSteps();
  showFlame();
  explain();
}

function start() {
  const { straggler, trace } = report;
  const widened = report.devices.some((device) => device.widened_ns) ? ", widened to whole steps" : "";
  byId("window").textContent = `Window: ${trace.window}${widened}. Recorded by ${trace.source}.` +
    (trace.complete || report.devices.length === 1 ? "" : " The trace is incomplete.") +
    (data.job || straggler.device === null ? "" : ` The straggler is ${data.deviceNames[straggler.device]}: ${straggler.reason}.`);
  const problems = [
    ...report.failures.map((row) => `${row.api} failed ${row.count} times with ${row.error}. ${formatPlace(row)}`),
    ...report.warnings.map((warning) => warning.message),
  ];
  byId("warnings").replaceChildren(...problems.map((problem) => element("li", problem)));
  byId("warnings-section").hidden = problems.length === 0;
  if (report.devices.length === 0) {
    byId("headline").textContent = "No GPU work in this trace";
    for (const part of document.querySelectorAll(".top, #steps-section, #timeline-section, #flame-section")) part.remove();
    return;
  }
  const choice = byId("device");
  choice.replaceChildren(...data.headlines.map((headline) => element("option", headline)));
  Object.assign(choice, { selectedIndex: deviceIndex, hidden: report.devices.length < 2 });
  choice.addEventListener("change", () => chooseDevice(choice.selectedIndex));
  byId("zoom-in").addEventListener("click", () => timeline.zoom(0.5));
  byId("zoom-out").addEventListener("click", () => timeline.zoom(2));
  byId("zoom-reset").addEventListener("click", showWindow);
  byId("show-all").addEventListener("change", showVerdict);
  byId("flame-whole").addEventListener("change", showFlame);
  showDevice();
  if (!data.job) return;
  showVerdict();
  byId("job-tables").replaceChildren(...data.job.tables.map(titledTable));
  showFirstSteps();
}

start();
