// This browser's storage, which may be full or switched off. It never holds an item's text.

const PREFIX = "secondread:";

export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

/** Returns whether it worked. Null removes. */
export function store(name, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + name);
    else localStorage.setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** Removes the values whose `until` has passed. */
export function prune() {
  try {
    const names = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
    for (const name of names) if (recall(name)?.until < Date.now()) store(name, null);
  } catch {
    // There is no storage, and so nothing to remove.
  }
}
