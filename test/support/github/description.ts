// Holds the GitHub stand-in to what GitHub publishes: its OpenAPI description and GraphQL schema.
// They take 420 MB, so they are no dependency. `.ci/run` installs them, and names their folder.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";

const folder = process.env.MUSTER_TEST_GITHUB_API;
const DESCRIPTIONS = ["api.github.com", "ghes-3.17"];

const published = folder && load();

/** All that GitHub's description does not allow in one request and its reply. */
export function faultsOfExchange(exchange) {
  if (!published) return [];
  const faults =
    exchange.route === "POST /graphql"
      ? faultsOfGraphql(exchange)
      : published.descriptions.flatMap((description) => faultsOfRest(description, exchange));
  return faults.map((fault) => `${exchange.route}: ${fault}`);
}

function load() {
  const read = (file) => readFileSync(join(folder, "node_modules/@octokit", file), "utf8");
  const graphql = createRequire(join(folder, "package.json"))("graphql");
  return {
    descriptions: DESCRIPTIONS.map((name) => JSON.parse(read(`openapi/generated/${name}.json`))),
    graphql,
    schema: graphql.buildSchema(read("graphql-schema/schema.graphql"), { assumeValid: true }),
  };
}

/** Run over the stand-in's own reply, the query must give just that reply again. */
function faultsOfGraphql({ body, reply }) {
  const { data, errors = [] } = published.graphql.graphqlSync({
    schema: published.schema,
    source: body.query,
    variableValues: body.variables,
    rootValue: reply.data,
  });
  if (errors.length > 0) return errors.map(({ message }) => message);
  const isSame = isDeepStrictEqual(JSON.parse(JSON.stringify(data)), reply.data);
  return isSame ? [] : ["the reply is not what the query asks for"];
}

function faultsOfRest(description, { route, query, body, status, reply }) {
  const [method, path] = route.split(" ");
  const operation = description.paths[path]?.[method.toLowerCase()];
  if (!operation) return ["there is no such operation"];
  const resolved = (part) =>
    part?.$ref
      ?.split("/")
      .slice(1)
      .reduce((inside, key) => inside[key], description) ?? part;
  const schemaOf = (part) => resolved(part)?.content?.["application/json"]?.schema;
  const asked = { resolved, isWhole: true };
  const parameters = (operation.parameters ?? []).map(resolved);
  const faults = Object.entries(query).flatMap(([name, text]) => {
    const schema = parameters.find((one) => one.in === "query" && one.name === name)?.schema;
    return faultsOf(schema?.type === "integer" ? Number(text) : text, schema, `?${name}`, asked);
  });
  if (body) faults.push(...faultsOf(body, schemaOf(operation.requestBody), "request", asked));
  // The description leaves out most of the errors that GitHub gives.
  if (status >= 400) return faults;
  if (!operation.responses[status]) return [...faults, `it never answers ${status}`];
  if (typeof reply !== "object") return faults;
  const schema = schemaOf(operation.responses[status]);
  return [...faults, ...faultsOf(reply, schema, "reply", { resolved, isWhole: false })];
}

/** A field that is not described is a fault. A reply may lack fields, since Muster reads few. */
function faultsOf(value, described, place, how) {
  const schema = how.resolved(described);
  if (!schema) return [`${place} is not described`];
  if (value === null && schema.nullable) return [];
  const choices = schema.oneOf ?? schema.anyOf;
  if (choices) {
    const faults = choices.map((choice) => faultsOf(value, choice, place, how));
    return faults.sort((a, b) => a.length - b.length)[0];
  }
  if (schema.allOf) {
    const parts = schema.allOf.map((part) => how.resolved(part).properties);
    return faultsOf(value, { properties: Object.assign({}, ...parts) }, place, how);
  }
  if (typeOf(value) !== (schema.type ?? "object")) return [`${place} is no ${schema.type}`];
  if (schema.enum?.includes(value) === false) return [`${place} cannot be ${value}`];
  if (Array.isArray(value)) return value.flatMap((one) => faultsOf(one, schema.items, place, how));
  if (typeof value !== "object") return [];
  const lacking = how.isWhole ? (schema.required ?? []).filter((key) => !(key in value)) : [];
  return [
    ...lacking.map((key) => `${place}.${key} is required`),
    ...Object.entries(value).flatMap(([key, field]) =>
      faultsOf(field, schema.properties?.[key], `${place}.${key}`, how),
    ),
  ];
}

function typeOf(value) {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}
