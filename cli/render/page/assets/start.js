// What runs when the page opens.

byId("theme").onclick = () => {
  const root = document.documentElement.style;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.colorScheme ? root.colorScheme === "dark" : prefersDark;
  root.colorScheme = isDark ? "light" : "dark";
};

document.querySelectorAll("table:not(.narrow)").forEach(labelCells);
document.querySelectorAll(".fold").forEach(foldable);
for (const scroller of document.querySelectorAll(".scroll")) SCROLLERS.observe(scroller);
if (byId("list")) startBrowser();
