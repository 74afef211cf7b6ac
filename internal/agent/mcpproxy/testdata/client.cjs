// Usage: client.cjs STEPS {URL | CMD [ARG…]}
// Sends each {method, params} of STEPS with the TypeScript SDK, and prints one answer a line.
const { createRequire } = require("node:module");
const load = createRequire(process.env.NPM_SET + "/");
const sdk = (path) => load("@modelcontextprotocol/sdk/" + path);

async function main([steps, command, ...args]) {
  const types = sdk("types.js");
  const client = new (sdk("client/index.js").Client)({ name: "test", version: "1" }, { capabilities: { sampling: {} } });
  client.setRequestHandler(types.CreateMessageRequestSchema, () => ({
    role: "assistant", model: "scripted", content: { type: "text", text: "sampled" },
  }));
  await client.connect(command.startsWith("http://")
    ? new (sdk("client/streamableHttp.js").StreamableHTTPClientTransport)(new URL(command))
    : new (sdk("client/stdio.js").StdioClientTransport)({ command, args }));
  for (const step of JSON.parse(steps)) {
    const answer = await client.request(step, types.ResultSchema).catch((error) => ({ error: error.message }));
    console.log(JSON.stringify(answer));
  }
  await client.close();
}

main(process.argv.slice(2));
