// What the page says about saving: quietly while all is well, and plainly when it isn't.

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

export function showState(text, { troubled = false } = {}) {
  const state = document.getElementById("save-state");
  if (troubled && state.textContent !== text) announce(text);
  state.textContent = text;
  state.classList.toggle("troubled", troubled);
}

export function clearTrouble() {
  document.getElementById("trouble").replaceChildren();
}

function show(className, text, links) {
  const notice = Object.assign(document.createElement("p"), { className, textContent: text });
  for (const link of links) notice.append(" ", Object.assign(document.createElement("a"), link));
  const trouble = document.getElementById("trouble");
  if (trouble.textContent !== notice.textContent) trouble.replaceChildren(notice);
}

export const showTrouble = (text, links = []) => show("notice error", text, links);
export const showNews = (text, links = []) => show("notice", text, links);
export const goOnLink = () => ({ href: document.getElementById("main").dataset.entry, textContent: "Go on" });
export const isSignedOut = (status) => status === 401 || status === 403;

/** For a request that certainly stored nothing. `kept` says that the answers would outlast leaving the page. */
export function explain({ status, isPlain, text }, kept) {
  if (isSignedOut(status)) {
    const href = `${document.getElementById("main").dataset.signIn}?next=${encodeURIComponent(location.pathname)}`;
    const link = { href, textContent: "Sign in again", target: kept ? "_self" : "_blank" };
    showTrouble("Not saved: you are signed out. Your answers are still here.", [link]);
  } else if (status >= 400 && status < 500 && isPlain) {
    showTrouble(text, status === 400 ? [] : [{ href: location.pathname, textContent: "Reload" }]);
  } else if (status === 503 && isPlain) {
    showTrouble(`Not saved. ${text} Your answers are still here.`);
  } else {
    const cause = status ? "the server had a problem" : "the server can't be reached";
    showTrouble(`Not saved: ${cause}. Your answers are still here. Try again in a moment.`);
  }
}
