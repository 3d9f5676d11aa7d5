/**
 * What the provider packages need of `Headers`, and the bundle gives them in its place. Node loads
 * all of its `fetch` at the first use of its own, which takes a sixth of the time to a first request.
 */
export class Headers extends Map<string, string> {
  constructor(fields: Readonly<Record<string, string | string[] | undefined>> = {}) {
    super(Object.entries(fields).map(([name, value]) => [name.toLowerCase(), String(value)]));
  }
}
