// Coalesces and retries the requests that refresh a page or a form.
import { NetworkError } from "./http.js";
import { clearStale, markStale } from "./notifications.js";

const MIN_RETRY_DELAY_MS = 1000;
const MAX_RETRY_DELAY_MS = 8000;

// Returns a function that runs `task` once at a time. Any number of calls during a run lead to one more run.
// If `task` throws, the page is marked stale and `task` is retried with exponential backoff until it succeeds.
export function coalesce(task) {
  let currentRun, isRequested, retryTimer;
  let retryDelay = MIN_RETRY_DELAY_MS;

  async function runOnce() {
    clearTimeout(retryTimer);
    try {
      await task();
      retryDelay = MIN_RETRY_DELAY_MS;
      clearStale(task);
    } catch (error) {
      markStale(task, error instanceof NetworkError ? undefined : error.message);
      retryTimer = setTimeout(requestRun, retryDelay);
      retryDelay = Math.min(2 * retryDelay, MAX_RETRY_DELAY_MS);
    }
  }

  function requestRun() {
    isRequested = true;
    currentRun ??= (async () => {
      while (isRequested) {
        isRequested = false;
        await runOnce();
      }
      currentRun = null;
    })();
    return currentRun;
  }

  return requestRun;
}
