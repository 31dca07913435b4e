// The timeline: rows of items on a canvas, to zoom and pan.
// A row is {label, starts, lengths, colour, text(i)}, in order of start; a row of gaps also has
// `gaps`, and `slices` that show the causes where the gaps are too small to be listed. A rank's row
// has `colourOf(i)` in place of a colour, and `onClick(i)`.
"use strict";

const LABEL_WIDTH = 150, AXIS_HEIGHT = 22, ROW_HEIGHT = 20, GAP_ROW_HEIGHT = 34, NARROWEST_VIEW = 200;

class Timeline {
  constructor(canvas, tooltip, onGap) {
    Object.assign(this, { canvas, tooltip, onGap, rows: [], selected: null, from: 0, to: 1 });
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointerleave", () => (tooltip.hidden = true));
    canvas.addEventListener("keydown", (event) => this.key(event));
    // In a notebook's frame, the page may get its first size after it has run, with no resize event.
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  setRows(rows) {
    this.rows = rows;
    this.height = AXIS_HEIGHT;
    for (const row of rows) {
      row.top = this.height;
      row.height = row.gaps ? GAP_ROW_HEIGHT : ROW_HEIGHT;
      this.height += row.height;
    }
  }

  show(from, to) {
    const extra = Math.max(0, NARROWEST_VIEW - (to - from)) / 2;
    [this.from, this.to] = [from - extra, to + extra];
    Object.assign(this.canvas.dataset, { from: this.from, to: this.to });
    this.draw();
  }

  get scale() {
    return (this.canvas.clientWidth - LABEL_WIDTH) / (this.to - this.from);
  }

  x(time) {
    return LABEL_WIDTH + (time - this.from) * this.scale;
  }

  time(x) {
    return this.from + (x - LABEL_WIDTH) / this.scale;
  }

  zoom(factor, centre = (this.from + this.to) / 2) {
    factor = Math.min(factor, 1e15 / (this.to - this.from));
    this.show(centre - (centre - this.from) * factor, centre + (this.to - centre) * factor);
  }

  pan(time) {
    this.show(this.from + time, this.to + time);
  }

  wheel(event) {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.scale);
    else this.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.06 : 0.003)), this.time(event.offsetX));
  }

  key(event) {
    const step = (this.to - this.from) / 5;
    const action = {
      "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
      ArrowLeft: () => this.pan(-step), ArrowRight: () => this.pan(step),
    }[event.key];
    if (action && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      action();
    }
  }

  press(event) {
    this.drag = { first: event.clientX, last: event.clientX };
    this.canvas.setPointerCapture(event.pointerId);
  }

  move(event) {
    if (this.drag) {
      this.pan((this.drag.last - event.clientX) / this.scale);
      this.drag.last = event.clientX;
    }
    const hit = this.drag ? null : this.hit(event);
    if (!hit || hit.index < 0) this.tooltip.hidden = true;
    else showTooltip(this.tooltip, event, `${hit.row.text(hit.index)}: ${formatTime(hit.row.lengths[hit.index])}`);
  }

  release(event) {
    const clicked = this.drag && Math.abs(event.clientX - this.drag.first) < 4;
    this.drag = null;
    const hit = clicked && this.hit(event);
    if (!hit) return;
    if (hit.row.onClick && hit.index >= 0) {
      hit.row.onClick(hit.index);
      return;
    }
    // A hole in a stream is a gap too, so a click there asks the row of gaps.
    const row = hit.row.gaps ? hit.row : hit.index < 0 && this.rows.find((other) => other.gaps);
    if (!row) return;
    const time = this.time(event.offsetX), index = this.nearest(row, time);
    const slice = row.slices.find((other) => other.start <= time && time < other.start + other.length);
    this.onGap(row.gaps[index], slice);
  }

  // The first item that starts after `time`.
  after(row, time) {
    let low = 0, high = row.starts.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (row.starts[middle] <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // The item at `time`, or within three pixels of it; -1 if there is none.
  nearest(row, time) {
    const next = this.after(row, time), reach = 3 / this.scale;
    const before = next > 0 ? time - row.starts[next - 1] - row.lengths[next - 1] : Infinity;
    const ahead = next < row.starts.length ? row.starts[next] - time : Infinity;
    return Math.min(before, ahead) > reach ? -1 : before <= ahead ? next - 1 : next;
  }

  hit(event) {
    const row = this.rows.find((other) => event.offsetY >= other.top && event.offsetY < other.top + other.height);
    return row && event.offsetX >= LABEL_WIDTH ? { row, index: this.nearest(row, this.time(event.offsetX)) } : null;
  }

  draw() {
    const { canvas } = this, ratio = devicePixelRatio, style = getComputedStyle(canvas);
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    canvas.style.height = `${this.height}px`;
    this.width = canvas.clientWidth;
    [canvas.width, canvas.height] = [this.width * ratio, this.height * ratio];
    const pen = (this.pen = canvas.getContext("2d"));
    pen.scale(ratio, ratio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.drawAxis();
    for (const row of this.rows) {
      if (row.slices) this.drawSlices(row);
      this.drawItems(row);
    }
    if (this.selected) {
      const left = this.x(this.selected.start_ns), width = this.selected.duration_ns * this.scale;
      pen.strokeStyle = this.colour("ink");
      pen.strokeRect(left, AXIS_HEIGHT, width, this.height - AXIS_HEIGHT - 1);
    }
    pen.fillStyle = this.colour("shade");
    pen.fillRect(0, 0, LABEL_WIDTH, this.height);
    pen.fillStyle = this.colour("ink");
    for (const row of this.rows) pen.fillText(row.label, 6, row.top + row.height / 2, LABEL_WIDTH - 10);
  }

  drawAxis() {
    const rough = 130 / this.scale, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
    const decimals = Math.max(0, 9 - Math.floor(Math.log10(step)));
    for (let tick = Math.ceil(this.from / step); tick * step < this.to; tick++) {
      const x = Math.round(this.x(tick * step));
      this.pen.fillStyle = this.colour("rule");
      this.pen.fillRect(x, 0, 1, this.height);
      this.pen.fillStyle = this.colour("quiet");
      this.pen.fillText(`${((tick * step) / 1e9).toFixed(decimals)} s`, x + 4, AXIS_HEIGHT / 2);
    }
  }

  // Each pixel's column is stacked by the causes of the slices in it.
  drawSlices(row) {
    const scale = this.scale;
    for (let i = 0; i < row.slices.length; ) {
      const start = row.slices[i].start, sums = {};
      let length = 0;
      for (; i < row.slices.length && length * scale < 2; length += row.slices[i++].length)
        for (const [cause, time] of Object.entries(row.slices[i].causes)) sums[cause] = (sums[cause] || 0) + time;
      if (start + length < this.from || start > this.to) continue;
      if (length * scale > 40) return;
      let bottom = row.top + row.height - 2;
      const left = Math.round(this.x(start)), width = Math.round(this.x(start + length)) - left;
      for (const [cause, time] of Object.entries(sums)) {
        const height = ((row.height - 4) * time) / length;
        this.pen.fillStyle = CAUSE_COLOURS[cause];
        this.pen.fillRect(left, (bottom -= height), width, height);
      }
    }
  }

  drawItems(row) {
    const { pen } = this, scale = this.scale, ink = this.colour("ink"), plain = this.colour(row.colour || "work");
    const colours = { wait: this.colour("wait"), transfer: this.colour("transfer") };
    const slicesShown = row.slices && row.slices.length && row.slices[0].length * scale <= 40;
    let drawnTo = -Infinity;
    for (let i = Math.max(0, this.after(row, this.from) - 1); i < row.starts.length && row.starts[i] < this.to; i++) {
      const start = LABEL_WIDTH + (row.starts[i] - this.from) * scale;
      const left = Math.max(start, LABEL_WIDTH), right = Math.min(start + row.lengths[i] * scale, this.width);
      if (right < left || right < drawnTo || (slicesShown && right - left < 3)) continue;
      const width = Math.max(right - left - (right - left > 4 ? 0.5 : 0), 0.6);
      drawnTo = left + width;
      pen.fillStyle = row.gaps ? CAUSE_COLOURS[row.gaps[i].cause] : row.colourOf ? colours[row.colourOf(i)] : plain;
      pen.fillRect(left, row.top + 2, width, row.height - 4);
      if (width < 36) continue;
      pen.fillStyle = row.gaps ? "#fff" : ink;
      const text = row.text(i), room = Math.floor((width - 6) / 6);
      pen.fillText(text.length > room ? `${text.slice(0, room - 1)}…` : text, left + 3, row.top + row.height / 2, width - 6);
    }
  }
}
