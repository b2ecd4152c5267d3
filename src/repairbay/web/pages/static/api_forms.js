// Forms that post to the JSON API: starting a campaign, managing seats, and uploading a spreadsheet.
import { closeDialog, openDialog, showDialog } from "./dialog.js";
import { NetworkError, postJson, postToApi } from "./http.js";
import { showError, showToast } from "./notifications.js";
import { refreshPage } from "./page.js";

const UNREADABLE_FILE_MESSAGE = "That file has been changed or moved since you chose it. Choose it again.";

// A browser refuses to read a file that changed after it was chosen. `fetch` would report that as a network error.
async function readChosenFile(input) {
  try {
    return new Blob([await input.files[0].arrayBuffer()]);
  } catch {
    input.value = "";
    throw new Error(UNREADABLE_FILE_MESSAGE);
  }
}

const getFileStem = (file) => file.name.replace(/\.[^.]*$/, "");

async function buildRequestBody(form) {
  const body = form.dataset.expected ? { expected: JSON.parse(form.dataset.expected) } : {};
  for (const [name, value] of new FormData(form)) {
    if (form.querySelector(`[type=checkbox][name=${name}]`)) (body[name] ??= []).push(value);
    else if (value instanceof File) {
      const content = await readChosenFile(form.elements[name]);
      Object.assign(body, { [name]: await content.text(), name: getFileStem(value) });
    } else body[name] = value;
  }
  return body;
}

const findLabel = (form, name) =>
  name && form.querySelector(`[name="${CSS.escape(name)}"]`)?.closest(".field")?.querySelector(".title")?.textContent;

// Returns the message of `error`, with each reference to a control of `form` replaced by its label.
// A leading reference is the location of the error, and any other is quoted.
function describeError(form, error) {
  const texts = error.parts?.map(({ text, option }, index) => {
    const label = findLabel(form, option);
    return !label ? text : index === 0 ? label : `“${label}”`;
  });
  return texts?.join("") || error.message;
}

function fillTemplate(template, response) {
  const content = template.content.firstElementChild.cloneNode(true);
  for (const element of content.querySelectorAll("[data-text]")) element.textContent = response[element.dataset.text];
  for (const image of content.querySelectorAll("[data-svg]")) {
    image.src = `data:image/svg+xml,${encodeURIComponent(response[image.dataset.svg])}`;
  }
  content.querySelector("[data-copy]").dataset.copy = response.link;
  return content;
}

export async function submitApiForm(form) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    const response = await postJson(form.dataset.api, await buildRequestBody(form));
    const { resultTemplate, successMessage } = form.dataset;
    if ("reload" in form.dataset) location.replace("/");
    else if (resultTemplate) showDialog(fillTemplate(document.getElementById(resultTemplate), response));
    else {
      closeDialog();
      refreshPage();
      showToast(successMessage ?? "Saved.");
    }
  } catch (error) {
    showError(describeError(form, error));
  }
  form.ariaBusy = null;
}

export async function uploadSpreadsheet(form) {
  if (form.ariaBusy) return;
  const { file, ...options } = Object.fromEntries(new FormData(form));
  form.ariaBusy = "true";
  try {
    if (file.size > form.dataset.maxBytes) throw new Error(form.dataset.tooLarge);
    const url = `${form.dataset.upload}?${new URLSearchParams({ ...options, file: file.name })}`;
    const body = await readChosenFile(form.elements.file);
    const entry = await postToApi(url, { body, headers: { "idempotency-key": form.dataset.idempotencyKey } });
    refreshPage();
    await openDialog(`/import/${entry.number}`);
  } catch (error) {
    // A browser will not read a file again once it has been corrected, so a faulty file must be chosen again.
    const refersToOption = error.parts?.some(({ option }) => option !== "file" && findLabel(form, option));
    if (!(error instanceof NetworkError) && !refersToOption) form.elements.file.value = "";
    showError(describeError(form, error));
  }
  form.ariaBusy = null;
}
