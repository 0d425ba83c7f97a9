// Saving the read in hand. Answers that the server doesn't have yet are kept in this browser, until it does.

import * as clock from "./clock.js";
import { entries, fill, same } from "./fields.js";
import { clearTrouble, explain, isSignedOut, showState } from "./notices.js";
import { prune, recall, store } from "./storage.js";

const QUIET_MS = 700;
const RETRY_MS = 5_000;
const HEARTBEAT_MS = 60_000;
const KEPT_MS = 7 * 24 * 3600_000;
export const TIMEOUT_MS = 30_000;

// `saved` is what the server holds at `version`. `sent` is a save that got no reply: it may or may not have landed,
// so it goes again before anything newer, which the server would otherwise take for another tab's change.
let draft = null;
let timer = null;

/** From the cookie, since signing in again in another tab replaces the token that the page came with. */
export const csrfToken = () => /csrftoken=([^;]+)/.exec(document.cookie)?.[1] ?? "";

export function begin(form) {
  const { read, draft: url, version, seconds } = form?.dataset ?? {};
  if (url && url === draft?.url) return resume();
  clearTimeout(timer);
  draft = url ? { name: `unsent:${read}`, url, version: Number(version), saved: entries(), sent: null } : null;
  if (!draft) return;
  const unsent = recall(draft.name);
  clock.start(Math.max(Number(seconds), Number(unsent?.seconds ?? 0)));
  draft.seconds = clock.seconds();
  if (unsent && (unsent.version === draft.version || same(unsent.sent, draft.saved))) {
    if (unsent.version === draft.version) draft.sent = unsent.sent;
    fill(unsent.entries);
    resume();
  } else store(draft.name, null); // another tab or device has saved since
}

/** While a submit is on its way, the draft keeps quiet: the server would rightly refuse it. */
export function pause() {
  if (!draft) return;
  keep();
  draft.paused = true;
}

export function resume() {
  if (!draft) return;
  draft.paused = false;
  if (isBehind()) saveIn(QUIET_MS);
}

/** The read is submitted or skipped. */
export function end() {
  if (draft) store(draft.name, null);
  draft = null;
}

/** Returns whether the answers would outlast leaving the page. */
export function keep() {
  if (!draft || draft.refused) return false;
  const { version, sent } = draft;
  const unsent = { entries: entries(), version, sent, seconds: clock.seconds(), until: Date.now() + KEPT_MS };
  return store(draft.name, isBehind() ? unsent : null);
}

const isBehind = () => draft.sent !== null || !same(entries(), draft.saved);

function saveIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(save, delay);
}

async function post({ url, sent, version, seconds }) {
  const body = new URLSearchParams([...sent, ["version", version], ["seconds", seconds]]);
  const headers = { "HX-Request": "true", "X-CSRFToken": csrfToken() };
  try {
    const keepalive = document.hidden && String(body).length < 60_000; // browsers refuse more than 64 KB
    const reply = await fetch(url, { method: "POST", body, headers, keepalive, signal: AbortSignal.timeout(TIMEOUT_MS) });
    return { status: reply.status, type: reply.headers.get("Content-Type"), text: await reply.text() };
  } catch {
    return { status: 0 };
  }
}

async function save() {
  const mine = draft;
  if (!mine || mine.busy || mine.paused || mine.refused) return;
  const behind = isBehind();
  if (!behind && clock.seconds() - mine.seconds < 1) return;
  Object.assign(mine, { busy: true, sent: mine.sent ?? entries(), seconds: clock.seconds() });
  if (behind) keep();
  const reply = await post(mine);
  mine.busy = false;
  if (mine !== draft) return;
  if (reply.status === 200 && /^\d+$/.test(reply.text)) accepted(Number(reply.text), behind);
  else if (!mine.paused) failed(reply);
}

function accepted(version, hadNews) {
  Object.assign(draft, { version, saved: draft.sent, sent: null });
  if (draft.warned) clearTrouble();
  draft.warned = false;
  keep();
  if (isBehind()) saveIn(QUIET_MS);
  else if (hadNews) showState("Draft saved");
}

function failed(reply) {
  const passing = isSignedOut(reply.status) || reply.status === 429 || reply.status < 400 || reply.status >= 500;
  if (reply.status === 400) draft.sent = null; // the next change may mend it
  const kept = (passing || reply.status === 400) && keep();
  showState(kept ? "Kept on this device" : "Not saved", { troubled: true });
  if (passing) saveIn(RETRY_MS);
  else if (reply.status !== 400) {
    draft.refused = true;
    store(draft.name, null);
  }
  if (passing && !isSignedOut(reply.status)) return;
  draft.warned = !document.getElementById("trouble").hasChildNodes() || draft.warned;
  explain(reply, kept);
}

document.addEventListener("input", ({ target }) => {
  if (!draft || draft.refused || !target.closest("#answers")) return;
  keep();
  if (!document.querySelector("#save-state.troubled")) showState(isBehind() ? "Saving…" : "");
  saveIn(QUIET_MS);
});
document.addEventListener("visibilitychange", () => document.hidden && save());
window.addEventListener("online", save);
setInterval(save, HEARTBEAT_MS); // keeps the lease of someone who is reading and not yet answering
prune();
