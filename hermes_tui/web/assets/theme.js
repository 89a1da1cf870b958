// The choice of theme. It runs before the first paint, so that the other theme never flashes.
// A cookie keeps it, because localStorage belongs to one port and each start takes another.

const YEAR_S = 365 * 86400;
const savedTheme = () => document.cookie.match(/(?:^|; )hermes-tui-theme=(light|dark)(?:;|$)/)?.[1] ?? "auto";

function showTheme(theme) {
  document.documentElement.dataset.theme = theme;
  for (const choice of document.getElementsByName("theme")) choice.checked = choice.value === theme;
}

showTheme(savedTheme());
for (const event of ["DOMContentLoaded", "visibilitychange"]) {
  document.addEventListener(event, () => showTheme(navigator.cookieEnabled ? savedTheme() : document.documentElement.dataset.theme));
}
document.addEventListener("change", ({ target }) => {
  if (target.name !== "theme") return;
  document.cookie = `hermes-tui-theme=${target.value}; path=/; max-age=${YEAR_S}; samesite=strict`;
  showTheme(target.value);
});
