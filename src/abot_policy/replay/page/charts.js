// Line charts over time. The cursor has a canvas of its own, so scrubbing redraws no lines.

const MARGIN = { left: 48, right: 6, top: 6, bottom: 18 };

function ticks(low, high, most) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const found = [];
  for (let k = Math.ceil(low / step); k * step <= high; k++) found.push(k * step);
  return found;
}

class Chart {
  // Each line is {x, y, colour, dashed, width}. `fromZero` keeps 0 on the axis.
  constructor(parent, heading, lines, fromZero, seek) {
    [this.lines, this.fromZero] = [lines.filter((line) => line.x), fromZero];
    [this.back, this.front] = [element("canvas"), element("canvas")];
    const plot = element("div", "plot", this.back, this.front);
    parent.append(element("div", "chart", element("h3", "", ...heading), plot));
    onDrag(plot, (x) => {
      const share = (x - MARGIN.left) / (plot.clientWidth - MARGIN.left - MARGIN.right);
      seek(this.span[0] + Math.min(Math.max(share, 0), 0.999) * (this.span[1] - this.span[0]));
    });
  }

  draw(span) {
    const [context, width, height] = surface(this.back);
    const [start, end] = (this.span = span);
    const shown = this.lines.map((line) => {
      const [first, last] = [Math.max(latest(line.x, start), 0), latest(line.x, end) + 2];
      return { ...line, x: line.x.subarray(first, last), y: line.y.subarray(first, last) };
    });
    let [low, high] = this.fromZero ? [0, 0] : [Infinity, -Infinity];
    for (const { y } of shown)
      for (const value of y)
        if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    if (low > high) [low, high] = [0, 0];
    const pad = Math.max(0.06 * (high - low), 1e-3 * Math.max(Math.abs(high), 1));
    [low, high] = [low - pad, high + pad];
    const inner = [width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
    this.x = (time) => MARGIN.left + ((time - start) / (end - start)) * inner[0];
    this.y = (value) => MARGIN.top + ((high - value) / (high - low)) * inner[1];
    this.area = [MARGIN.left, MARGIN.top, ...inner];

    context.font = "11px system-ui, sans-serif";
    [context.textAlign, context.textBaseline] = ["right", "middle"];
    for (const value of ticks(low, high, 4)) {
      context.fillStyle = colour("line");
      context.fillRect(MARGIN.left, Math.round(this.y(value)), inner[0], 1);
      context.fillStyle = colour("dim");
      context.fillText(Number(value.toPrecision(4)), MARGIN.left - 5, this.y(value));
    }
    context.textAlign = "center";
    for (const time of ticks(start, end, Math.max(inner[0] / 60, 2)))
      if (this.x(time) < width - 18)
        context.fillText(`${Number(time.toPrecision(6))} s`, this.x(time), height - 7);
    this.clip(context);
    context.fillStyle = colour("shade");
    for (const [from, to] of data.disturbed)
      context.fillRect(this.x(from), MARGIN.top, this.x(to) - this.x(from), inner[1]);
    drawInterventions(context, this.x, MARGIN.top + inner[1] - 3, 3, MARGIN.top, inner[1]);
    for (const line of shown) this.stroke(context, line);
  }

  // `chunks` are lines that belong to the cursor's time.
  point(time, chunks = []) {
    const [context] = surface(this.front);
    this.clip(context);
    context.fillStyle = colour("ink");
    context.fillRect(Math.round(this.x(time)), MARGIN.top, 1, this.area[3]);
    for (const line of chunks) {
      context.fillStyle = colour(line.colour);
      line.x.forEach((x, k) => context.fillRect(this.x(x) - 2, this.y(line.y[k]) - 2, 4, 4));
    }
  }

  clip(context) {
    context.beginPath();
    context.rect(...this.area);
    context.clip();
  }

  // A line breaks between episodes, and where a value is missing.
  stroke(context, { x, y, colour: name, dashed, width = 1.25 }) {
    [context.strokeStyle, context.lineWidth] = [colour(name), width];
    context.lineJoin = context.lineCap = "round";
    context.setLineDash(dashed ? [3, 4] : []);
    context.beginPath();
    let before = -1;
    for (let k = 0; k < x.length; k++) {
      const episode = Number.isFinite(y[k]) ? episodeAt(x[k]) : -1;
      if (episode >= 0 && episode !== before) context.moveTo(this.x(x[k]) - 0.1, this.y(y[k]));
      if (episode >= 0) context.lineTo(this.x(x[k]), this.y(y[k]));
      before = episode;
    }
    context.stroke();
  }
}

// Spans go in a band from `top`. Stops go over them, as lines from `stopTop`.
function drawInterventions(context, x, top, height, stopTop, stopHeight) {
  for (const kind of ["limit", "late", "stop"]) {
    context.fillStyle = colour(kind);
    for (const { start, end } of data.interventions.filter((each) => each.kind === kind))
      if (kind === "stop") context.fillRect(x(start) - 1, stopTop, 2, stopHeight);
      else context.fillRect(x(start), top, Math.max(x(end) - x(start), 1), height);
  }
}

function legend(id, entries) {
  for (const [text, name, line = "solid"] of entries) {
    const mark = element("i");
    mark.style.borderTop = `${name === "shade" ? 10 : line === "dotted" ? 4 : 2}px ${line} ${colour(name)}`;
    byId(id).append(element("span", "", mark, text));
  }
}
