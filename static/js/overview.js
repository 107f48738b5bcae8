// A chart is one stop for the Tab key. The arrow keys, Home and End move among its bars.
import { on } from "./events.js";

on("keydown", "[data-columns] a", (bar, event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const bars = [...bar.parentElement.querySelectorAll("a")];
  const place = bars.indexOf(bar);
  const to = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: bars.length - 1 };
  if (!(event.key in to)) return;
  event.preventDefault();
  const next = bars[to[event.key]] ?? bar;
  for (const each of bars) each.tabIndex = each === next ? 0 : -1;
  next.focus();
});
