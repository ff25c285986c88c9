// Keeps the operator's screen true. A verdict stays up only while the station goes on confirming it.

const POLL_MS = 300;
const PATIENCE_MS = 3000;
const screen = document.getElementById("screen");
let shown = null;
let latestRequest = 0;

function showTrouble(word, text) {
  if (shown === word) return;
  const panel = Object.assign(document.createElement("div"), { className: "panel down" });
  panel.append(
    Object.assign(document.createElement("b"), { className: "word", textContent: word }),
    Object.assign(document.createElement("p"), { className: "why", textContent: text }),
  );
  screen.replaceChildren(panel);
  shown = word;
}

/** Take the last verdict down at once, without waiting to hear from the station. */
export function showWaiting() {
  latestRequest += 1;
  showTrouble("Waiting", "");
  screen.firstChild.className = "panel waiting";
}

export async function refreshScreen() {
  const request = ++latestRequest;
  try {
    const query = new URLSearchParams({ rig: screen.dataset.rig });
    const response = await fetch(`/operator/screen?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const text = await response.text();
    if (request !== latestRequest) return;
    if (response.status === 401) showTrouble("Signed out", "Reload this page, and sign in. Do not release parts.");
    else if (!response.ok) showTrouble("Station fault", "It answers with an error. Do not release parts.");
    else if (text !== shown) screen.innerHTML = shown = text;
  } catch (error) {
    if (error.name === "TimeoutError") showTrouble("Hung", "The station does not answer in time. Do not release parts.");
    else showTrouble("Station down", "The station cannot be reached. Do not release parts.");
  }
}

async function poll() {
  if (!document.hidden) await refreshScreen();
  setTimeout(poll, POLL_MS);
}

// A tab that comes back, or a tablet that wakes, must not show what was true when it was last seen.
document.addEventListener("visibilitychange", () => showTrouble("Connecting", ""));
poll();
