"use strict";
// The report's data, and small helpers. Text only ever enters the page as a text node.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const summary = data.summary;
const LABELS = ["A", "B"];
const CLASSES = ["a", "b"];
const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function figure(value) {
  if (!Number.isFinite(value)) return "none";
  return value && value < 1e-4 ? value.toExponential(1) : String(Number(value.toPrecision(3)));
}

const clock = (seconds) => `${seconds.toFixed(data.rate > 10 ? 2 : 1)} s`;
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// A table's columns as Float32Arrays. The first holds the times.
function columns(table) {
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return table.columns.map((text) => new Float32Array(bytes(text).buffer));
}

// The index of the last item that is not after `time`, or -1. Times are rounded to float32.
function latest(items, time, timeOf = (item) => item) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle]) <= time + 2e-3) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const episodeAt = (time) => Math.max(latest(data.episodes, time, (episode) => episode.start), 0);

// Clears a canvas, and gives its context in CSS pixels, with its width and height.
function surface(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return [context, width, height];
}

// Calls `take` with the pointer's x within `target`, on a press and on a drag.
function onDrag(target, take) {
  target.onpointerdown = target.onpointermove = (event) => {
    if (event.buttons === 1) take(event.clientX - target.getBoundingClientRect().left);
  };
}
