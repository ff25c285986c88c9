"use strict";
// Plays the recording and its neighbours. Each track keeps its own time, since no two wipers have the same speed. A
// switch goes to the same share of the same stroke.

const AROUND_EVENT_S = 0.25;
const LONGEST_PASSAGE_S = 2.5; // A longer event is only a place to start from.
const LEAST_ROOM_S = 2;
const REPEAT_GAP_S = 0.3;
const FADE_S = 0.008; // A hard cut would click, and pass for a tick.

const section = document.getElementById("listen");
const playButton = document.getElementById("play");
const shownSeconds = Number(section.dataset.seconds);
const tracks = [...section.querySelectorAll(".track")].map((element) => ({
  element,
  number: element.dataset.number,
  seconds: Number(element.dataset.seconds),
  strokes: JSON.parse(element.dataset.strokes).map(([end, start, stop]) => ({ end, start, length: stop - start })),
}));
const own = tracks[0];

let context;
let track = own;
let position = 0; // In the track that is chosen.
let lead = 0; // About what to add to that, to get the time in the recording's own track.
let passage = null; // The middle of an event in the own track, and the reach around it. It repeats until stopped.
let sounding = null;
let latestRequest = 0;

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const smallest = (items, size) => items.reduce((best, item) => (size(item) < size(best) ? item : best), items[0]);

/** The time in `to` that is where `time` is in the wipe of `from`: the nearest to `near` that has room on each side. */
function samePlace(from, to, time, { near = time, before = 0, after = 0 }) {
  if (from === to) return time;
  const stroke = from.strokes.find((each) => each.start <= time && time < each.start + each.length);
  const times = to.strokes
    .filter((each) => each.end === stroke?.end)
    .map((each) => each.start + ((time - stroke.start) / stroke.length) * each.length)
    .filter((each) => each >= 0 && each < to.seconds);
  const lack = (each) => Math.max(before - each, each + after - to.seconds, 0);
  return smallest(times, (each) => 1e6 * lack(each) + Math.abs(each - near)) ?? clamp(near, before, to.seconds - after);
}

/** Go to the start of the passage in the chosen track. */
function rewind() {
  const { middle, reach } = passage;
  const there = samePlace(own, track, middle, { before: reach, after: reach });
  [position, lead] = [Math.max(there - reach, 0), middle - there];
}

function now() {
  return sounding ? position + Math.max(context.currentTime - sounding.startedAt, 0) : position;
}

function stop() {
  latestRequest += 1;
  if (!sounding) return;
  position = now();
  sounding.source.onended = null;
  sounding.volume.gain.cancelScheduledValues(context.currentTime);
  sounding.volume.gain.setTargetAtTime(0, context.currentTime, FADE_S / 3);
  sounding.source.stop(context.currentTime + 2 * FADE_S);
  sounding = null;
}

function decode({ element }) {
  return context.decodeAudioData(Uint8Array.from(atob(element.dataset.audio), (byte) => byte.charCodeAt(0)).buffer);
}

async function play(delay = 0) {
  stop();
  const request = latestRequest;
  context ??= new AudioContext();
  try {
    for (const each of tracks) each.decoded ??= decode(each);
    const [buffer] = await Promise.all([track.decoded, context.resume()]);
    if (request === latestRequest) sound(buffer, context.currentTime + delay);
  } catch {
    document.getElementById("trouble").hidden = false;
  }
}

function sound(buffer, startedAt) {
  const first = clamp(position, 0, buffer.duration);
  const seconds = Math.max(Math.min(passage ? passage.middle - lead + passage.reach : Infinity, buffer.duration) - first, 2 * FADE_S);
  const source = new AudioBufferSourceNode(context, { buffer });
  const volume = new GainNode(context, { gain: 0 });
  volume.gain.setValueAtTime(0, startedAt).linearRampToValueAtTime(1, startedAt + FADE_S);
  volume.gain.setValueAtTime(1, startedAt + seconds - FADE_S).linearRampToValueAtTime(0, startedAt + seconds);
  source.connect(volume).connect(context.destination);
  source.start(startedAt, first, seconds);
  source.onended = () => {
    sounding = null;
    if (passage) {
      rewind();
      return play(REPEAT_GAP_S);
    }
    position = 0;
    // A neighbour can be shorter than the recording, and goes round again while that has time left.
    if (lead + track.seconds > own.seconds - LEAST_ROOM_S) {
      lead = 0;
      return draw();
    }
    lead += track.seconds;
    play();
  };
  sounding = { source, volume, startedAt };
  draw();
}

function placePlayhead(element, time) {
  const x = `${100 * clamp(time / shownSeconds, 0, 1)}%`;
  for (const name of ["x1", "x2"]) element.querySelector(".playhead").setAttribute(name, x);
}

let frame;
function draw() {
  cancelAnimationFrame(frame);
  placePlayhead(document.getElementById("excess"), samePlace(track, own, now(), { near: now() + lead }));
  placePlayhead(track.element, now());
  for (const each of tracks) each.element.querySelector(".choose").ariaPressed = each === track;
  const label = sounding ? "Stop" : "Play";
  if (playButton.textContent !== label) playButton.textContent = label;
  if (sounding) frame = requestAnimationFrame(draw);
}

function toggle() {
  if (!sounding) return play();
  stop();
  if (passage) rewind();
  passage = null;
  draw();
}

function choose(chosen) {
  stop();
  const from = track;
  track = chosen === track ? own : chosen;
  // A passage starts afresh, so that the event is heard whole.
  if (passage) rewind();
  else {
    const near = position + lead;
    position = samePlace(from, track, position, { near, after: track === own ? 0 : LEAST_ROOM_S });
    lead = track === own ? 0 : near - position;
  }
  play();
}

function playEvent(event) {
  stop();
  const [start, end] = [Math.max(event.start, 0), Number(event.end)];
  const reach = (end - start) / 2 + AROUND_EVENT_S;
  passage = 2 * reach > LONGEST_PASSAGE_S ? null : { middle: (start + end) / 2, reach };
  [track, position, lead] = [own, start, 0];
  if (passage) rewind();
  play();
}

function playFrom(click, picture) {
  stop();
  const { left, width } = picture.getBoundingClientRect();
  track = tracks.find((each) => each.element.contains(picture)) ?? own;
  [passage, lead] = [null, 0];
  position = clamp(((click.clientX - left) / width) * shownSeconds, 0, track.seconds);
  play();
}

playButton.addEventListener("click", toggle);
for (const each of tracks) each.element.querySelector(".choose").addEventListener("click", () => choose(each));

section.addEventListener("click", (click) => {
  const event = click.target.closest("[data-start]");
  const picture = click.target.closest(".picture > svg");
  if (event) playEvent(event.dataset);
  else if (picture) playFrom(click, picture);
});

// Otherwise Space would press again what was clicked.
document.addEventListener("click", (click) => click.detail && click.target.closest("button, summary")?.blur());

document.addEventListener("keydown", (key) => {
  if (key.ctrlKey || key.metaKey || key.altKey || key.target.matches("input, textarea, select")) return;
  // By position too, as some layouts have their digits behind Shift.
  const chosen = tracks.find((each) => key.key === each.number || key.code === `Digit${each.number}`);
  const isSpace = key.key === " " && !key.target.matches("button, summary");
  if (!chosen && !isSpace) return;
  key.preventDefault();
  if (key.repeat) return;
  if (chosen) choose(chosen);
  else toggle();
});
