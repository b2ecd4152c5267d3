// A button with data-copy copies that text. With data-is-path too, the text is a path on this server.
// A form with data-copy-url fetches its text first.
import { showDialog } from "./dialog.js";
import { postJson } from "./http.js";
import { showError, showToast } from "./notifications.js";

const COPIED_INDICATOR_MS = 2000;

// Returns whether `text` was copied.
async function writeToClipboard(text, button) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Phones connect over plain HTTP, where browsers offer only `execCommand`.
    const textarea = document.createElement("textarea");
    Object.assign(textarea, { value: text, readOnly: true, className: "visually-hidden" });
    button.after(textarea);
    textarea.select();
    textarea.setSelectionRange(0, text.length);
    const isCopied = document.execCommand("copy");
    textarea.remove();
    button.focus();
    return isCopied;
  }
}

// Safari copies only during a user activation, which a fetch can outlast. This dialog's button needs no fetch.
function showManualCopyDialog(text) {
  const content = document.getElementById("manual-copy").content.firstElementChild.cloneNode(true);
  const textarea = content.querySelector("textarea");
  textarea.value = content.querySelector("[data-copy]").dataset.copy = text;
  showDialog(content);
  textarea.focus();
  textarea.select();
}

async function copyText(text, button) {
  if (!(await writeToClipboard(text, button))) return showManualCopyDialog(text);
  showToast("Copied.");
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), COPIED_INDICATOR_MS);
}

export function copyButtonText(button) {
  copyText("isPath" in button.dataset ? location.origin + button.dataset.copy : button.dataset.copy, button);
}

export async function copyPost(form, button) {
  const body = { ...JSON.parse(form.dataset.arguments), ...Object.fromEntries(new FormData(form)), format: button.value };
  button.ariaBusy = "true";
  try {
    await copyText(await postJson(form.dataset.copyUrl, body), button);
  } catch (error) {
    showError(error.message);
  }
  button.ariaBusy = null;
}
