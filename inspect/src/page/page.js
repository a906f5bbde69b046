"use strict";
// Only the chosen section is in the document, so the page opens at once for any model. Whatever
// comes from the input is set as textContent, and never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const BYTES_PER_LINE = 16;
const PICTURE_SIZE = 256;

function make(tag, text = "", className = "") {
  const element = document.createElement(tag);
  element.textContent = text;
  element.className = className;
  return element;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const holds = (part, offset) => offset >= part.offset && offset < part.offset + part.size;

// A fault at the very end of a cut input belongs to the last section.
function sectionAt(offset) {
  return data.sections.findLast((section) => section.offset <= offset);
}

// The pictures.

function drawCells(grid, colourOf, titleOf) {
  const cell = Math.min(32, Math.floor(PICTURE_SIZE / Math.max(grid.rows, grid.columns)));
  const height = grid.rows === 1 ? 32 : cell;
  const canvas = make("canvas");
  canvas.width = grid.columns * cell;
  canvas.height = grid.rows * height;
  const pen = canvas.getContext("2d");
  for (let i = 0; i < grid.rows * grid.columns; i++) {
    pen.fillStyle = colourOf(i);
    pen.fillRect((i % grid.columns) * cell, Math.floor(i / grid.columns) * height, cell, height);
  }
  canvas.onmousemove = (event) => {
    const row = Math.min(grid.rows - 1, Math.floor(Math.max(0, event.offsetY) / height));
    const column = Math.min(grid.columns - 1, Math.floor(Math.max(0, event.offsetX) / cell));
    const place = `row ${row * grid.rowStep}, column ${column * grid.columnStep}`;
    canvas.title = `${place}: ${titleOf(row * grid.columns + column)}`;
  };
  const centre = (i) => [
    ((i % grid.columns) + 0.5) * cell,
    (Math.floor(i / grid.columns) + 0.5) * height,
  ];
  return { canvas, pen, centre };
}

function figureOf(canvas, grid, caption) {
  const isSampled = grid.rowStep > 1 || grid.columnStep > 1;
  const sampling = isSampled ? ` A cell stands for ${grid.rowStep} × ${grid.columnStep} elements.` : "";
  const figure = make("figure");
  figure.append(canvas, make("figcaption", caption + sampling));
  return figure;
}

// The levels are those of picture.cpp.
const ZERO_LEVEL = 126;
const SPECIAL_LEVELS = {
  253: { colour: "#d5dae0", text: "not stored" },
  254: { colour: "#e100e1", text: "infinite" },
  255: { colour: "#000", text: "NaN" },
};

function valuesFigure(grid) {
  const level = (i) => parseInt(grid.levels.substr(2 * i, 2), 16);
  const share = (i) => (level(i) - ZERO_LEVEL) / ZERO_LEVEL;
  const colour = (i) => `hsl(${share(i) < 0 ? 215 : 10} 75% ${100 - 62 * Math.abs(share(i))}%)`;
  const value = (i) => Math.sign(share(i)) * share(i) ** 2 * grid.largest;
  const { canvas } = drawCells(
    grid,
    (i) => SPECIAL_LEVELS[level(i)]?.colour ?? colour(i),
    (i) => SPECIAL_LEVELS[level(i)]?.text ?? `about ${value(i).toPrecision(2)}`,
  );
  const largest = Number(grid.largest.toPrecision(3));
  return figureOf(canvas, grid,
    `Values, from −${largest} (blue) to ${largest} (red). NaN is black, and infinity magenta.`);
}

function orderFigure(grid) {
  const ranks = grid.ranks;
  const last = Math.max(1, ...ranks);
  const { canvas, pen, centre } = drawCells(
    grid,
    (i) => (ranks[i] < 0 ? "#fff" : `hsl(${55 + (215 * ranks[i]) / last} 65% 70%)`),
    (i) => (ranks[i] < 0 ? "not stored" : `number ${ranks[i]} of those shown`),
  );
  if (grid.byMember) return figureOf(canvas, grid, "Each colour is the area of one member.");
  const stored = [...ranks.keys()].filter((i) => ranks[i] >= 0).sort((a, b) => ranks[a] - ranks[b]);
  pen.strokeStyle = "#1c212899";
  pen.beginPath();
  for (const i of stored) pen.lineTo(...centre(i));
  pen.stroke();
  return figureOf(canvas, grid,
    "Order in memory, from the first row and column: the line runs from yellow to violet.");
}

function showPictures(section) {
  const pictures = byId("pictures");
  pictures.replaceChildren();
  if (section.values) {
    pictures.append(valuesFigure(section.values), orderFigure(data.orders[section.order]));
  } else if (section.noPicture) {
    pictures.append(make("p", `No picture: ${section.noPicture}.`, "gap"));
  }
}

// The bytes and the fields. A row knows its elements on both sides, which light up together.

let rows = [];
let litRow = null;

function light(row, toScroll) {
  for (const element of litRow?.elements ?? []) element.classList.remove("lit");
  litRow = row;
  for (const element of row.elements) element.classList.add("lit");
  toScroll?.scrollIntoView({ block: "nearest" });
}

function link(element, row, other) {
  row.elements.push(element);
  element.onmouseenter = () => light(row);
  element.onclick = () => light(row, other());
}

function showFields(faults) {
  const body = byId("fields");
  body.replaceChildren();
  for (const row of rows) {
    const own = faults.filter((fault) => holds(row, fault.offset));
    const line = make("tr", "", own.length > 0 ? "fault" : "");
    line.append(...[row.offset, row.size, row.name, row.text].map((text) => make("td", text)));
    link(line, row, () => row.elements[1]);
    body.append(line);
    for (const fault of own) {
      const reason = make("td", fault.text);
      reason.colSpan = 4;
      body.appendChild(make("tr", "", "fault reason")).append(reason);
    }
  }
}

function showBytes(faults) {
  const pane = byId("bytes");
  pane.replaceChildren();
  const width = String(data.size).length;
  let line = null;
  let next = null;
  const startLine = (offset) => {
    line = pane.appendChild(make("div"));
    const start = offset - (offset % BYTES_PER_LINE);
    line.append(make("span", String(start).padStart(width), "offset"));
    for (let at = start; at < offset; at++) line.append(make("span", "  "));
  };
  rows.forEach((row, number) => {
    if (row.bytes === "") return;
    if (next !== null && next < row.from) {
      pane.append(make("div", `${" ".repeat(width)}  … ${counted(row.from - next, "byte")}`, "gap"));
    }
    // In data, a fault is at one value. Elsewhere it is in the whole field.
    const isWhole = 2 * row.size === row.bytes.length && !row.name.startsWith("data");
    for (let i = 0; 2 * i < row.bytes.length; i++) {
      const offset = row.from + i;
      if (offset !== next || offset % BYTES_PER_LINE === 0) startLine(offset);
      const byte = make("span", row.bytes.substr(2 * i, 2).toUpperCase(), "byte");
      byte.classList.toggle("odd", number % 2 === 1);
      byte.classList.toggle("fault",
        faults.some((fault) => (isWhole ? holds(row, fault.offset) : fault.offset === offset)));
      byte.title = `byte ${offset}: ${row.name}`;
      link(byte, row, () => row.elements[0]);
      line.append(byte);
      next = offset + 1;
    }
  });
}

// The sections.

let chosen = null;

function choose(section, offset = null) {
  for (const element of chosen?.elements ?? []) element.classList.remove("chosen");
  chosen = section;
  for (const element of section.elements) element.classList.add("chosen");
  section.elements[0].scrollIntoView({ block: "nearest" });

  const place = `${counted(section.size, "byte")} from byte ${section.offset}`;
  byId("name").textContent = section.title;
  byId("about").textContent = section.about ? `${section.about}; ${place}` : place;
  byId("left-out").textContent = section.rowsLeftOut > 0 || section.isLeftOut
    ? "Some of this is left out to keep the page small. A page made with --tensor GLOB has room."
    : "";
  rows = section.rows.map(([start, size, name, text, bytes, from = start]) => (
    { offset: start, size, name, text, bytes, from, elements: [] }));
  showPictures(section);
  showFields(section.faults);
  showBytes(section.faults);
  const row = offset === null ? null : rows.find((each) => holds(each, offset));
  if (row) light(row, row.elements[0]);
}

function goTo(offset) {
  const section = sectionAt(offset);
  if (section) choose(section, offset);
}

// Up to the right edge, and no further even with its least width.
function placeOnMap(element, offset, size, inset) {
  const percent = (bytes) => `${(100 * bytes) / Math.max(1, data.size)}%`;
  element.style.left = `min(${percent(offset)}, 100% - ${inset}px)`;
  if (size > 0) element.style.width = percent(size);
  byId("map").append(element);
}

function showSections() {
  const insets = { trailer: 5, index: 10, metadata: 15 };
  for (const section of data.sections) {
    const button = make("button", section.title, section.kind);
    button.classList.toggle("fault", section.faults.length > 0);
    const area = make("div", "", section.kind);
    area.title = section.title;
    placeOnMap(area, section.offset, section.size, insets[section.kind] ?? 1);
    section.elements = [button, area];
    button.onclick = area.onclick = () => choose(section);
    byId("sections").append(button);
  }
}

function showFaults() {
  for (const fault of data.faults) {
    const button = make("button", fault.text);
    byId("faults").appendChild(make("li")).append(button);
    if (fault.offset === null) continue;
    const pin = make("div", "", "pin");
    pin.title = fault.text;
    placeOnMap(pin, fault.offset, 0, 3);
    button.onclick = pin.onclick = () => goTo(fault.offset);
  }
  const more = data.faultCount - data.faults.length;
  if (more > 0) byId("faults").append(make("li", `and ${more} more, which --validate prints`));
  byId("notes").append(...data.notes.map((note) => make("li", note)));
}

function filter(text) {
  const isOffset = /^(\d+|0x[\da-f]+)$/i.test(text) && !data.sections.some((s) => s.title === text);
  for (const section of data.sections) {
    section.elements[0].hidden = !isOffset && !section.title.includes(text);
  }
  if (isOffset) goTo(Number(text));
}

function start() {
  document.title = `${data.title} – hurray-inspect`;
  byId("title").textContent = data.title;
  const verdict = data.faultCount > 0 ? counted(data.faultCount, "fault") : "Valid";
  byId("verdict").textContent =
    `${verdict}. Read as ${data.kind}: ${counted(data.size, "byte")}, ${counted(data.tensors, "tensor")}.`;
  byId("verdict").classList.toggle("fault", data.faultCount > 0);
  byId("filter").oninput = (event) => filter(event.target.value.trim());

  const placed = data.faults.filter((fault) => fault.offset !== null);
  for (const section of data.sections) section.faults = [];
  for (const fault of placed) sectionAt(fault.offset)?.faults.push(fault);
  showSections();
  showFaults();
  if (placed.length > 0) goTo(placed[0].offset);
  const first = data.sections.find((section) => section.values) ?? data.sections[0];
  if (!chosen && first) choose(first);
}

start();
