// Uses posthog-node as a backend would: node node.cjs HOST TOKEN SESSION_ID PAID_AT
const { PostHog } = require("posthog-node");

async function main(host, token, session, paidAt) {
  const client = new PostHog(token, { host, fetchRetryDelay: 10 });
  client.on("error", (error) => {
    console.error(error);
    process.exitCode = 1;
  });
  const on = Boolean(await client.isFeatureEnabled("redesign", "ada", { sendFeatureFlagEvents: false }));
  client.capture({
    distinctId: "ada",
    event: "$pageview",
    properties: { $current_url: "https://elsewhere.test/größe", $session_id: session, on },
  });
  client.capture({ distinctId: "ada", event: "paid", timestamp: new Date(paidAt) });
  client.identify({ distinctId: "ada", properties: { plan: "pro" } });
  client.alias({ distinctId: "ada", alias: "a.l" });
  await client.shutdown();
}

main(...process.argv.slice(2));
