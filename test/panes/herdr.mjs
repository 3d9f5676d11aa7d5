// A stand-in for herdr's socket, written from its published schema.
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";

export async function startHerdr(path) {
  const panes = new Map();
  const streams = new Map();
  const requests = [];
  const send = (socket, message) => socket.write(`${JSON.stringify(message)}\n`);

  function answer(socket, request) {
    const { id, method, params } = request;
    requests.push(request);
    const named = params.subscriptions?.flatMap(({ pane_id }) => pane_id ?? []);
    if (named?.every((pane) => panes.has(pane)) && !herdr.refusesStreams) {
      streams.set(socket, named);
      socket.on("data", () => socket.destroy());
      return send(socket, { id, result: { type: "subscription_started" } });
    }
    const list = { type: "pane_list", panes: [...panes.values()] };
    if (named) send(socket, { id, error: { code: "pane_not_found", message: "no such pane" } });
    else send(socket, { id, result: method === "pane.list" ? list : { type: "ok" } });
    socket.end();
  }

  const server = createServer((socket) => {
    socket.on("error", () => {}).on("close", () => streams.delete(socket));
    const lines = createInterface({ input: socket }).on("error", () => {});
    lines.once("line", (line) => answer(socket, JSON.parse(line)));
  });
  const herdr = {
    panes,
    requests,
    refusesStreams: false,
    covers: (pane) => [...streams.values()].some((named) => named.includes(pane)),
    set(pane_id, agent_status, more = {}) {
      const data = { pane_id, workspace_id: "w1", agent_status, agent: "claude", ...more };
      const isNew = !panes.has(pane_id);
      panes.set(pane_id, data);
      for (const [socket, named] of streams) {
        if (isNew) send(socket, { event: "pane_created", data: { type: "pane_created" } });
        if (named.includes(pane_id)) send(socket, { event: "pane.agent_status_changed", data });
      }
    },
    listen: () => once(server.listen(path), "listening"),
    close() {
      server.close();
      for (const socket of streams.keys()) socket.destroy();
    },
  };
  await herdr.listen();
  return herdr;
}
