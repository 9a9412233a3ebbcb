import { folded } from "./search";

const namer = (style: Intl.RelativeTimeFormatStyle) => new Intl.DisplayNames("en", { type: "region", style });
const [names, shortNames] = [namer("long"), namer("short")];

const isCode = (value: string) => /^[A-Z]{2}$/.test(value);

export const countryName = (value: string) => (isCode(value) ? (names.of(value) ?? value) : value);

export const flagOf = (country: string) =>
  isCode(country) ? String.fromCodePoint(...[...country].map((letter) => 0x1f1a5 + letter.charCodeAt(0))) : "";

const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

/** The codes in use. A retired one has its successor's name: DD is Germany too. */
export const countryCodes = () =>
  LETTERS.flatMap((first) => LETTERS.map((second) => first + second)).filter(
    (code) => countryName(code) !== code && new Intl.Locale(`und-${code}`).region === code,
  );

const plain = (name: string) =>
  folded(name)
    .replaceAll("&", "and")
    .replace(/^st\b/, "saint")
    .replace(/[^a-z]/g, "");

let codesByName: Map<string, string> | undefined;

/** The code of a country that is given by its name or its code, in any case. */
export function countryNamed(text: string) {
  codesByName ??= new Map(
    countryCodes().flatMap((code) =>
      [code, countryName(code), shortNames.of(code) ?? code].map((name) => [plain(name), code] as const),
    ),
  );
  return codesByName.get(plain(text));
}
