// Active time: the gaps between signs of life on a page that is in view. A long gap is time away, and adds nothing.

const LONGEST_GAP_SECONDS = 180;
let total = 0;
let last = null;

function tick() {
  const now = performance.now() / 1000;
  if (last !== null && now - last <= LONGEST_GAP_SECONDS) total += now - last;
  last = document.hidden ? null : now;
}

export function start(from) {
  [total, last] = [from, null];
  tick();
}

/** As of the last sign of life. */
export const seconds = () => total.toFixed(3);

for (const type of ["keydown", "pointerdown", "pointermove", "click", "wheel", "scroll", "input", "visibilitychange"]) {
  document.addEventListener(type, tick, { capture: true, passive: true });
}
window.addEventListener("focus", tick);
window.addEventListener("blur", () => {
  tick();
  last = null;
});
