"use strict";

const form = document.getElementById("filter");

// The text of every line is read once, so that a keystroke costs only string searches.
function indexSections() {
  return Array.from(document.querySelectorAll("section"), (element) => {
    const title = element.querySelector("h2")?.textContent ?? "";
    const lists = Array.from(element.querySelectorAll(".items"), (list) => ({
      element: list,
      items: Array.from(list.children, (item) => ({
        element: item,
        kinds: [item.className, item.dataset.effect],
        text: `${title} ${item.querySelector("span").textContent}`.toLowerCase(),
      })),
    }));
    return { element, lists };
  });
}

function show(element, visible) {
  if (element.hidden === visible) element.hidden = !visible;
}

function applyFilter(sections) {
  const words = form.elements.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const unticked = Array.from(form.querySelectorAll("[type=checkbox]:not(:checked)"), (box) => box.value);
  const filtering = words.length > 0 || unticked.length > 0;
  let matches = 0;
  for (const section of sections) {
    const matchesBefore = matches;
    for (const list of section.lists) {
      const wanted = list.items.map(
        (item) =>
          !item.kinds.some((kind) => unticked.includes(kind)) && words.every((word) => item.text.includes(word)),
      );
      const count = wanted.filter(Boolean).length;
      matches += count;
      show(list.element, count > 0);
      if (count === 0) continue;
      list.items.forEach((item, i) => show(item.element, wanted[i]));
      if (words.length > 0) list.element.closest("details")?.setAttribute("open", "");
    }
    show(section.element, !filtering || matches > matchesBefore);
  }
  form.elements.matches.value = filtering ? `${matches.toLocaleString("en")} shown` : "";
}

if (form) {
  let sections;
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => applyFilter((sections ??= indexSections())));
}
