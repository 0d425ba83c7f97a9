// Answers that this browser still holds for an earlier item. The clinician is told if they never became its read.

import { showNews } from "./notices.js";
import { postDraft } from "./requests.js";
import { recallAll, store } from "./storage.js";

const NOT_SENT = "This device had unsent answers to an earlier item, which was submitted elsewhere with other answers.";

async function settle(name, unsent) {
  const reply = await postDraft(unsent);
  if (reply.ended === "other") {
    // They stay for the correction, which merges them in. Without their address they aren't sent again.
    store(name, reply.correctAt ? { ...unsent, url: null } : null);
    showNews(NOT_SENT, reply.correctAt ? [{ href: reply.correctAt, textContent: "Compare and correct" }] : []);
  } else if (reply.status === 200 || (reply.status === 409 && reply.isPlain)) {
    store(name, null);
  }
}

const { study, read } = document.querySelector("[data-study]")?.dataset ?? {};
for (const [name, unsent] of recallAll("unsent:")) {
  if (unsent.url && unsent.study === study && unsent.read !== read) settle(name, unsent);
}
