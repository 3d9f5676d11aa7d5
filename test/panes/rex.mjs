// A stand-in for the `rex` command. Its server is a folder with state.json and events.jsonl.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const [, server, autostart, command, ...rest] = process.argv.slice(2);
const file = (name) => join(server, name);
if (autostart !== "--autostart=false" || !existsSync(file("state.json"))) process.exit(4);

if (command === "events") {
  let sent = 0;
  setInterval(() => {
    const text = readFileSync(file("events.jsonl"), "utf8");
    process.stdout.write(text.slice(sent));
    sent = text.length;
  }, 10);
} else {
  const blocks = JSON.parse(readFileSync(file("state.json"), "utf8"));
  const [method, params] = rest.slice(-2);
  if (blocks[JSON.parse(params).block_id] === "killed") process.kill(process.pid);
  const replies = {
    "session.list": { sessions: [{ session_id: "session:1" }] },
    "session.list_blocks": { blocks: Object.keys(blocks).map((block_id) => ({ block_id })) },
    "com.superlogical.terminal.program_status": { records: blocks[JSON.parse(params).block_id] },
  };
  console.log(JSON.stringify(replies[method]));
}
