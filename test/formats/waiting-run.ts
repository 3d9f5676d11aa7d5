import { call, say, write } from "../support/model-server.ts";

const task = (id) => ({
  id,
  title: `Part ${id}`,
  description: "Do it.",
  checks: [`test -s ${id}.txt`],
});

/** One task lands. The other has unsaved work in its workspace when it asks its question. */
export const SCRIPTS = {
  root: [call("delegate", { tasks: [task("a"), task("b")] }), say("Both parts are in.")],
  a: [write("a.txt", "A\n"), say("RESULT-A")],
  b: [
    write("b.txt", "B\n"),
    call("ask", { question: "Which colour?", options: ["red", "teal"] }),
    ({ news }) => write("colour.txt", news.split("\n").at(-1)),
  ],
};
