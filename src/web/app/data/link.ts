// The link that opened this page, and whether the server still takes its token.

import { Cell } from "./cell.ts";

export const role = location.pathname === "/ask" ? "product-thinker" : "facilitator";

/** Each page keeps its own, so that one browser can hold both people's. */
const KEY = `muster.token.${role}`;

export const token =
  new URL(location.href).searchParams.get("token") ?? localStorage.getItem(KEY) ?? "";

/** One that is `replaced` has worked in this browser before. */
export const link = new Cell<"untried" | "good" | "wrong" | "replaced">("untried");

/** Only once the server has taken it, so that a bad link does not replace a good token. */
export function acceptLink(): void {
  localStorage.setItem(KEY, token);
  settle("good");
}

export function refuseLink(): void {
  if (link.value === "wrong" || link.value === "replaced") return;
  settle(link.value === "good" || localStorage.getItem(KEY) === token ? "replaced" : "wrong");
}

/** Until the server has answered, the token stays in the address, where a reload finds it. */
function settle(state: typeof link.value): void {
  const address = new URL(location.href);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  link.value = state;
}
