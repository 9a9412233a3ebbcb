// Writes the dashboard's API types from openapi.json. With --check, it fails if they are out of date instead.
import { readFile, writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";

const OUTPUT = "dashboard/api/generated.ts";
const HEADER = `// Generated from openapi.json by "npm run generate". Do not edit.
import type { Amount } from "./json";
`;

/** Left alone, the generator would copy a referenced type, read a decimal as a float, and take any JSON for an object. */
function withTypeNames(_key, schema) {
  if (schema?.$ref) return { description: schema.description, tsType: schema.$ref.split("/").at(-1) };
  if (schema?.format === "decimal") return { description: schema.description, tsType: "Amount" };
  const isAnyJSON = typeof schema?.description === "string" && Object.keys(schema).length === 1;
  return isAnyJSON ? { ...schema, tsType: "unknown" } : schema;
}

const objectOf = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

const jsonOf = (message) => message?.content?.["application/json"]?.schema;

function routeOf({ summary, parameters = [], requestBody, responses }) {
  const query = parameters.filter((parameter) => parameter.in === "query");
  const params = objectOf(
    Object.fromEntries(query.map(({ name, schema }) => [name, schema])),
    query.filter(({ required }) => required).map(({ name }) => name),
  );
  const [, success] = Object.entries(responses).find(([status]) => status.startsWith("2"));
  const route = objectOf({
    params: query.length > 0 ? params : { tsType: "never" },
    body: jsonOf(requestBody) ?? { tsType: "never" },
    reply: jsonOf(success) ?? { tsType: "unknown" },
  });
  return { description: summary, ...route };
}

const { paths, components } = JSON.parse(await readFile("openapi.json", "utf8"), withTypeNames);
const routes = Object.entries(paths).flatMap(([path, operations]) =>
  Object.entries(operations).map(([method, operation]) => [
    `${method.toUpperCase()} ${path.replace("/v1/projects/{project}", "")}`.trim(),
    routeOf(operation),
  ]),
);
const schemas = { Routes: objectOf(Object.fromEntries(routes)), ...components.schemas };
const options = { bannerComment: "", ignoreMinAndMaxItems: true, style: { printWidth: 120 } };
const declarations = await Promise.all(Object.entries(schemas).map(([name, schema]) => compile(schema, name, options)));
const types = [HEADER, ...declarations].join("\n");

if (!process.argv.includes("--check")) await writeFile(OUTPUT, types);
else if (types !== (await readFile(OUTPUT, "utf8"))) {
  console.error(`${OUTPUT} is out of date: run 'npm run generate' and commit the result.`);
  process.exitCode = 1;
}
