// The operator's page. A barcode scanner types a serial number and Enter, wherever the focus is.

import { refreshScreen, showWaiting } from "./screen.js";
import { post, tell } from "./station.js";

const form = document.getElementById("scan");
const { serial } = form.elements;

async function scan(text) {
  serial.value = "";
  if (text) showWaiting();
  if (await post("/scan", { serial: text, rig: document.getElementById("screen").dataset.rig })) tell("");
  await refreshScreen();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (serial.value.trim()) scan(serial.value);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") scan("");
  else if (event.key === "Tab" && serial.value) {
    // Some scanners end with Tab.
    event.preventDefault();
    form.requestSubmit();
  } else if (event.key.length === 1 && !event.ctrlKey && !event.metaKey) serial.focus();
});
