import { type Amount, Digits } from "../api/json";

/** An amount has at most three decimals. */
function thousandths(amount: Amount) {
  const [whole = "", fraction = ""] = String(amount).split(".");
  if (!whole.includes("e") && !fraction.includes("e")) return BigInt(whole + fraction.padEnd(3, "0"));
  // JavaScript writes a number from 1e21 on with an exponent.
  return BigInt(Number(amount).toLocaleString("en", { useGrouping: false })) * 1000n;
}

/** What is left of the whole without the parts, to the last digit. */
export function difference(whole: Amount, parts: Amount[]): Amount {
  const left = parts.reduce((rest, part) => rest - thousandths(part), thousandths(whole));
  const digits = String(left < 0n ? -left : left).padStart(4, "0");
  const fraction = `.${digits.slice(-3)}`.replace(/\.?0*$/, "");
  return new Digits(`${left < 0n ? "-" : ""}${digits.slice(0, -3)}${fraction}`);
}
