// The JSON API, as docs/api.md describes it. The token lasts as long as the tab, and only this origin can read it.

const UNREACHABLE = "The dashboard's server does not answer. Check that `flockmap up` or `flockmap serve` is running.";

/** The server could not be reached, or has refused. */
export class ApiError extends Error {}

export const keepToken = (token) => sessionStorage.setItem("token", token);

function credentials() {
  const token = sessionStorage.getItem("token");
  // A header is made of bytes, one to a character.
  return token ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` } : {};
}

function refusal(status, reply) {
  if (status === 401) dispatchEvent(new Event("locked"));
  return new ApiError(reply?.error ?? `The server answered with status ${status}.`);
}

async function request(method, path, body, signal) {
  const headers = { ...credentials(), ...(body && { "Content-Type": "application/json" }) };
  const response = await fetch(`api/${path}`, { method, headers, signal, body: body && JSON.stringify(body) }).catch(
    (error) => Promise.reject(signal?.aborted ? error : new ApiError(UNREACHABLE)),
  );
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response;
}

export const get = async (path, signal) => (await request("GET", path, undefined, signal)).json();

export const send = async (method, path, body) => (await request(method, path, body)).json();

export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}

/** Follow a job to its end, and return its result. */
export async function finished(job, onProgress, signal) {
  // The pause stays near a tenth of the wait so far.
  for (let pause = 100; job.state === "waiting" || job.state === "running"; pause = Math.min(1000, 1.07 * pause)) {
    onProgress(job);
    await sleep(pause, signal);
    job = await get(`jobs/${job.id}`, signal);
  }
  if (job.state !== "done") throw new ApiError(job.error ?? "It was cancelled.");
  return job.result;
}

/** Return the response to a request whose answer a job may first have to make. */
export async function whenReady(path, onProgress, signal) {
  for (;;) {
    const response = await request("GET", path, undefined, signal);
    if (response.status !== 202) return response;
    await finished(await response.json(), onProgress, signal);
  }
}

/** Post a file. Unlike fetch, XMLHttpRequest tells how much of it has gone. */
export function upload(path, file, onShare = () => {}) {
  return new Promise((resolve, reject) => {
    const sending = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    sending.open("POST", `api/${path}`);
    for (const header of Object.entries(credentials())) sending.setRequestHeader(...header);
    sending.upload.onprogress = (event) => onShare(event.loaded / event.total);
    sending.onerror = () => reject(new ApiError(UNREACHABLE));
    sending.onload = () =>
      sending.status < 300 ? resolve(sending.response) : reject(refusal(sending.status, sending.response));
    sending.send(file);
  });
}

/** Have a report, a figure or an export written, and hand it to the browser to save. */
export async function download(run, wanted, onProgress) {
  const job = await send("POST", `runs/${run.run_id}/downloads`, wanted);
  const written = await finished(job, onProgress);
  const href = URL.createObjectURL(await (await request("GET", `jobs/${job.id}/file`)).blob());
  Object.assign(document.createElement("a"), { href, download: written.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return written;
}
