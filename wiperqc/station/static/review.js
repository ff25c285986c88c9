// The review page: decisions from the keyboard, also while the report has the focus.

import { post, tell, tellOnNextPage } from "./station.js";

const LEAST_LOOK_MS = 1000; // A key that comes sooner was meant for the part before.
const CLAIM_MS = 30_000;
const form = document.getElementById("decision");
const frame = document.querySelector("iframe");
const result = form?.dataset.result;
const answered = JSON.parse(sessionStorage.getItem("answered") ?? "[]");
const draftKey = `draft ${result} ${form?.dataset.seen}`;
// Only a page that a decision has opened can get that decision's key a second time.
const followsDecision = sessionStorage.getItem("decided") !== null;
let shownAt = Infinity;
let isBusy = false;

/** The stored step, or null. After one is stored the page is left, so no key can count twice. */
async function send(number, decision) {
  if (isBusy) return null;
  isBusy = true;
  const step = await post(`/results/${number}/decisions`, decision);
  isBusy = Boolean(step);
  return step;
}

function remember(steps) {
  sessionStorage.setItem("answered", JSON.stringify(steps.slice(-100)));
}

function typed() {
  const fields = new FormData(form);
  return { kind: fields.get("kind"), ownKind: fields.get("own-kind") ?? "", note: fields.get("note") };
}

async function decide(answer) {
  if (followsDecision && performance.now() < shownAt + LEAST_LOOK_MS) {
    return tell("That came too soon after the last decision, and does not count. This is the next part.");
  }
  const { kind, ownKind, note } = typed();
  const named = answer === "faulty" ? ownKind.trim() || kind || "" : null;
  const step = await send(result, { answer, kind: named, note, seen: Number(form.dataset.seen) });
  if (!step) return;
  sessionStorage.removeItem(draftKey);
  remember([...answered, result]);
  if (!("queued" in form.dataset)) return location.reload();
  sessionStorage.setItem("decided", "");
  location.assign(document.getElementById("following")?.href ?? "/review");
}

async function undo() {
  const isShown = form && "decided" in form.dataset;
  const number = isShown ? result : answered.at(-1);
  if (!number) return tell("Nothing was decided in this tab. To undo an earlier decision, open it from the results.");
  if (isBusy) return;
  if (answered.includes(number)) answered.splice(answered.lastIndexOf(number), 1);
  remember(answered);
  if (!(await send(number, { answer: "undo", seen: isShown ? Number(form.dataset.seen) : null }))) return;
  tellOnNextPage(`Your decision on result ${number} is taken back.`);
  location.assign(`/review/${number}`);
}

/** Give the keys back to the report, so that Space plays and the arrows scroll. */
function listenAgain() {
  document.activeElement?.blur();
  frame?.contentWindow.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.type === "text") {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    listenAgain();
    const isNewNote = event.target.name === "note" && event.target.value !== event.target.defaultValue;
    if (event.key === "Enter" && isNewNote && form.dataset.decided) decide(form.dataset.decided);
    return;
  }
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key.toUpperCase());
  if (control) {
    event.preventDefault();
    control.click();
  } else if (event.target === document.body && /^[ \d]$/.test(event.key) && frame) {
    event.preventDefault();
    listenAgain();
    frame.contentDocument?.body?.dispatchEvent(new KeyboardEvent("keydown", { key: event.key, code: event.code, bubbles: true }));
  }
}

function joinReport() {
  const report = frame.contentDocument;
  if (report?.URL === "about:blank") return;
  shownAt = Math.min(shownAt, performance.now());
  if (!report?.body) return;
  report.addEventListener("keydown", onKey);
  report.querySelector(".masthead")?.remove();
  report.querySelector("main")?.setAttribute("style", "max-width: none; padding: 14px 0 0");
  new ResizeObserver(() => (frame.style.height = `${report.documentElement.offsetHeight + 1}px`)).observe(report.body);
  if (document.activeElement === document.body) listenAgain();
}

/** A kind or a note that has no decision yet is there again when the expert comes back to this part. */
function keepDraft() {
  const { note, "own-kind": ownKind, kind } = form.elements;
  const draft = JSON.parse(sessionStorage.getItem(draftKey));
  if (draft) note.value = draft.note;
  if (draft && kind) [kind.value, ownKind.value] = [draft.kind, draft.ownKind];
  form.addEventListener("input", ({ target }) => {
    if (target.name === "kind") ownKind.value = "";
    sessionStorage.setItem(draftKey, JSON.stringify(typed()));
  });
  form.addEventListener("click", ({ target }) => target.name === "kind" && listenAgain());
}

sessionStorage.removeItem("decided");
document.addEventListener("keydown", onKey);
document.getElementById("undo")?.addEventListener("click", undo);
for (const button of document.querySelectorAll("[data-answer]")) {
  button.addEventListener("click", () => decide(button.dataset.answer));
}
document.getElementById("expert").addEventListener("input", ({ target }) => {
  document.cookie = `${target.dataset.cookie}=${encodeURIComponent(target.value)}; path=/; samesite=lax`;
});
if (form) {
  form.addEventListener("submit", (event) => event.preventDefault());
  keepDraft();
  frame.addEventListener("load", joinReport);
  if (frame.contentDocument?.readyState === "complete") joinReport();
  history.replaceState(null, "", `/review/${result}`);
  setInterval(() => fetch(`/review/${result}/claim`, { method: "POST" }).catch(() => {}), CLAIM_MS);
}
// The browser's Back button would otherwise bring back a queue that has moved on.
addEventListener("pageshow", (event) => event.persisted && location.reload());
