// Requests to the server. A failure is thrown as a NetworkError or a ResponseError.

export const REFRESH_TIMEOUT_MS = 15_000;

// The request may not have arrived, so it can be retried.
export class NetworkError extends Error {
  constructor() {
    super("The table cannot be reached. Check the connection, and try again.");
  }
}

// The server refused the request. `parts` is its message as [{ text, option }], if the JSON API sent it.
export class ResponseError extends Error {
  constructor(message, parts = []) {
    super(message);
    this.parts = parts;
  }
}

export async function fetchDocument(url, options) {
  let response, page;
  try {
    response = await fetch(url, options);
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    throw new NetworkError();
  }
  if (response.status === 401) location.reload();
  if (response.ok) return page;
  // An error page with no message comes from a proxy.
  const message = page.getElementById("message")?.textContent;
  throw message ? new ResponseError(message) : new NetworkError();
}

export const fetchFragment = async (url, options) => (await fetchDocument(url, options)).body.firstElementChild;

// Posts to the JSON API with the fetch `options`, and returns the decoded response.
export async function postToApi(url, options) {
  let response, body;
  try {
    response = await fetch(url, { method: "POST", ...options });
    body = await response.json();
  } catch {
    throw new NetworkError();
  }
  if (!response.ok) throw new ResponseError(body.parts.map((part) => part.text).join(""), body.parts);
  return body;
}

export const postJson = (url, value) =>
  postToApi(url, { headers: { "content-type": "application/json" }, body: JSON.stringify(value) });

export const encodeForm = (form) => new URLSearchParams(new FormData(form));
