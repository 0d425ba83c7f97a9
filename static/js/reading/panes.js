// The two panes. Each says when it has more below, since a phone shows no scroll bar and a lab table could go unread.

const SLACK_PX = 4;
const panes = () => document.querySelectorAll(".passage, .questions");
const resizes = new ResizeObserver(hint);

function hint() {
  for (const pane of panes()) {
    const below = pane.lastElementChild?.getBoundingClientRect().bottom - pane.getBoundingClientRect().bottom;
    pane.classList.toggle("goes-on", below > SLACK_PX);
  }
}

export function begin() {
  resizes.disconnect();
  for (const pane of panes()) resizes.observe(pane);
}

document.addEventListener("scroll", hint, { capture: true, passive: true });
document.addEventListener("refreshed", () => requestAnimationFrame(hint));

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-enlarge]")) target.ariaPressed = String(target.closest(".screen").classList.toggle("enlarged"));
});
