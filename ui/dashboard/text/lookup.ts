/** Looks up a name that came from outside, which may be "constructor". */
export const lookup = <Value>(table: Record<string, Value>, name: string) =>
  Object.hasOwn(table, name) ? table[name] : undefined;
