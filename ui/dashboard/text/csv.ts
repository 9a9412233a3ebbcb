import type { Amount } from "../api/json";

export type Cell = string | Amount | null | undefined;

function encode(cell: Cell) {
  if (typeof cell !== "string") return String(cell ?? "");
  // A spreadsheet runs text that starts like a formula, and visitors choose this text. Where
  // the list separator is a semicolon, it also starts a new cell after one.
  const inert = cell.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `"${inert.replaceAll('"', '""')}"`;
}

export function downloadCSV(name: string, rows: Cell[][]) {
  const lines = rows.map((row) => `${row.map(encode).join(",")}\r\n`);
  const link = document.createElement("a");
  // Without a byte-order mark, Excel does not read the file as UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = `${name}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
