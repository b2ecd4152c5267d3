// Subscribes to the campaign's server-sent events, and reconnects when the stream drops.
import { clearStale, markStale } from "./notifications.js";

const HEARTBEAT_TIMEOUT_MS = 25_000; // the server sends a heartbeat every 10 s
const RECONNECT_DELAY_MS = 1000;

// `onChange` gets the number of a new entry, or no argument if anything else may have changed.
export function subscribeToChanges(onChange) {
  let stream, timer;
  let lastEntryNumber = document.getElementById("page").dataset.latestEntry; // null while events may be missed

  function resetTimer(callback, delay) {
    clearTimeout(timer);
    timer = setTimeout(callback, delay);
  }

  function resetHeartbeatTimeout() {
    clearStale(subscribeToChanges);
    resetTimer(handleDisconnect, HEARTBEAT_TIMEOUT_MS);
  }

  async function handleDisconnect() {
    stream.close();
    markStale(subscribeToChanges);
    lastEntryNumber = null;
    resetTimer(connect, RECONNECT_DELAY_MS);
    // An EventSource does not expose the HTTP status, and the seat's key may have been revoked.
    const response = await fetch("/more").catch(() => null);
    if (response?.status === 401) location.reload();
  }

  function connect() {
    stream?.close();
    clearTimeout(timer);
    // Browsers allow few connections to one host, so a hidden tab releases its own.
    if (document.hidden) return (lastEntryNumber = null);
    stream = new EventSource("/api/events");
    resetTimer(handleDisconnect, HEARTBEAT_TIMEOUT_MS);
    stream.onerror = handleDisconnect;
    stream.onmessage = ({ data }) => {
      resetHeartbeatTimeout();
      // `onChange` retries a failed refresh itself, so each entry number is reported once.
      if (lastEntryNumber === null) onChange();
      else if (data !== lastEntryNumber) onChange(data);
      lastEntryNumber = data;
    };
    stream.addEventListener("alive", resetHeartbeatTimeout);
    stream.addEventListener("seat", () => onChange());
    stream.addEventListener("unreadable", () => onChange()); // the refresh fails, and shows the cause
    stream.addEventListener("revoked", () => location.reload());
  }

  document.addEventListener("visibilitychange", connect);
  addEventListener("online", connect);
  connect();
}
