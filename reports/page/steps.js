// The plot of step times. A point is one step, or the mean of several with the slowest among them:
// {first, count, mean, slowest: {step, start, length}}.
"use strict";

const PLOT_HEIGHT = 130, PLOT_LEFT = 70, PLOT_TOP = 10, PLOT_BOTTOM = 20;

class StepPlot {
  constructor(canvas, tooltip, onStep) {
    Object.assign(this, { canvas, tooltip, onStep, points: [], chosen: -1 });
    canvas.addEventListener("click", (event) => this.choose(this.near(event.offsetX)));
    canvas.addEventListener("pointermove", (event) => this.hover(event));
    canvas.addEventListener("pointerleave", () => (tooltip.hidden = true));
    canvas.addEventListener("keydown", (event) => this.key(event));
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  // A step over `slow` stands out.
  setPoints(points, slow) {
    Object.assign(this, { points, slow, chosen: -1 });
    this.draw();
  }

  get pitch() {
    return (this.canvas.clientWidth - PLOT_LEFT) / this.points.length;
  }

  // A spike may be thinner than the pointer, so the tallest point within three pixels is meant.
  near(x) {
    const at = (place) => Math.min(this.points.length - 1, Math.max(0, Math.floor((place - PLOT_LEFT) / this.pitch)));
    const reach = this.pitch > 6 ? 0 : 3;
    let best = at(x);
    for (let i = at(x - reach); i <= at(x + reach); i++)
      if (this.points[i].slowest.length > this.points[best].slowest.length) best = i;
    return best;
  }

  choose(index) {
    this.chosen = index;
    this.draw();
    this.onStep(this.points[index].slowest);
  }

  key(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move) return;
    event.preventDefault();
    this.choose(Math.min(this.points.length - 1, Math.max(0, this.chosen + move)));
  }

  hover(event) {
    const { step, length } = this.points[this.near(event.offsetX)].slowest;
    showTooltip(this.tooltip, event, `step ${step.toLocaleString("en")}: ${formatTime(length)}`);
  }

  draw() {
    const { canvas, points, pitch } = this, ratio = devicePixelRatio, style = getComputedStyle(canvas);
    if (!points.length) return;
    const colour = (name) => style.getPropertyValue(`--${name}`), width = canvas.clientWidth;
    canvas.style.height = `${PLOT_HEIGHT}px`;
    [canvas.width, canvas.height] = [width * ratio, PLOT_HEIGHT * ratio];
    const pen = canvas.getContext("2d"), floor = PLOT_HEIGHT - PLOT_BOTTOM;
    pen.scale(ratio, ratio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    // By its root, one spike does not flatten all other steps.
    const most = Math.max(1, ...points.map((point) => point.slowest.length));
    const height = (time) => (floor - PLOT_TOP) * Math.sqrt(time / most);
    for (const time of [most, most / 4, most / 25]) {
      pen.fillStyle = colour("rule");
      pen.fillRect(PLOT_LEFT, floor - height(time), width, 1);
      pen.fillStyle = colour("quiet");
      pen.fillText(formatTime(Math.round(time)), 6, floor - height(time));
    }
    const bar = (i, time, name) => {
      pen.fillStyle = colour(name);
      pen.fillRect(PLOT_LEFT + i * pitch, floor - height(time), Math.max(1, pitch > 4 ? pitch - 1 : pitch), height(time));
    };
    points.forEach((point, i) => bar(i, point.mean, "work"));
    points.forEach((point, i) => point.slowest.length > this.slow && bar(i, point.slowest.length, "wait"));
    if (this.chosen >= 0) bar(this.chosen, points[this.chosen].slowest.length, "ink");
    const last = points.at(-1);
    pen.fillStyle = colour("quiet");
    pen.fillText("step 1", PLOT_LEFT, floor + PLOT_BOTTOM / 2);
    pen.textAlign = "right";
    pen.fillText(`step ${(last.first + last.count - 1).toLocaleString("en")}`, width - 4, floor + PLOT_BOTTOM / 2);
  }
}
