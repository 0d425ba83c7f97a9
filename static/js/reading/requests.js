// Sending a draft, and the one form that all replies take.

export const TIMEOUT_MS = 30_000;

/** From the cookie, since signing in again in another tab replaces the token that the page came with. */
export const csrfToken = () => /csrftoken=([^;]+)/.exec(document.cookie)?.[1] ?? "";

/** `status` is 0 where no reply came. `header` looks one up. The server's side is in web/catching_up.py. */
export function replyOf(status, text = "", header = () => null) {
  const type = header("Content-Type") ?? "";
  return {
    status,
    text,
    isPlain: type.startsWith("text/plain"),
    hasNewerAnswers: status === 409 && type.startsWith("text/html"),
    ended: header("Second-Read-Ended"),
    correctAt: header("Second-Read-Correct"),
  };
}

export async function postDraft({ url, entries, stage, version, seconds }) {
  const body = new URLSearchParams([...entries, ["stage", stage], ["version", version], ["seconds", seconds]]);
  const headers = { "HX-Request": "true", "X-CSRFToken": csrfToken() };
  try {
    const keepalive = document.hidden && String(body).length < 60_000; // browsers refuse more than 64 KB
    const reply = await fetch(url, { method: "POST", body, headers, keepalive, signal: AbortSignal.timeout(TIMEOUT_MS) });
    return replyOf(reply.status, await reply.text(), (name) => reply.headers.get(name));
  } catch {
    return replyOf(0);
  }
}
