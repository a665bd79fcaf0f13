// Builds the charts and the pictures, and keeps them at the cursor.

const END = data.interventions.reduce((end, each) => Math.max(end, each.end), summary.seconds);
const reruns = data.reruns.map((rerun, k) => ({
  ...rerun,
  label: LABELS[k],
  colour: CLASSES[k],
  width: k + 1 < data.reruns.length ? 2.5 : 1.25, // A still shows where B lies on it.
  result: summary.checkpoints[k],
  dreams: rerun.moments.some((moment) => moment.dreamed),
  predicted: columns(rerun.predicted),
  dreamErrors: columns(rerun.dreamErrors),
  inference: columns(rerun.inference),
}));
const [recorded, measured, live] = [data.recorded, data.measured, data.live].map(columns);
const line = (from, column, name, more) => ({ x: from[0], y: from[column], colour: name, ...more });
let [cursor, drawnSpan, playing] = [0, "", null];

function scores(key, name, baseline, called) {
  return reruns.filter((rerun) => rerun.result[key][name]).map((rerun) => {
    const found = rerun.result[key][name];
    const text = `${rerun.label} ${figure(found.error)}, ${called} ${figure(found[baseline])}`;
    return element("span", rerun.colour, text);
  });
}

const actionCharts = data.channels.map(({ name, unit }, k) => {
  const heading = [`${name} (${unit})`, ...scores("channel_error", name, "hold_still", "hold still")];
  const lines = [
    line(measured, k + 1, "faint"),
    line(recorded, k + 1, "ink", { width: 2 }),
    ...reruns.map((rerun) => line(rerun.predicted, k + 1, rerun.colour, { width: rerun.width })),
  ];
  return new Chart(byId("actions"), heading, lines, false, seek);
});

const dreamers = reruns.filter((rerun) => rerun.dreamErrors.length);
byId("dream-section").hidden = !dreamers.length;
const otherCharts = (dreamers.length ? data.cameras : []).map((name, k) => {
  const heading = [`${name} (0 to 255)`, ...scores("dream_error", name, "unchanged", "unchanged")];
  const lines = dreamers.flatMap((rerun) => [
    line(rerun.dreamErrors, k + 1 + data.cameras.length, rerun.colour, { dashed: true, width: 1 }),
    line(rerun.dreamErrors, k + 1, rerun.colour),
  ]);
  return new Chart(byId("dreams"), heading, lines, true, seek);
});

function latencyChart(title, spreads, lines) {
  const ms = (seconds) => `${figure(1000 * seconds)} ms`;
  const heading = spreads.map(([label, name, { median, max }]) =>
    element("span", name, `${label} median ${ms(median)}, at most ${ms(max)}`));
  const scaled = lines.map((each) => ({ ...each, y: each.y.map((seconds) => 1000 * seconds) }));
  otherCharts.push(new Chart(byId("latency"), [title, ...heading], scaled, true, seek));
}

if (live.length)
  latencyChart(
    "as recorded (ms)",
    [["to chunk:", "", summary.recorded_latency], ["inference:", "dim", summary.recorded_inference]],
    [line(live, 1, "faint"), line(live, 2, "ink")],
  );
latencyChart(
  "in this replay (ms)",
  reruns.map((rerun) => [rerun.label, rerun.colour, rerun.result.inference]),
  reruns.map((rerun) => line(rerun.inference, 1, rerun.colour)),
);

const each = (some, text, kind) => some.map((rerun) => [`${rerun.label} ${text}`, rerun.colour, kind]);
legend("action-legend", [
  ["recorded command", "ink"], ["measured", "faint"],
  ...each(reruns, "predicted"), ...each(reruns, "chunk at the cursor", "dotted"),
  ...(data.disturbed.length ? [["disturbed, so not in the action error", "shade"]] : []),
]);
legend("dream-legend", [...each(dreamers, "dream"), ...each(dreamers, "if nothing changed", "dashed")]);
legend("latency-legend", [
  ...(live.length ? [["observation to chunk", "ink"], ["recorded inference", "faint"]] : []),
  ...each(reruns, "inference"),
]);

const pictured = reruns.filter((rerun) => rerun.dreams);
const slots = data.cameras.map((name) => {
  const made = Array.from({ length: 1 + 2 * pictured.length }, () =>
    element("figure", "", element("div", "", element("img")), element("figcaption")));
  const camera = element("div", "camera", element("h3", "", name), element("div", "", ...made));
  camera.style.setProperty("--pictures", made.length);
  camera.style.setProperty("--narrow", Math.min(made.length, 3));
  byId("frames").append(camera);
  return made;
});

// An absent picture keeps its place, with the size of the camera's.
function put(slot, camera, jpeg, caption, name = "") {
  const image = slot.querySelector("img");
  const shown = jpeg ?? data.film[0]?.real[camera];
  if (shown) image.src = `data:image/jpeg;base64,${shown}`;
  image.alt = slot.lastChild.textContent = caption;
  slot.lastChild.className = name;
  slot.classList.toggle("absent", !jpeg);
}

