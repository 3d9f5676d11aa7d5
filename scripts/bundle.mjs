// Bundles the command and the library, as CommonJS in few files: Node takes longer to find and link
// many ES modules than to run them. A module still runs only when it is first imported.
//
//   cli.js             the command's entry, with what must start at once: `statusline` and `task`
//   index.mjs          the library's entry
//   muster-HASH.js     the rest of Muster, which both entries load
//   errors.js          apart, so that all of them have the same classes
//   packages/NAME.js   large packages that most commands never load
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { build } from "esbuild";

/** Where the entries reach into the rest. Only named exports come through. */
const PARTS = [
  "src/index.ts",
  "src/cli/program.ts",
  "src/cli/commands/hook.ts",
  "src/cli/complete.ts",
  "src/store/open.ts",
];
const LARGE = new RegExp(
  `^(${[
    "pg|pg-boss|@pydantic/genai-prices|@(modelcontextprotocol|agentclientprotocol)/[^/]+",
    "@ai-sdk/(amazon-bedrock|google-vertex|azure)(/anthropic)?",
    "@gitbeaker/[^/]+",
    "@aws-sdk/credential-provider-node|@smithy/core/config|google-auth-library|@azure/identity",
  ].join("|")})$`,
);
const COMMON_JS = JSON.stringify({ type: "commonjs" });

const plugin = (name, setup) => ({ name, setup });
const fileOfPackage = (name) => `${name.replace(/^@/, "").replaceAll("/", "-")}.js`;

/** Zod's messages in other languages are half of its code, and nothing selects them. */
const noZodLocales = plugin("no-zod-locales", (bundler) => {
  bundler.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({ contents: "export {}" }));
});

const errorsApart = (root) =>
  plugin("errors-apart", (bundler) => {
    bundler.onResolve({ filter: /^\..*\/errors\.ts$/ }, ({ path, resolveDir }) =>
      join(resolveDir, path) === join(root, "src/errors.ts")
        ? { path: "./errors.js", external: true }
        : undefined,
    );
  });

/** Adds to `found` each large package that is imported. */
const largeApart = (found, folder) =>
  plugin("large-apart", (bundler) => {
    bundler.onResolve({ filter: LARGE }, ({ path, kind }) => {
      if (kind === "entry-point") return undefined;
      found.add(path);
      return { path: `${folder}/${fileOfPackage(path)}`, external: true };
    });
  });

/** Makes an import of a part load it from the file `rest`. */
const partsFrom = (root, rest) =>
  plugin("parts", (bundler) => {
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir }) => {
      const part = relative(root, join(resolveDir, path));
      return PARTS.includes(part)
        ? { path: part.replace(/\.ts$/, ""), namespace: "part" }
        : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "part" }, ({ path }) => ({
      contents: `const { requireCompiled } = require("./src/cli/compiled-code.ts");
        module.exports = requireCompiled(__dirname + "/${rest}")["${path}.ts"]();`,
      resolveDir: root,
    }));
  });

/** Gives the files by name, and esbuild's account of what went into each. */
export async function bundleProgram(root) {
  const { dependencies } = JSON.parse(await readFile(join(root, "package.json"), "utf8"));
  const outputs = [];
  const bundle = async (source, ...plugins) => {
    const { outputFiles, metafile } = await build({
      ...source,
      absWorkingDir: root,
      bundle: true,
      format: "cjs",
      platform: "node",
      target: "node20.20",
      supported: { "dynamic-import": false },
      define: { "import.meta.filename": "__filename" },
      external: Object.keys(dependencies),
      plugins: [noZodLocales, ...plugins],
      // Names stay, so that a stack trace can be read.
      minifyWhitespace: true,
      minifySyntax: true,
      lineLimit: 500,
      legalComments: "none",
      metafile: true,
      write: false,
    });
    outputs.push(...Object.values(metafile.outputs));
    return outputFiles[0].text;
  };
  const from = (entry) => ({ entryPoints: [entry] });

  const large = new Set();
  const contents = PARTS.map((part) => `exports["${part}"] = () => require("./${part}");`).join("");
  const rest = await bundle(
    { stdin: { contents, resolveDir: root } },
    errorsApart(root),
    largeApart(large, "./packages"),
  );
  const hash = createHash("sha256").update(rest).digest("hex").slice(0, 8).toUpperCase();
  const restName = `muster-${hash}.js`;
  const files = new Map([
    ["package.json", COMMON_JS],
    ["errors.js", await bundle(from("src/errors.ts"))],
    // esbuild leaves other characters in regular expressions alone.
    [restName, rest.replace(/[^\0-\x7f]/g, escaped)],
  ]);
  for (const name of large) {
    files.set(`packages/${fileOfPackage(name)}`, await bundle(from(name), largeApart(large, ".")));
  }
  files.set("index.mjs", await libraryEntry(root, restName));
  const cli = await bundle(from("src/cli/main.ts"), errorsApart(root), partsFrom(root, restName));
  return { files: files.set("cli.js", cli), outputs };
}

function escaped(character) {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

async function libraryEntry(root, rest) {
  const entryPoints = [join(root, "src/index.ts")];
  const { metafile } = await build({ entryPoints, format: "esm", metafile: true, write: false });
  const [{ exports }] = Object.values(metafile.outputs);
  // To import it, Node would first read it all for the names that it exports.
  return `import { createRequire } from "node:module";
export const { ${exports.join(", ")} } = createRequire(import.meta.url)("./${rest}")["src/index.ts"]();
`;
}
