// The service's public API. Addresses are relative, so the page also works under a proxy's prefix.

const TIMEOUT_MS = 5000;
const RETRY_MS = 1000;
const DISPLAY_VERSION = 1;

export class Refusal extends Error {
  /** @param {number} status @param {unknown} detail */
  constructor(status, detail) {
    super(typeof detail === "string" ? detail : `The service answered ${status}.`);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {string} [method]
 * @param {object} [body]
 * @returns {Promise<any>} The answer's JSON.
 */
export async function request(path, method = "GET", body = undefined) {
  const response = await fetch(path, {
    method,
    cache: "no-store",
    signal: AbortSignal.timeout(TIMEOUT_MS),
    ...(body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }),
  });
  const json = response.headers.get("Content-Type")?.includes("json") && response.status !== 204;
  const answer = json ? await response.json() : null;
  if (!response.ok && !answer?.status) throw new Refusal(response.status, answer?.detail); // /health has one with its 503
  return answer;
}

/** Saves a file that may be slow to make, or refused. @param {string} path */
export async function download(path) {
  const response = await fetch(path, { cache: "no-store" });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).detail);
  const name = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/)?.[1] ?? "";
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), TIMEOUT_MS);
}

/** @param {string} id */
export const contactPath = (id) => `contacts/${encodeURIComponent(id)}`;

/** @param {number} ms @returns {Promise<undefined>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Runs a look-up over and over, never two at once. A failure leaves the last answer standing.
 * @param {number} pauseMs
 * @param {() => Promise<void>} look
 */
export async function poll(pauseMs, look) {
  for (;;) {
    await look().catch(() => {});
    await sleep(pauseMs);
  }
}

/** A WebSocket that comes back by itself. */
export class Line {
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {string | null} */
  #path = null;
  #retry = 0;

  /**
   * @param {(message: any) => void} onMessage Is given JSON and display frames, decoded.
   * @param {(open: boolean) => void} [onChange]
   */
  constructor(onMessage, onChange = () => {}) {
    this.onMessage = onMessage;
    this.onChange = onChange;
  }

  /** Connects afresh. With null, it hangs up. @param {string | null} path */
  dial(path = this.#path) {
    clearTimeout(this.#retry);
    if (this.#socket) {
      const old = Object.assign(this.#socket, { onmessage: null, onclose: null });
      old.onopen = () => old.close();
      if (old.readyState === WebSocket.OPEN) old.close();
    }
    this.#path = path;
    this.#socket = null;
    if (path === null) return;
    const socket = new WebSocket(new URL(path, location.href).href.replace("http", "ws"));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.onChange(true);
    socket.onmessage = ({ data }) => this.onMessage(typeof data === "string" ? JSON.parse(data) : decode(data));
    socket.onclose = () => {
      this.#retry = setTimeout(() => this.dial(), RETRY_MS);
      this.onChange(false);
    };
    this.#socket = socket;
  }
}

/**
 * One message of the display socket: its header, with the bytes that follow as `body`.
 * @param {ArrayBuffer} buffer
 * @returns {Frame}
 */
export function decode(buffer) {
  const head = new DataView(buffer);
  if (head.getUint32(0, true) !== DISPLAY_VERSION) throw new Error("The service has been upgraded: reload the page.");
  const length = head.getUint32(4, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, length)));
  return { ...header, body: new Uint8Array(buffer.slice(8 + length)) };
}
