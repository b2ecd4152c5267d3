// Toasts, form errors, and the notice that the page may be out of date.

const TOAST_DURATION_MS = 4000;

const staleReasons = new Map(); // by source: the event stream, or a refresh task
let toastTimer;

export function showToast(text) {
  const toast = document.getElementById("toast");
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.textContent = ""), TOAST_DURATION_MS);
}

// An open dialog covers the toast, so it gets an alert of its own if its template has none.
function findErrorElement() {
  const content = document.querySelector("dialog[open] > .dialog-content");
  if (!content) return document.querySelector("main > #submit-error");
  if (!content.querySelector("#submit-error")) {
    const alert = Object.assign(document.createElement("p"), { id: "submit-error", className: "error", role: "alert" });
    (content.querySelector(".body") ?? content).append(alert);
  }
  return content.querySelector("#submit-error");
}

export function showError(text) {
  const element = findErrorElement();
  if (!element) return showToast(text);
  element.textContent = text;
  element.hidden = false;
  element.scrollIntoView({ block: "nearest" });
}

function renderStaleNotice() {
  const notice = document.getElementById("stale-notice");
  if (!notice) return;
  const [reason] = staleReasons.values();
  notice.hidden = !reason;
  const text = reason ? `${reason} This page may be out of date. Trying again…` : "";
  if (notice.textContent !== text) notice.textContent = text;
  // Reopening the popover raises it above a dialog that was opened after it.
  notice.togglePopover?.(false);
  notice.togglePopover?.(Boolean(reason));
}

export function markStale(source, reason = "The connection is lost.") {
  staleReasons.set(source, reason);
  renderStaleNotice();
}

export function clearStale(source) {
  if (staleReasons.delete(source)) renderStaleNotice();
}
