/** Requests to the server, which fail with a sentence for the user. */

const PATIENCE = 30_000;

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function ask(path, options = {}) {
  const late = new AbortController();
  // A long text gets a second more for each 50,000 characters.
  const timer = setTimeout(() => late.abort(), PATIENCE + String(options.body ?? "").length / 50);
  const signal = AbortSignal.any([late.signal, ...(options.signal ? [options.signal] : [])]);
  let status = 0;
  let content = "";
  try {
    const response = await fetch(path, { ...options, signal });
    status = response.status;
    content = await response.text();
  } catch {
    throw new Error(`The server ${late.signal.aborted ? "took too long to" : "does not"} answer.`);
  } finally {
    clearTimeout(timer);
  }
  if (status < 300) return content ? JSON.parse(content) : null;
  if (status === 413) throw new Error("The text is too long for this server.");
  const detail = content.startsWith("{") ? JSON.parse(content).detail : null;
  throw new Error(detail ?? `The server answered with status ${status}.`);
}

/** Return a source of signals. Each aborts the one before, whose answer would be out of date. */
export function latestOnly() {
  let latest = new AbortController();
  return () => {
    latest.abort();
    latest = new AbortController();
    return latest.signal;
  };
}
