// Calls to /v1. The session's cookie stands for the key, and its token shows that this page made the call.

export const session = { name: "", roles: [], csrf_token: "" };
export const may = (...roles) => session.roles.some((role) => role === "admin" || roles.includes(role));

/** A problem document from the API, or a refusal of the page's own. */
export class Problem extends Error {
  constructor(members) {
    super(members.detail);
    Object.assign(this, members);
  }
}

const UNREACHABLE = {
  code: "unreachable",
  detail: "The service cannot be reached. Check that it runs, then try again.",
};

/** A template tag that escapes each value: path`/models/${name}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export function query(parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const url = (call, parameters) => `v1${call}${query(parameters)}`;

/** The answer's `body` and `tag`. This is XMLHttpRequest since fetch cannot report an upload's progress. */
export function request(method, call, { parameters, body, headers, type = "json", onProgress, signal } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const xhr = new XMLHttpRequest();
    const isJson = body !== undefined && !(body instanceof FormData);
    xhr.open(method, url(call, parameters));
    xhr.responseType = type;
    const all = { "X-CSRF-Token": session.csrf_token, "Content-Type": isJson && "application/json", ...headers };
    for (const [name, value] of Object.entries(all)) if (value) xhr.setRequestHeader(name, value);
    if (onProgress) xhr.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.onabort = () => reject(new DOMException("Stopped.", "AbortError"));
    xhr.onerror = () => reject(new Problem(UNREACHABLE));
    xhr.onload = async () => {
      if (xhr.status < 400) return resolve({ body: xhr.response, tag: xhr.getResponseHeader("ETag") });
      const problem = await readProblem(xhr);
      if (xhr.status === 401 && session.name) dispatchEvent(new CustomEvent("session-ended", { detail: problem }));
      reject(problem);
    };
    xhr.send(isJson ? JSON.stringify(body) : body);
  });
}

async function readProblem({ response, status }) {
  const members = response instanceof Blob ? await new Response(response).json().catch(() => null) : response;
  // A proxy in between answers in its own way.
  const foreign = { code: "unexpected_answer", detail: `The service, or a proxy before it, answered ${status}.` };
  return new Problem({ status, ...(members?.code ? members : foreign) });
}

export const get = async (call, parameters) => (await request("GET", call, { parameters })).body;
export const post = async (call, body) => (await request("POST", call, { body })).body;
export const put = async (call, body) => (await request("PUT", call, { body })).body;
export const remove = (call) => request("DELETE", call);

/** Every item of a paged list. */
export async function all(call, parameters) {
  const items = [];
  for (;;) {
    const page = await get(call, { ...parameters, limit: 1000, offset: items.length });
    items.push(...page.items);
    if (!page.items.length || items.length >= page.total) return items;
  }
}

export function formData(fields) {
  const data = new FormData();
  for (const [name, values] of Object.entries(fields)) for (const value of [values].flat()) data.append(name, value);
  return data;
}

let offered;
export const capabilities = async () => (offered ??= await get("/capabilities"));
