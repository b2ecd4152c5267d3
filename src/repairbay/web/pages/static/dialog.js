// The modal dialog: a command's form, whose preview is refreshed after each change, and then its result.
import { NetworkError, REFRESH_TIMEOUT_MS, encodeForm, fetchFragment } from "./http.js";
import { morph } from "./morph.js";
import { showError, showToast } from "./notifications.js";
import { refreshPage } from "./page.js";
import { coalesce } from "./refresh.js";

const INPUT_LOCK_MS = 350; // new content ignores pointer input for this long, which absorbs a double tap
const FIELD_MARGIN_PX = 16;
const RETRY_DELAYS_MS = [500, 1500, 3000];

const dialog = document.getElementById("dialog");
let inputLockTimer;
let submissionCount = 0;
let isOpening = false;

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const fetchWithTimeout = (url) => fetchFragment(url, { signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) });
const findRefusal = () => dialog.querySelector("#preview .error")?.closest("#preview");

export const getCommandForm = () => (dialog.open ? dialog.querySelector("form[data-command]") : null);
export const isInputLocked = () => dialog.classList.contains("input-locked");

export function showDialog(content) {
  dialog.replaceChildren(content);
  dialog.classList.add("input-locked");
  clearTimeout(inputLockTimer);
  inputLockTimer = setTimeout(() => dialog.classList.remove("input-locked"), INPUT_LOCK_MS);
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("#dialog-title").focus();
}

export function closeDialog() {
  dialog.close();
  dialog.replaceChildren();
}

export async function openDialog(url) {
  if (isOpening) return;
  isOpening = true;
  try {
    showDialog(await fetchWithTimeout(url));
  } catch (error) {
    showError(error.message);
  }
  isOpening = false;
}

export const refreshForm = coalesce(async () => {
  const form = getCommandForm();
  if (!form || form.ariaBusy) return;
  const [query, initialSubmissionCount] = [String(encodeForm(form)), submissionCount];
  const updatedForm = await fetchWithTimeout(`${form.getAttribute("action")}?${query}`);
  if (form !== getCommandForm() || initialSubmissionCount !== submissionCount) return;
  if (query !== String(encodeForm(form))) return void refreshForm();
  const hadRefusal = Boolean(findRefusal());
  morph(form, updatedForm);
  if (!hadRefusal) uncoverFocusedField();
});

// A refusal is sticky, so it can cover the field that is being typed in.
function uncoverFocusedField() {
  const [refusal, field] = [findRefusal(), document.activeElement];
  if (!refusal || !field.matches(".fields :is([type=text], select)")) return;
  const overlap = field.getBoundingClientRect().bottom + FIELD_MARGIN_PX - refusal.getBoundingClientRect().top;
  if (overlap > 0) refusal.closest(".body").scrollTop += overlap;
}

dialog?.addEventListener("keyup", uncoverFocusedField);

// `body` carries an idempotency key, so a retry cannot run the command twice.
async function postWithRetry(url, body, signal) {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await fetchFragment(url, { method: "POST", body, signal });
    } catch (error) {
      if (!(error instanceof NetworkError) || signal.aborted) throw error;
      await sleep(delay);
    }
  }
  throw new NetworkError();
}

function showRejectedForm(form, updatedForm) {
  morph(form, updatedForm);
  form.querySelector(".error:not([hidden])")?.scrollIntoView({ block: "nearest" });
  // The message shrinks the form's body, and could hide the blank die that it refers to.
  if (!findRefusal()) [...form.querySelectorAll("[name=dice]")].find((input) => !input.value)?.focus();
}

export async function submitCommandForm(form) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  submissionCount += 1;
  const controller = new AbortController();
  // The server discards a cancellable command if its request is aborted. It commits any other, so that is awaited.
  const abortRequest = () => "cancellable" in form.dataset && controller.abort();
  dialog.addEventListener("close", abortRequest);
  try {
    const content = await postWithRetry(form.getAttribute("action"), encodeForm(form), controller.signal);
    if (content.matches("form")) return showRejectedForm(form, content);
    refreshPage();
    if (!content.dataset.toast) return showDialog(content);
    // The dialog stays open briefly, to absorb a second tap.
    await sleep(INPUT_LOCK_MS);
    if (form === getCommandForm()) closeDialog();
    showToast(content.dataset.toast);
  } catch (error) {
    if (!controller.signal.aborted) showError(error.message);
  } finally {
    dialog.removeEventListener("close", abortRequest);
    form.ariaBusy = null;
  }
}
