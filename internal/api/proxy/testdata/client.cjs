// Asks one question in two formats through @clickhouse/client, and prints the answers.
const [folder, url, query] = process.argv.slice(2);
const { createClient, ClickHouseLogLevel } = require(`${folder}/dist/index.js`);

async function main() {
  const client = createClient({
    url,
    log: { level: ClickHouseLogLevel.OFF },
    username: "reader",
    password: process.env.PASSWORD,
    database: "shop",
    compression: { request: true },
    http_headers: { "X-Griddle-Warm": "1" },
  });
  for (const format of ["JSONEachRow", "CSVWithNames"]) {
    const result = await client.query({ query, format, query_params: { but: "it's\t" } });
    console.log(await result.text());
  }
  console.log(await client.ping());
  await client.query({ query: "SELEC 1" }).catch((error) => console.log(error.code));
  await client.close();
}

main();
