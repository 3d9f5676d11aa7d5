// A model with no latency, in a process of its own. It parses no request, so that a long history
// costs it little. Its parent sends a script, and is told of the requests once enough are held.
import { createServer } from "node:http";
import { WIRES } from "./wires.mjs";

let script;

const now = () => Number(process.hrtime.bigint()) / 1e6;

/** Step n prints `ran-n.`, so a conversation gets further only by really running its commands. */
function stepsDone(body) {
  const at = body.lastIndexOf("ran-");
  return at < 0 ? 0 : Number(body.toString("latin1", at, at + 12).match(/\d+(?=\.)/)?.[0] ?? 0);
}

function answer(wire, body, response) {
  const { call, steps, agents, requests, isLast } = script;
  const done = stepsDone(body);
  requests.push({ at: now(), bytes: body.length, done });
  if (done < steps) {
    const input = JSON.stringify(call.args).replace("COMMAND", `printf 'r%s-%s.' an ${done + 1}`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(wire(`call_${requests.length}`, call.name, input));
  }
  if ((done >= steps || isLast) && ++script.held >= agents) process.send(requests);
}

const server = createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const wire = request.method === "POST" && WIRES[request.url.match(/(\w+)(\?.*)?$/)?.[1]];
    if (wire) answer(wire, Buffer.concat(chunks), response);
    else response.writeHead(404).end();
  });
});

process.on("message", (given) => {
  script = { agents: 1, ...given, requests: [], held: 0 };
  process.send("ready");
});
process.on("disconnect", () => process.exit());
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}`));
