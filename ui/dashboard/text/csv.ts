import type { Amount } from "../api/json";
import type { Period } from "../api/types";
import { addDays, asDay, isDate } from "./time";

export type Cell = string | Amount | null | undefined;

function encode(cell: Cell) {
  if (typeof cell !== "string") return String(cell ?? "");
  // A spreadsheet runs text that starts like a formula, and visitors choose this text. Where
  // the list separator is a semicolon, it also starts a new cell after one.
  const inert = cell.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `"${inert.replaceAll('"', '""')}"`;
}

/** Names the line for the rows that are not listed. */
export const OTHERS = "(others)";

/** The sign of an estimate goes in a column's head, so that its cells stay numbers. */
export const headOf = (name: string, estimated: boolean) => (estimated ? `${name} (estimated)` : name);

/** A window's first and last day, or its two clock times. */
function boundsOf({ from, to }: Period) {
  if (isDate(asDay(from)) && isDate(asDay(to))) return [asDay(from), addDays(asDay(to), -1)];
  return [from, to].map((time) => time.slice(0, 16).replace(":", ""));
}

/** A name can be anyone's text, which must be safe and short enough in a file's. */
const inFileName = (text: string) => [...text.replace(/[^\p{L}\p{N}_-]+/gu, "_")].slice(0, 30).join("");

export function downloadCSV(subject: (string | null | undefined)[], period: Period, rows: Cell[][]) {
  const name = [...subject.flatMap((part) => (part ? inFileName(part) : [])), boundsOf(period).join("_")].join("-");
  const lines = rows.map((row) => `${row.map(encode).join(",")}\r\n`);
  const link = document.createElement("a");
  // Without a byte-order mark, Excel does not read the file as UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = `${name}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
