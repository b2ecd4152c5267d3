// Scrolls a menu into the viewport when it opens. The root's scroll-padding keeps it clear of the fixed navigation bar.

function revealMenu({ target }) {
  if (target.matches(".menu[open]")) target.lastElementChild.scrollIntoView({ block: "nearest" });
}

// `toggle` does not bubble, so it is handled in the capture phase.
document.addEventListener("toggle", revealMenu, true);
