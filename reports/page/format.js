// Figures and elements. Names from the trace only ever become text nodes.
"use strict";

const CAUSE_COLOURS = {
  allocation: "#d55e00", sync: "#cc79a7", copy: "#009e73", launch: "#e6b800", loading: "#7b52ab",
  api: "#8c564b", host: "#0072b2", callback: "#c2185b", queued: "#56b4e9", unknown: "#777777",
  tracer: "#999933",
};

function formatTime(ns) {
  const units = ["ns", "µs", "ms", "s"];
  let unit = 0;
  for (; Math.abs(ns) >= 999.5 && unit < 3; unit++) ns /= 1000;
  return ns === 0 ? "0" : `${unit && ns < 999.5 ? ns.toPrecision(3) : Math.round(ns)} ${units[unit]}`;
}

function formatShare(part, whole) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return `${percent.toFixed(percent > 0 && percent < 1 ? 1 : 0)}%`;
}

function formatPlace(place) {
  const line = (at) => `${at.file.split("/").pop()}${at.line ? `:${at.line}` : ""}${place.state ? ` ${at.function}` : ""}`;
  const site = place.file ? `${place.package} ${line(place)}`.trim()
    : [place.function, place.module].filter(Boolean).join(" in ");
  const own = place.package && place.own && (place.own.file ? line(place.own) : place.own.function);
  const extension = !place.package && place.own?.file && place.own.file !== place.file;
  const where = own ? `${own} > ${site}` : extension ? `${site} > ${line(place.own)}` : site;
  const called = [where, place.via].filter(Boolean).join(" via ");
  return [called, place.range && `in "${place.range}"`].filter(Boolean).join(", ");
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function swatch(cause, width) {
  const made = element("span");
  made.className = "swatch";
  made.style.background = CAUSE_COLOURS[cause] ?? STATE_COLOURS[cause];
  if (width) made.style.width = width;
  return made;
}

function showTooltip(tooltip, event, text) {
  Object.assign(tooltip, { hidden: false, textContent: text });
  tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 24)}px`;
  tooltip.style.top = `${event.clientY + 14}px`;
}

function fillTable(table, header, rows) {
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  table.replaceChildren(...(header ? [row("th", header)] : []), ...rows.map((cells) => row("td", cells)));
}

// A table comes as its cells, row by row, with the header first.
function titledTable([title, columns, cells]) {
  const rows = [];
  for (let i = 0; i < cells.length; i += columns) rows.push(cells.slice(i, i + columns));
  const table = element("table");
  fillTable(table, rows[0], rows.slice(1));
  return element("section", element("h2", title), table);
}

function largestFirst(causes) {
  return Object.entries(causes).filter(([, time]) => time > 0).sort((a, b) => b[1] - a[1]);
}
