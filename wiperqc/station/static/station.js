// What all pages share: messages, posts to the API, and buttons that post.

const POLL_MS = 1000;

export function tell(text) {
  const message = document.getElementById("message");
  message.textContent = text;
  message.hidden = !text;
}

export function tellOnNextPage(text) {
  sessionStorage.setItem("message", text);
}

/** The API's answer, or null once the failure has been told. `body` is a FormData, a plain object, or nothing. */
export async function post(path, body) {
  const isJson = body && !(body instanceof FormData);
  const content = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  try {
    const response = await fetch(path, { method: "POST", ...content });
    const answer = await response.json();
    if (response.ok) return answer;
    tell(response.status === 401 ? "Not done: this browser is signed out. Reload the page to sign in." : `Not done: ${answer.detail}`);
  } catch {
    tell("The station does not answer. Check that it runs, then look whether this was stored.");
  }
  return null;
}

async function reloadOnceRetrained() {
  const state = await fetch("/models").then((response) => response.json()).catch(() => ({ retraining: true }));
  if (state.retraining) setTimeout(reloadOnceRetrained, POLL_MS);
  else location.reload();
}

// On the document, since the parts of a page that keep themselves up to date are replaced.
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-post]");
  if (!button || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  button.disabled = true;
  const answer = await post(button.dataset.post);
  if (!answer) return (button.disabled = false);
  if ("tell" in button.dataset) tellOnNextPage(answer.detail);
  location.reload();
});

document.getElementById("message").addEventListener("click", () => tell(""));
if (document.querySelector("[data-until-done]")) reloadOnceRetrained();
tell(sessionStorage.getItem("message") ?? "");
sessionStorage.removeItem("message");