// The latest entry at the cursor, if it is of the cursor's episode.
function current(entries) {
  const entry = entries[latest(entries, cursor, ({ time }) => time)];
  return entry && episodeAt(entry.time) === episodeAt(cursor) ? entry : undefined;
}

function showFrames() {
  const now = current(data.film);
  slots.forEach(([first, ...others], camera) => {
    put(first, camera, now?.real[camera], now ? `Real at ${clock(now.time)}` : "No picture kept");
    pictured.forEach((rerun, k) => {
      const { dreamed, real, time, due, ahead } = current(rerun.moments) ?? {};
      const dream = dreamed && `${rerun.label}'s dream at ${clock(time)}, ${clock(ahead / data.rate)} ahead`;
      put(others[2 * k], camera, dreamed?.[camera], dream ?? "No picture kept", rerun.colour);
      const outcome = real ? `What came true at ${clock(due)}` : "The episode ended first";
      put(others[2 * k + 1], camera, real?.[camera], dreamed ? outcome : "");
    });
  });
}

function span() {
  const zoom = byId("zoom").value;
  if (zoom === "all") return [0, END];
  const index = episodeAt(cursor);
  const { start, end } = data.episodes[index];
  if (zoom === "episode") return [start, end + 2 / data.rate];
  const first = Math.floor(cursor / zoom) * zoom;
  return [first, first + Number(zoom)];
}

function drawOverview() {
  const [context, width, height] = surface(byId("overview"));
  const x = (time) => 1 + (time / END) * (width - 2);
  context.fillStyle = colour("line");
  for (const { start, end } of data.episodes)
    context.fillRect(x(start), 0, Math.max(x(end + 1 / data.rate) - x(start) - 1, 1), height);
  drawInterventions(context, x, height / 2, height / 2, 0, height);
}

function seek(time) {
  cursor = Math.min(Math.max(time, 0), END);
  byId("scrub").value = cursor;
  byId("time").value = clock(cursor);
  byId("instruction").textContent = data.episodes[episodeAt(cursor)].instruction;
  const step = 1 / data.rate;
  const near = data.interventions.filter(({ kind, start, end }) =>
    kind === "stop" ? Math.abs(cursor - start) < 3 * step : start - 2e-3 < cursor && cursor < end - 2e-3);
  const happening = near.find(({ kind }) => kind === "stop") ?? near[0];
  byId("happening").textContent = happening?.text ?? "";
  byId("happening").className = happening?.kind ?? "";
  showFrames();
  const wanted = span();
  if (String(wanted) !== drawnSpan)
    for (const chart of [...actionCharts, ...otherCharts]) chart.draw(wanted);
  drawnSpan = String(wanted);
  const chunks = reruns.map((rerun) => [rerun, current(rerun.moments)]).filter(([, m]) => m?.rows.length);
  actionCharts.forEach((chart, k) =>
    chart.point(cursor, chunks.map(([rerun, { times, rows, committed }]) => ({
      x: times.slice(committed), y: rows.slice(committed).map((row) => row[k]), colour: rerun.colour,
    }))));
  for (const chart of otherCharts) chart.point(cursor);
}

function play(on) {
  cancelAnimationFrame(playing);
  byId("play").textContent = on ? "Pause" : "Play";
  let before = performance.now();
  const advance = () => {
    const now = performance.now();
    const index = episodeAt(cursor);
    const next = cursor > data.episodes[index].end + 0.5 && data.episodes[index + 1];
    seek(next ? next.start : cursor + (now - before) / 1000);
    before = now;
    if (cursor < END) playing = requestAnimationFrame(advance);
    else play(false);
  };
  if (on && cursor >= END) seek(0);
  playing = on ? requestAnimationFrame(advance) : null;
}

function redraw() {
  drawnSpan = "";
  drawOverview();
  seek(cursor);
}

writeHeader();
writeErrors();
writeLists(seek);
const sparsest = Math.max(data.filmEvery, ...reruns.map((rerun) => rerun.momentsEvery));
if (sparsest > 1)
  byId("thinned").append(`As few as one picture in ${sparsest} is kept. --focus keeps more of a span. `);
if (data.recorded.every > 1) byId("thinned").append(`Charts show one step in ${data.recorded.every}.`);
Object.assign(byId("scrub"), { max: END + 1e-3, step: 1 / data.rate });
byId("scrub").oninput = (event) => seek(event.target.valueAsNumber);
if (END > 120) byId("zoom").value = "60";
byId("zoom").onchange = onresize = redraw;
byId("play").onclick = () => play(playing === null);
onDrag(byId("overview"), (x) => seek((x / byId("overview").clientWidth) * END));
redraw();
