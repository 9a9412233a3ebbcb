/** Text as people compare it: without case or accents, and with the apostrophe that keyboards have. */
export const folded = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();

export const holds = (text: string, part: string) => folded(text).includes(folded(part));

export const alphabetically = new Intl.Collator("en", { numeric: true }).compare;
