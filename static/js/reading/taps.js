// A tap answers what was under the finger when it set out. So nothing scrolls until a double tap is over, and a tap
// on something that has only just moved there is ignored.

const DOUBLE_TAP_MS = 500;
const REACTION_MS = 200;
const SAME_SPOT_PX = 30;
const CONTROL = "label, button, a, input:not(label input), .sentence";
let pointing = false;
let last = null;
let scrollTimer = null;
let pendingScroll = null;
let scrolledAt = -Infinity;
let isStray = false;

/** Whether the clinician last used a finger or a mouse, and not a key. */
export const isPointing = () => pointing;

/** Scrolls the pane once the hand has been still for a moment. */
export function scrollLater(pane, scroll) {
  pendingScroll = () => {
    const before = pane.scrollTop;
    scroll();
    if (pane.scrollTop !== before) scrolledAt = performance.now();
    pendingScroll = null;
  };
  putOffScroll();
}

function putOffScroll() {
  clearTimeout(scrollTimer);
  if (pendingScroll) scrollTimer = setTimeout(pendingScroll, DOUBLE_TAP_MS);
}

function cancelScroll() {
  clearTimeout(scrollTimer);
  pendingScroll = null;
}

function isSecondHalf({ timeStamp, clientX, clientY, target }) {
  if (!last || timeStamp - last.at > DOUBLE_TAP_MS || target.closest(CONTROL) === last.control) return false;
  const hasGone = last.moved || !last.control.getClientRects().length;
  return hasGone && Math.hypot(clientX - last.x, clientY - last.y) < SAME_SPOT_PX;
}

function onPress(event) {
  pointing = true;
  if (event.target.closest(CONTROL) === last?.control) putOffScroll();
  else cancelScroll();
  const tooSoon = event.timeStamp - scrolledAt < REACTION_MS && event.target.closest(".questions");
  isStray = Boolean(tooSoon) || isSecondHalf(event);
  if (isStray) event.stopPropagation();
}

function onClick(event) {
  if (!pointing || !event.isTrusted) return;
  if (isStray) {
    isStray = false;
    event.preventDefault();
    event.stopPropagation();
    return;
  }
  const control = event.target.closest(CONTROL);
  const isPassedOn = last?.control === control && event.timeStamp === last.at; // by a label, to its field
  if (!control || isPassedOn) return;
  const { top } = control.getBoundingClientRect();
  const tap = { control, at: event.timeStamp, x: event.clientX, y: event.clientY };
  last = tap;
  requestAnimationFrame(() => (tap.moved = Math.abs(control.getBoundingClientRect().top - top) > 1));
}

document.addEventListener("pointerdown", onPress, true);
document.addEventListener("click", onClick, true);
document.addEventListener("pointercancel", cancelScroll);
document.addEventListener("wheel", cancelScroll, { passive: true });
document.addEventListener(
  "keydown",
  () => {
    [pointing, isStray] = [false, false];
    cancelScroll();
  },
  true,
);
