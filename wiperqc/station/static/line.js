// The line's page: it keeps itself up to date, and uploads recordings.

import { refreshScreen, showWaiting } from "./screen.js";
import { post, tell } from "./station.js";

const REFRESH_MS = 5000;
const form = document.getElementById("upload");
const { file: chooser, serial } = form.elements;
let isStale = false;
let uploads = Promise.resolve();

async function refresh() {
  try {
    const response = await fetch("/");
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of document.querySelectorAll("[data-live]")) {
      const update = fresh.getElementById(part.id);
      if (!part.isEqualNode(update)) part.replaceWith(update);
    }
    if (isStale) tell("");
    isStale = false;
  } catch {
    isStale = true;
    tell("The station does not answer, so this page is out of date.");
  }
}

/** Name each file of a batch that did not pass, however many came after it. */
function showBatch(results) {
  const flagged = results.length > 1 ? results.filter((result) => result.verdict !== "pass") : [];
  const lines = flagged.map(({ id, file, verdict }) => {
    const line = Object.assign(document.createElement("p"), { className: "name" });
    line.append(
      Object.assign(document.createElement("span"), { className: `badge ${verdict}`, textContent: verdict }),
      " ",
      Object.assign(document.createElement("a"), { href: `/review/${id}`, textContent: file }),
    );
    return line;
  });
  const count = `${results.length - flagged.length} of the ${results.length} recordings passed.`;
  document.getElementById("batch").replaceChildren(...(results.length > 1 ? [count, ...lines] : []));
}

async function upload(files, body) {
  const results = [];
  // The files that were not stored are chosen again, so trying again repeats none.
  const unsent = new DataTransfer();
  for (const file of files) {
    body.set("file", file);
    const result = await post("/inspect", body);
    if (result) results.push(result);
    else unsent.items.add(file);
  }
  if (unsent.files.length && !chooser.files.length && !serial.value) {
    chooser.files = unsent.files;
    serial.value = body.get("serial");
  }
  showBatch(results);
  await Promise.all([refreshScreen(), refresh()]);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [files, text] = [[...chooser.files], serial.value.trim()];
  if (text && !files.length) {
    // A scanner has typed it. It is for the next recording, from here or from the rig.
    serial.select();
    showWaiting();
    return post("/scan", { serial: text, rig: form.elements.rig.value });
  }
  if (!form.reportValidity()) return;
  if (text && files.length > 1) return tell("A serial number is that of one recording. Clear it, or choose one file.");
  const body = new FormData(form);
  for (const input of form.querySelectorAll("[data-value]")) body.append("value", `${input.dataset.value}=${input.value}`);
  // The form is free for the next part while this one is under way.
  chooser.value = serial.value = "";
  serial.focus();
  tell("");
  showWaiting();
  uploads = uploads.then(() => upload(files, body));
});

chooser.addEventListener("change", () => {
  serial.focus();
  serial.select();
});
serial.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  serial.value = "";
  post("/scan", { serial: "", rig: form.elements.rig.value });
});
for (const input of form.querySelectorAll("[data-kept]")) {
  input.value = sessionStorage.getItem(input.name) ?? "";
  input.addEventListener("input", () => sessionStorage.setItem(input.name, input.value));
}
setInterval(() => document.hidden || refresh(), REFRESH_MS);
