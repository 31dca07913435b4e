// A job's part of the page: a row of the timeline for each rank.
"use strict";

// Times are moved to the clock of `shown`, the device whose other rows are on the timeline.
function rankRows(data, shown, onMark) {
  const { devices } = data.report;
  return (data.ranks ?? []).map(({ device, marks }) => {
    const shift = devices[device].clock_ns - devices[shown].clock_ns, items = [];
    for (let i = 0; i < marks.length; i += 5) {
      const [start, wait, transfer, line, late] = marks.slice(i, i + 5);
      const mark = { device, start: start + shift, wait, transfer, call: data.collectives[line] ?? "a collective", late };
      if (wait) items.push({ mark, start: mark.start, length: wait, waits: true });
      items.push({ mark, start: mark.start + wait, length: transfer, waits: false });
    }
    items.sort((a, b) => a.start - b.start);
    const text = (i) => {
      const { mark, waits } = items[i];
      return !waits ? `transfer in ${mark.call}` : mark.late < 0 ? "start-up" : `waits for ${data.deviceNames[mark.late]}`;
    };
    return {
      label: data.deviceNames[device], text, colourOf: (i) => (items[i].waits ? "wait" : "transfer"),
      starts: items.map((item) => item.start), lengths: items.map((item) => item.length),
      onClick: (i) => onMark(items[i].mark),
    };
  });
}

function explainMark(data, mark, onDevice) {
  const name = data.deviceNames[mark.device];
  const parts = [
    element("strong", `${name} in ${mark.call}`),
    element("p", `It waits for ${formatTime(mark.wait)}, and the transfer then takes ${formatTime(mark.transfer)}.`),
  ];
  if (mark.late < 0) return parts;
  const { doing } = data.report.job.late.find((late) => late.device === mark.late) ?? {};
  const button = Object.assign(element("button", `Show ${data.deviceNames[mark.late]}`), { id: "show-late" });
  button.addEventListener("click", () => onDevice(mark.late));
  return [...parts, element("p", `The wait is due to ${data.deviceNames[mark.late]}${doing ? `, whose time goes to ${doing}` : ""}. `, button)];
}
