export const isThinkerPage = location.pathname === "/ask";

/** Each page keeps its own, so that one browser can hold both people's. */
const KEY = isThinkerPage ? "muster.token.product-thinker" : "muster.token.facilitator";

const address = new URL(location.href);
const given = address.searchParams.get("token");
address.searchParams.delete("token");
history.replaceState(null, "", address);

export const token = given ?? localStorage.getItem(KEY) ?? "";

/** Only once the server has taken it, so that a bad link does not replace a good token. */
export function keepToken(): void {
  localStorage.setItem(KEY, token);
}
