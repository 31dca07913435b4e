// The idle flame graph: where the host was while the GPU waited, outermost frame on top.
"use strict";

const STATE_COLOURS = {
  running: "#f0b27a", gc: "#c9a0dc", gil: "#f1948a", lock: "#85c1e9", io: "#7dcea0", sleep: "#d7dbdd",
  cpu: "#f7dc6f", rank: "#f5b7d1", request: "#d4efdf", unseen: "#b3b6b7",
};
const FLAME_ROW = 20; // pixels
const FLAME_LEAST = 0.002; // of the width: a narrower frame is not drawn

// The user's frames keep their lines apart; a library's are one box a function.
function frameLabel(frame) {
  const name = frame.function && frame.function[0] !== "+" ? frame.function : frame.module + frame.function;
  if (frame.package) return `${name} (${frame.package})`;
  return frame.file ? `${name} (${frame.file.split("/").pop()}:${frame.line})` : name;
}

// Of a run of frames in one package, the first and the last say the most.
function withoutInnards(stack) {
  return stack.filter((frame, i) =>
    !frame.package || stack[i - 1]?.package !== frame.package || stack[i + 1]?.package !== frame.package);
}

// A wait's time goes on into the stacks that were at work on it.
function withWorkers(row) {
  const parts = (row.behind ?? []).map((worker) => ({
    ...row, worker, idle_ns: row.idle_ns * worker.share, samples: 0,
  }));
  return [...parts, { ...row, idle_ns: parts.reduce((left, part) => left - part.idle_ns, row.idle_ns) }];
}

function flameTree(rows, states, whole) {
  const node = (label, parent) => ({ label, parent, time: 0, samples: 0, states: {}, children: new Map() });
  const labelsOf = (stack) => (whole ? stack : withoutInnards(stack)).map(frameLabel).reverse();
  const root = node("All host time", null);
  const rest = Object.entries(states).map(([state, time]) =>
    ({ state, samples: 0, idle_ns: rows.reduce((left, row) => left - (row.state === state) * row.idle_ns, time) }));
  for (const row of [...rows.flatMap(withWorkers), ...rest].filter((row) => row.idle_ns > 0)) {
    const labels = row.stack ? labelsOf(row.stack) : [{ unseen: "unseen", request: "awaits requests" }[row.state] ?? "others"];
    const waiting = labels.length;
    if (row.worker) labels.push("in a worker", ...labelsOf(row.worker.stack));
    if (labels.length === 0) labels.push("code with no stack");
    const holder = row.holder?.find((frame) => !frame.package) ?? row.holder?.[0];
    if (holder) labels.push(`GIL held by ${frameLabel(holder)}`);
    let at = root;
    for (const [depth, label] of [null, ...labels].entries()) {
      const state = row.worker && depth > waiting ? row.worker.state : row.state;
      if (label !== null) at = at.children.get(label) ?? at.children.set(label, node(label, at)).get(label);
      at.time += row.idle_ns;
      at.samples += row.samples;
      at.states[state] = (at.states[state] ?? 0) + row.idle_ns;
    }
  }
  return root;
}

class Flame {
  constructor(area, caption) {
    Object.assign(this, { area, caption });
  }

  setRows(rows, states, whole) {
    this.root = flameTree(rows, states, whole);
    this.focus(this.root);
  }

  // Gives the node the whole width, under its callers.
  focus(node) {
    const callers = [];
    for (let at = node.parent; at; at = at.parent) callers.unshift(at);
    this.area.replaceChildren();
    this.depth = 0;
    callers.forEach((caller, depth) => this.box(caller, depth, 0, 1).classList.add("caller"));
    this.branch(node, callers.length, 0, 1);
    this.area.style.height = `${this.depth * FLAME_ROW}px`;
    this.caption.textContent = this.describe(node);
  }

  branch(node, depth, left, width) {
    this.box(node, depth, left, width);
    for (const child of [...node.children.values()].sort((a, b) => b.time - a.time)) {
      const part = (width * child.time) / node.time;
      if (part >= FLAME_LEAST) this.branch(child, depth + 1, left, part);
      left += part;
    }
  }

  box(node, depth, left, width) {
    let filled = 0;
    const bands = largestFirst(node.states).map(([state, time]) =>
      `${STATE_COLOURS[state]} ${filled}% ${(filled += (100 * time) / node.time)}%`);
    const box = Object.assign(element("button", node.label), { title: this.describe(node) });
    Object.assign(box.style, {
      top: `${depth * FLAME_ROW}px`, left: `${100 * left}%`, width: `${100 * width}%`,
      background: `linear-gradient(to right, ${bands.join(", ")})`,
    });
    box.addEventListener("click", () => this.focus(node));
    this.depth = Math.max(this.depth, depth + 1);
    return this.area.appendChild(box);
  }

  describe(node) {
    const states = largestFirst(node.states).map(([state, time]) => `${state} ${formatShare(time, node.time)}`);
    return `${node.label}: ${formatTime(node.time)} idle, ${formatShare(node.time, this.root.time)} of host time, ` +
      `${node.samples.toLocaleString("en")} samples; ${states.join(", ")}`;
  }
}
