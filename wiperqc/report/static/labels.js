"use strict";
// Turns the expert's marks on the model's page into a label sheet.

const button = document.getElementById("download");
const players = [...document.querySelectorAll("audio")];

function cell(value) {
  // The apostrophe keeps a spreadsheet from running the text, and wiperqc takes it off again.
  const text = typeof value === "string" ? value.replace(/^(?='*[=+\-@\t\r])/, "'") : String(value ?? "");
  return `"${text.replaceAll('"', '""')}"`;
}

function sheet() {
  const rows = JSON.parse(button.dataset.sheet);
  for (const question of document.querySelectorAll("[data-row]")) {
    const label = question.querySelector(":checked").value;
    const fault = label === "faulty" ? question.querySelector("[type=text]").value : "";
    Object.assign(rows[question.dataset.row], { label, fault });
  }
  const columns = [...new Set(["file", "label", ...Object.keys(rows[0])])];
  const lines = [columns, ...rows.map((row) => columns.map((name) => row[name]))];
  return "\ufeff" + lines.map((line) => line.map(cell).join(",") + "\r\n").join("");
}

button.addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([sheet()], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "labels.csv" }).click();
});

for (const name of document.querySelectorAll("[data-row] [type=text]")) {
  name.addEventListener("input", () => (name.parentNode.querySelector("[value=faulty]").checked = true));
}

for (const player of players) {
  player.addEventListener("play", () => players.filter((other) => other !== player).forEach((other) => other.pause()));
}
