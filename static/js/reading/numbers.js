// Sliders, each tied to the box that holds its answer; and a minus sign for the phones whose number pad has none.
//
// A browser moves a slider as soon as a finger lands on it, even one that goes on to scroll. So under a finger the
// browser's moves are ignored, and a slider follows only a tap or a sideways drag.

import { changed } from "./fields.js";

const RANGE = ".slider [type=range]";
const THUMB_PX = 26;
const SLOP_PX = 8;
const AFTER_TOUCH_MS = 400;
const COASTING_MS = 60;
let finger = null;
let touchedAt = -Infinity;
let swiped = false;
let scrolledAt = -Infinity;

const boxOf = (range) => range.nextElementSibling;
const isUnderFinger = () => finger !== null || performance.now() - touchedAt < AFTER_TOUCH_MS;

function paint(range) {
  const typed = boxOf(range).value.trim().replace(",", ".");
  const set = typed !== "" && Number.isFinite(Number(typed));
  range.value = set ? typed : 50;
  range.classList.toggle("unset", !set);
  range.ariaValueText = set ? null : "Not set";
}

function slideTo(range, x) {
  const { left, width } = range.getBoundingClientRect();
  const share = (x - left - THUMB_PX / 2) / (width - THUMB_PX);
  boxOf(range).value = Math.round(100 * Math.min(1, Math.max(0, share)));
  boxOf(range).dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("refreshed", () => document.querySelectorAll(RANGE).forEach(paint));

// While capturing, so that the box is filled before anything reads the form.
function onSliderMoved(event) {
  const range = event.target;
  if (!range.matches(RANGE)) return;
  if (isUnderFinger()) {
    event.stopImmediatePropagation();
    paint(range);
  } else boxOf(range).value = range.value;
}
document.addEventListener("input", onSliderMoved, true);
document.addEventListener("change", onSliderMoved, true);

// Also for a press that is ignored as half of a double tap, which the listener below doesn't hear of.
window.addEventListener(
  "pointerdown",
  ({ pointerType, target, clientX, clientY }) => {
    touchedAt = -Infinity;
    finger = pointerType !== "mouse" && target.matches(RANGE) ? { range: target, x: clientX, y: clientY } : null;
  },
  true,
);

document.addEventListener("pointerdown", () => {
  const stopsTheScroll = swiped && performance.now() - scrolledAt < COASTING_MS;
  if (finger && !stopsTheScroll) finger.does = "tap";
  swiped = false;
});

document.addEventListener("pointermove", ({ clientX, clientY }) => {
  if (!finger) return;
  const [across, down] = [Math.abs(clientX - finger.x), Math.abs(clientY - finger.y)];
  if (finger.does === "tap" && Math.max(across, down) > SLOP_PX) finger.does = across > down ? "drag" : null;
  if (finger.does !== "drag") return;
  finger.before ??= boxOf(finger.range).value;
  slideTo(finger.range, clientX);
});

document.addEventListener("pointerup", ({ clientX }) => {
  if (finger?.does) {
    slideTo(finger.range, finger.does === "tap" ? finger.x : clientX);
    changed(boxOf(finger.range));
  }
  lift();
});

// The browser has taken the touch for a scroll. It may go on moving the slider until the finger lifts.
document.addEventListener("pointercancel", () => {
  swiped = true;
  if (finger?.before !== undefined) {
    boxOf(finger.range).value = finger.before;
    changed(boxOf(finger.range));
  }
  if (finger) finger = { range: finger.range };
});

function lift() {
  if (finger) touchedAt = performance.now();
  finger = null;
}
document.addEventListener("touchend", lift, true);
document.addEventListener("touchcancel", lift, true);
document.addEventListener("keydown", () => ([finger, touchedAt] = [null, -Infinity]), true);
document.addEventListener("scroll", () => (scrolledAt = performance.now()), { capture: true, passive: true });

document.addEventListener("click", ({ target }) => {
  // A click on the very middle moves nothing, yet means 50.
  if (target.matches(`${RANGE}.unset`) && !isUnderFinger()) changed(target);
  if (!target.matches("[data-sign]")) return;
  const box = target.parentElement.querySelector("input");
  box.value = box.value.startsWith("-") ? box.value.slice(1) : `-${box.value}`;
  box.focus();
  changed(box);
});
