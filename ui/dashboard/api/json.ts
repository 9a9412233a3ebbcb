/** A whole number that is a bigint where a float could not hold it. */
export type Integer = number | bigint;

/** Like JSON.parse, but no integer is ever rounded. */
export function parseExactly(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    if (!context?.source) throw new Error("This browser is too old to read numbers this large exactly.");
    return /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;
  });
}
