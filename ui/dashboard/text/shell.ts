import { serverAddress } from "../api/http";

/** One word of a POSIX shell, whatever it holds. */
const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** A POST to a project's route. The key stays in the shell's environment. */
export const curl = (project: string, route: string, body: object) =>
  [
    `curl ${quoted(`${serverAddress}/v1/projects/${encodeURIComponent(project)}${route}`)}`,
    `-H "Authorization: Bearer $GRIDDLE_KEY" -H "Content-Type: application/json"`,
    `-d ${quoted(JSON.stringify(body))}`,
  ].join(" \\\n  ");
