// The parts of the page that do not follow the cursor.

function table(id, headings, rows) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const made = element("table", "", row("th", headings));
  for (const cells of rows) made.append(row("td", cells));
  byId(id).append(made);
}

function writeHeader() {
  document.title = byId("title").textContent = `Replay of ${data.title}`;
  const { stop, limit, late } = summary.interventions;
  const facts = [summary.robot, count(summary.episodes, "episode"), count(summary.steps, "step")];
  byId("facts").append([...facts, clock(summary.seconds)].join(" · "));
  if (summary.recorded_chunks || stop)
    byId("facts").append(
      " · ", element("span", stop && "stop", count(stop, "stop")),
      " · ", element("span", limit && "limit", count(limit, "limited span")),
      " · ", element("span", late && "late", count(late, "late chunk")),
    );
  summary.checkpoints.forEach((result, k) => {
    const same = `${result.identical_chunks} of the ${summary.recorded_chunks} recorded chunks`;
    let text = `: planned ${count(result.chunks, "chunk")}.`;
    if (summary.recorded_chunks) text = `: ${same} came again, bit for bit.`;
    if (result.not_finite_chunks) text += ` Not finite: ${result.not_finite_chunks}.`;
    const name = element("b", CLASSES[k], `${LABELS[k]}, ${result.checkpoint}`);
    byId("verdicts").append(element("li", "", name, text));
  });
  byId("own").hidden = !summary.recorded_chunks;
  for (const note of summary.notes) byId("notes").append(element("li", "", note));
}

function writeErrors() {
  const rows = (key, baseline, name) =>
    [...new Set(summary.checkpoints.flatMap((result) => Object.keys(result[key])))].map((item) => [
      name(item),
      ...summary.checkpoints.flatMap((result) => {
        const found = result[key][item] ?? {};
        const worse = found.error > found[baseline] ? "worse" : "";
        return [element("span", worse, figure(found.error)), figure(found[baseline])];
      }),
    ]);
  const unit = (name) => data.channels.find((channel) => channel.name === name).unit;
  const headings = summary.checkpoints.flatMap((_, k) => [LABELS[k], "baseline"]);
  table("errors", ["", ...headings], [
    ...rows("action_error", "hold_still", (name) => element("b", "", name)),
    ...rows("channel_error", "hold_still", (name) => `${name} (${unit(name)})`),
    ...rows("dream_error", "unchanged", (name) => `${name} dream (0 to 255)`),
  ]);
}

function writeLists(seek) {
  const link = (time) => {
    const button = element("button", "", clock(time));
    button.onclick = () => {
      seek(time);
      scrollTo(0, 0);
    };
    return button;
  };
  const { interventions, episodes } = data;
  const all = Object.values(summary.interventions).reduce((a, b) => a + b);
  const say = (text) => byId("interventions").append(element("p", "dim", text));
  if (!all) say(summary.recorded_chunks ? "None." : "The bag holds no run of a policy.");
  if (all > interventions.length) say(`The stops and the longest others of ${all} are listed.`);
  const rows = interventions.map((i) => [link(i.start), element("span", i.kind, i.kind), i.text]);
  if (all) table("interventions", ["time", "kind", "what happened"], rows);
  table(
    "episodes",
    ["start", "instruction", "seed", "ending"],
    episodes.map((e) => [link(e.start), e.instruction, element("span", "", e.seed), e.ending]),
  );
}
