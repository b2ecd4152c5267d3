// The entry point: delegates DOM events to the other modules.
import { submitApiForm, uploadSpreadsheet } from "./api_forms.js";
import { copyButtonText, copyPost } from "./clipboard.js";
import { closeDialog, getCommandForm, isInputLocked, openDialog, refreshForm, submitCommandForm } from "./dialog.js";
import { subscribeToChanges } from "./events.js";
import { showToast } from "./notifications.js";
import { clearStoredQuery, loadAnalysis, refreshPage, syncFormToUrl } from "./page.js";

function closeMenus(excludedMenu) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu === excludedMenu) continue;
    if (menu.contains(document.activeElement)) menu.firstElementChild.focus();
    menu.open = false;
  }
}

let openStepUrl = null; // the URL of the plan step whose form is in the dialog
let deferredForm = null; // that form, if it was submitted while the plan was being recomputed

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-clear-query]")) clearStoredQuery();
  closeMenus(target.closest("summary")?.parentElement);
  const button = target.closest("button");
  if (button?.dataset.dialogUrl) {
    openStepUrl = button.closest(".steps") ? button.dataset.dialogUrl : null;
    openDialog(button.dataset.dialogUrl);
  } else if (button?.dataset.copy) copyButtonText(button);
  else if (button && "close" in button.dataset) closeDialog();
  // A tap on the backdrop must not discard a form.
  else if (target.id === "dialog" && !isInputLocked() && !target.querySelector("form")) closeDialog();
});

// Another device may run a step while its form is open here. Submitting it too would spend its stock twice.
function submitOrDefer(form) {
  const isPlanStale = openStepUrl && document.querySelector("#analysis[aria-busy=true]");
  if (!isPlanStale || form.ariaBusy) return submitCommandForm(form);
  deferredForm = form;
  form.ariaBusy = "true";
}

document.addEventListener("analysisloaded", ({ target }) => {
  const form = getCommandForm();
  const isDeferred = form === deferredForm;
  deferredForm = null;
  if (!openStepUrl || !form || (form.ariaBusy && !isDeferred)) return;
  const stepButtons = [...target.querySelectorAll(".steps [data-dialog-url]")];
  if (!stepButtons.some((button) => button.dataset.dialogUrl === openStepUrl)) {
    closeDialog();
    showToast("The plan has changed, and no longer has that step.");
  } else if (isDeferred) {
    form.ariaBusy = null;
    submitCommandForm(form);
  }
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());

// Selecting a number on focus lets typing replace it: 2 typed over 0 must not give 20.
document.addEventListener("focusin", ({ target }) => target.matches("[inputmode], [type=number]") && target.select());

document.addEventListener("input", ({ target }) => {
  if (target.name === "_dice") refreshForm().then(() => target.closest("fieldset")?.scrollIntoView({ block: "nearest" }));
  else if (target.closest("[data-command]") && target.name !== "dice") refreshForm();
  else if (target.closest("[data-live]")) syncFormToUrl(target.form);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if ("command" in form.dataset) submitOrDefer(form);
  else if (form.dataset.api) submitApiForm(form);
  else if (form.dataset.copyUrl) copyPost(form, event.submitter);
  else if (form.dataset.upload) uploadSpreadsheet(form);
});

async function handleCampaignChange(entryNumber) {
  const page = document.getElementById("page").dataset;
  const previousEntry = page.latestEntry;
  refreshForm();
  // The event for this page's own command can arrive after the refresh that followed its response.
  // Refreshing again would disable the plan's buttons under a tap.
  if (entryNumber === previousEntry) return;
  await refreshPage();
  if (page.latestEntry !== previousEntry && !document.querySelector("dialog[open]")) showToast(page.latestHeadline);
}

if (document.getElementById("page")) {
  loadAnalysis();
  subscribeToChanges(handleCampaignChange);
}
