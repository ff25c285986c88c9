// The review page: decisions from the keyboard, also while the report has the focus.

import { post, tell, tellOnNextPage } from "./station.js";

const form = document.getElementById("decision");
const links = [...document.querySelectorAll(".queue li a")];
const place = links.findIndex((link) => link.hasAttribute("aria-current"));
// Undo reaches only this tab's answers, never those of a colleague at another screen.
const answered = JSON.parse(sessionStorage.getItem("answered") ?? "[]");
let isBusy = false;

/** Whether it was stored. After that the page is left, so no key can count twice. */
async function send(result, decision) {
  if (isBusy) return false;
  isBusy = true;
  isBusy = Boolean(await post(`/results/${result}/decisions`, decision));
  return isBusy;
}

function remember(results) {
  sessionStorage.setItem("answered", JSON.stringify(results));
}

async function decide(answer) {
  const { result } = form.dataset;
  const fields = new FormData(form);
  const kind = answer === "faulty" ? fields.get("own-kind").trim() || fields.get("kind") : null;
  if (!(await send(result, { answer, kind, note: fields.get("note") }))) return;
  remember([...answered.filter((other) => other !== result), result]);
  if (place < 0) location.reload();
  else location.assign(links[place + 1]?.href ?? "/review");
}

async function undo() {
  const result = form && "decided" in form.dataset ? form.dataset.result : answered.at(-1);
  if (!result) return tell("Nothing was decided in this tab. To undo an earlier decision, open it from the results.");
  remember(answered.filter((other) => other !== result));
  if (!(await send(result, { answer: "undo" }))) return;
  tellOnNextPage(`The decision on result ${result} is withdrawn.`);
  location.assign(`/review/${result}`);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.type === "text") {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  const key = event.key.toUpperCase();
  const controls = [...document.querySelectorAll("[data-key]")];
  const target = { J: links[place + 1], K: links[place - 1] }[key] ?? controls.find((each) => each.dataset.key === key);
  if (!target) return;
  event.preventDefault();
  target.click();
}

function joinReport(frame) {
  const report = frame.contentDocument;
  if (!report?.body || report.URL === "about:blank") return;
  report.addEventListener("keydown", onKey);
  report.querySelector(".masthead")?.remove();
  report.querySelector("main")?.setAttribute("style", "max-width: none; padding: 14px 0 0");
  new ResizeObserver(() => (frame.style.height = `${report.documentElement.offsetHeight + 1}px`)).observe(report.body);
  // The report's own keys, such as the one that plays it, then work at once.
  if (document.activeElement === document.body) frame.contentWindow.focus();
}

document.addEventListener("keydown", onKey);
document.getElementById("undo")?.addEventListener("click", undo);
for (const button of document.querySelectorAll("[data-answer]")) {
  button.addEventListener("click", () => decide(button.dataset.answer));
}
form?.addEventListener("submit", (event) => event.preventDefault());
for (const frame of document.querySelectorAll("iframe")) {
  frame.addEventListener("load", () => joinReport(frame));
  if (frame.contentDocument?.readyState === "complete") joinReport(frame);
}
// The browser's Back button would otherwise bring back a queue that has moved on.
addEventListener("pageshow", (event) => event.persisted && location.reload());
