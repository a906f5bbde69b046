function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (search && search.value) { search.value = ""; narrow(); }
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target.scrollIntoView();
}
function narrow() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const item of document.querySelectorAll(".item")) {
    const text = item.textContent.toLowerCase();
    item.hidden = !words.every(word => text.includes(word));
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".item:not([hidden])");
    group.open = words.length > 0;
  }
  for (const cause of document.querySelectorAll(".cause")) {
    cause.hidden = !cause.querySelector(".item:not([hidden])");
    for (const others of cause.querySelectorAll(".others")) others.open = words.length > 0;
  }
}
const search = document.getElementById("search");
if (search) { search.hidden = false; search.addEventListener("input", narrow); }
addEventListener("hashchange", reveal);
reveal();
