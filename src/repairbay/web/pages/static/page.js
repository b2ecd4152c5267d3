// Keeps the page, and the odds or plan in it, in sync with the server.
import { NetworkError, REFRESH_TIMEOUT_MS, encodeForm, fetchDocument, fetchFragment } from "./http.js";
import { morph } from "./morph.js";
import { coalesce } from "./refresh.js";

const DEBOUNCE_DELAY_MS = 250;

let debounceTimer = null;
let requestedVersion = 0; // raised whenever the query or the campaign may have changed
let renderedVersion = 0; // the version that the page was last fetched at
let analysisRequest = null; // the fetch in flight: { key, controller }

const getQueryForm = () => document.getElementById("query-form");

// A stale analysis stays readable, but its steps must not be run.
function setAnalysisBusy(isBusy) {
  const analysis = document.getElementById("analysis");
  if (!analysis) return;
  analysis.setAttribute("aria-busy", String(isBusy));
  for (const button of analysis.querySelectorAll("button[data-dialog-url]")) button.disabled = isBusy;
}

function invalidateAnalysis() {
  requestedVersion += 1;
  setAnalysisBusy(true);
}

const getAnalysisKey = (analysis) => `${document.getElementById("page").dataset.latestEntry} ${analysis.dataset.src}`;

const isAnalysisCurrent = (signal) => renderedVersion === requestedVersion && debounceTimer === null && !signal.aborted;

// Fetches `url` into `analysis`. A plan's previous outlook stays until the new one arrives, so the page does not jump.
async function renderAnalysis(analysis, url, signal) {
  const fragment = await fetchFragment(url, { signal });
  const [outlook, pendingOutlook] = [analysis.querySelector("#outlook"), fragment.querySelector("#outlook[data-src]")];
  outlook?.toggleAttribute("data-src", Boolean(pendingOutlook));
  outlook?.toggleAttribute("inert", Boolean(pendingOutlook));
  morph(analysis.firstElementChild, fragment);
  const isCurrent = isAnalysisCurrent(signal);
  setAnalysisBusy(!isCurrent);
  if (!isCurrent) return;
  storePrice(fragment.dataset.price);
  analysis.dispatchEvent(new Event("analysisloaded", { bubbles: true }));
}

const fetchAnalysis = coalesce(async () => {
  const analysis = document.getElementById("analysis");
  const request = (analysisRequest = { key: getAnalysisKey(analysis), controller: new AbortController() });
  const { signal } = request.controller;
  try {
    await renderAnalysis(analysis, analysis.dataset.src, signal);
    const outlookUrl = analysis.querySelector("#outlook")?.dataset.src;
    if (outlookUrl) await renderAnalysis(analysis, outlookUrl, signal);
  } catch (error) {
    if (signal.aborted) return;
    analysis.firstElementChild.textContent = error.message;
    setAnalysisBusy(!isAnalysisCurrent(signal));
    if (isAnalysisCurrent(signal)) analysis.dispatchEvent(new Event("analysisloaded", { bubbles: true }));
    if (error instanceof NetworkError) throw error;
  } finally {
    analysisRequest = null;
  }
});

function refreshAnalysis() {
  const analysis = document.getElementById("analysis");
  // An entry is reported twice, by its form and by the event stream, but needs only one analysis.
  if (!analysis || (analysisRequest?.key === getAnalysisKey(analysis) && !analysisRequest.controller.signal.aborted)) return;
  analysisRequest?.controller.abort();
  fetchAnalysis();
}

// Storage throws where the browser blocks site data. The query then lasts only as long as its URL.
function accessStorage(operation) {
  const key = getQueryForm()?.dataset.storageKey;
  try {
    return key && operation(sessionStorage, key);
  } catch {
    return null;
  }
}

export const clearStoredQuery = () => accessStorage((storage, key) => storage.removeItem(key));

// The server adds the anchor of a plan's limit to the query, and later refreshes must send that back.
function storeQuery() {
  const query = getQueryForm()?.dataset.query;
  if (!query) return;
  history.replaceState(null, "", `?${query}`);
  accessStorage((storage, key) => storage.setItem(key, query));
}

// The answer gives the price with which a cheapest plan meets its threshold, and later steps must be planned with it.
function storePrice(price) {
  if (!price) return;
  const parameters = new URLSearchParams(getQueryForm().dataset.query);
  parameters.set("_price", price);
  getQueryForm().dataset.query = parameters;
  storeQuery();
}

const fetchPage = coalesce(async () => {
  const [url, version] = [location.href, requestedVersion];
  const updatedPage = await fetchDocument(url, { signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) });
  if (url !== location.href) return;
  // A demo has switched to another game, which needs its own stylesheet.
  if (updatedPage.documentElement.dataset.game !== document.documentElement.dataset.game) return location.assign("/");
  morph(document.getElementById("page"), updatedPage.getElementById("page"));
  renderedVersion = version;
  storeQuery();
  refreshAnalysis();
});

export function refreshPage() {
  invalidateAnalysis();
  return fetchPage();
}

// Loads the first analysis. A bare URL returns to the query that this tab last ran.
export function loadAnalysis() {
  const storedQuery = !location.search && accessStorage((storage, key) => storage.getItem(key));
  if (storedQuery) {
    history.replaceState(null, "", `?${storedQuery}`);
    refreshPage();
  } else {
    storeQuery();
    refreshAnalysis();
  }
}

// A live form is part of the page's URL, so its view can be reloaded or shared.
export function syncFormToUrl(form) {
  invalidateAnalysis();
  clearTimeout(debounceTimer);
  debounceTimer = setTimeout(() => {
    debounceTimer = null;
    history.replaceState(null, "", `?${encodeForm(form)}`);
    refreshPage();
  }, DEBOUNCE_DELAY_MS);
}

// Closing the connection cancels the analysis on the server.
addEventListener("pagehide", () => analysisRequest?.controller.abort());
addEventListener("pageshow", ({ persisted }) => persisted && document.getElementById("analysis") && refreshPage());
