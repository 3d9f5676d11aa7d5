import { expect, test } from "vitest";
import { hear, OWN_MARK } from "../../src/forge/hearing.ts";

const MARK = `${OWN_MARK} run k3f9 round 1 -->`;
const remark = (id, author, more = {}) => ({ id, author, isBot: false, text: "Why?", ...more });

test("a remark that holds Muster's mark is heard, unless it is a comment that starts with it", async () => {
  const remarks = [
    remark("own", "ann", { text: `${MARK}\nDone.` }),
    remark("pasted", "ann", { text: `This is wrong:\n\n${MARK}\nDone.` }),
    remark("review", "ann", { text: `${MARK}\nDone? No.`, verdict: "changes-requested" }),
    remark("line", "ann", { text: MARK, place: { path: "a.md", line: 1 } }),
  ];
  const { heard } = await hear({ mayWrite: async () => true }, remarks, []);
  expect(heard.map(({ id }) => id)).toEqual(["pasted", "review", "line"]);
});

test("the forge is asked about a stranger again only when they have written more", async () => {
  const asked = [];
  const forge = { mayWrite: async (user) => asked.push(user) > 0 };
  const remarks = [remark("1", "ann"), remark("2", "bob"), remark("3", "bob")];
  const { heard } = await hear(forge, remarks, [], ["1", "2"]);
  expect([asked, heard.map(({ id }) => id)]).toEqual([["bob"], ["2", "3"]]);
});
