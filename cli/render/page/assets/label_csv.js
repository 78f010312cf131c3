// The CSV. All but the labels' own cells come ready made.

// What is typed here is written as engine/files/formulas.py and Python's csv would write it.
function csvCell(typed) {
  const startsAsFormula = /^(?:[\p{White_Space}\x1c-\x1f]*[-=+@']|[\t\r])/u.test(typed);
  const isNegativeNumber = /^-\p{Nd}+(?:\.\p{Nd}+)?$/u.test(typed);
  const text = startsAsFormula && !isNegativeNumber ? `'${typed}` : typed;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvLine(row) {
  return [row.before, ...labelCells(row).map(csvCell), row.after].join(",");
}

function download(rows) {
  const lines = [sheet.header, ...rows.map(csvLine)].map(line => `${line}\r\n`);
  // Excel needs the byte order mark to read a file as UTF-8.
  const file = new Blob(["\ufeff", ...lines], { type: "text/csv" });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = sheet.csvName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
