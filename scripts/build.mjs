// Usage: node scripts/build.mjs [folder] [--quick]
// Bundles the command, the library and the web board into the folder (dist by default). --quick
// leaves out the declarations.
import { execFileSync } from "node:child_process";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { bundleApp } from "./build-app.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const ENTRIES = { cli: "src/cli/main.ts", index: "src/index.ts" };
/**
 * A prompt waits for `muster statusline`, and Node is slow to load many small chunks. So `cli.js`
 * is bundled alone and unsplit, and imports these from the rest by name.
 */
const PARTS = {
  errors: "src/errors.ts",
  hook: "src/cli/commands/hook.ts",
  program: "src/cli/program.ts",
  store: "src/store/open.ts",
  task: "src/cli/commands/task.ts",
};
const NOTICES = "THIRD-PARTY-NOTICES.txt";

// Bundled CommonJS packages call `require` for Node's own modules, and ESM has none.
const REQUIRE = `import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url);`;

const namedFiles = {
  name: "named-files",
  setup(bundler) {
    const names = new Map(Object.entries(PARTS).map(([name, file]) => [join(ROOT, file), name]));
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path, resolveDir }) => {
      const name = kind !== "entry-point" && names.get(join(resolveDir, path));
      return name ? { path: `./${name}.js`, external: true } : undefined;
    });
  },
};

/** Zod's messages in other languages are half of its code, and nothing selects them. */
const noZodLocales = {
  name: "no-zod-locales",
  setup(bundler) {
    bundler.onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({ contents: "export {}" }));
  },
};

async function bundle(folder) {
  const { dependencies } = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
  const options = {
    absWorkingDir: ROOT,
    outdir: folder,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20.20",
    external: Object.keys(dependencies),
    banner: { js: REQUIRE },
    plugins: [namedFiles, noZodLocales],
    // Names stay, so that a stack trace can be read.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 500,
    legalComments: "none",
    metafile: true,
    write: false,
  };
  const builds = await Promise.all([
    build({ ...options, entryPoints: { cli: ENTRIES.cli } }),
    build({ ...options, entryPoints: { index: ENTRIES.index, ...PARTS }, splitting: true }),
  ]);
  const outputFiles = builds.flatMap((each) => each.outputFiles);
  const outputs = Object.assign({}, ...builds.map((each) => each.metafile.outputs));
  const files = new Map(outputFiles.map(({ path, text }) => [relative(folder, path), text]));
  files.set("cli.js", `#!/usr/bin/env node\n${files.get("cli.js").replace(/^#!.*\n/, "")}`);
  const app = await bundleApp(ROOT);
  files.set(NOTICES, await notices({ ...outputs, ...app.outputs }));
  return new Map([...files, ...app.files]);
}

async function notices(outputs) {
  const packages = Object.values(outputs)
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  const sections = await Promise.all([...new Set(packages)].sort().map(noticeOf));
  return ["Muster's bundle includes these packages.", ...sections].join(
    `\n\n${"-".repeat(80)}\n\n`,
  );
}

async function noticeOf(folder) {
  const read = (name) => readFile(join(ROOT, folder, name), "utf8");
  const { name, version, license } = JSON.parse(await read("package.json"));
  const files = await readdir(join(ROOT, folder));
  const texts = files.filter((file) => /^(licen[cs]e|notice|copying)/i.test(file)).map(read);
  const body = texts.length > 0 ? await Promise.all(texts) : ["It ships no licence file."];
  return [`${name} ${version} (${license})`, ...body].join("\n\n").trim();
}

async function filesIn(folder) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

/** The declarations that the library's entry reaches. They may import no other package. */
async function declarations() {
  const emitted = await mkdtemp(join(tmpdir(), "muster-types-"));
  try {
    const tsc = join(ROOT, "node_modules/.bin/tsc");
    execFileSync(tsc, ["-p", "tsconfig.build.json", "--outDir", emitted], {
      cwd: ROOT,
      stdio: ["ignore", process.stderr, process.stderr],
    });
    const files = new Map();
    const reached = new Set(["index.d.ts"]);
    for (const name of reached) {
      const text = await readFile(join(emitted, name), "utf8");
      for (const [, from] of text.matchAll(/^[^*\n]*?(?:\bfrom |\bimport[ (])"([^"]+)"/gm)) {
        if (!from.startsWith(".")) {
          throw new Error(`The library's types reach ${from} in ${name}, and users may lack it.`);
        }
        reached.add(join(dirname(name), from.replace(/ts$/, "d.ts")));
      }
      files.set(join("types", name), text.replace(/("\.\.?\/[^"]+)\.ts"/g, '$1.js"'));
    }
    return files;
  } finally {
    await rm(emitted, { recursive: true, force: true });
  }
}

/** Each file appears whole, and the entries last, so a command that starts meanwhile still works. */
async function writeOver(folder, files) {
  const last = Object.keys({ ...PARTS, ...ENTRIES }).map((name) => `${name}.js`);
  for (const name of [...files.keys()].sort((a, b) => last.indexOf(a) - last.indexOf(b))) {
    const path = join(folder, name);
    const partial = `${path}.${process.pid}.partial`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(partial, files.get(name), { mode: name === "cli.js" ? 0o755 : 0o644 });
    await rename(partial, path);
  }
}

/** Only names that a build makes are removed, so the folder may hold other files. */
async function removeStale(folder, files, quick) {
  const isChunk = (name) => /^[^/]+-[A-Z0-9]{8}\.js$/.test(name);
  const isAsset = (name) => /^web\/assets\/[^/]+-[A-Z0-9]{8}\.\w+\.gz$/.test(name);
  const isDeclaration = (name) => !quick && /^types\/.+\.d\.ts$/.test(name);
  for (const name of await filesIn(folder)) {
    const stale = !files.has(name) && (isChunk(name) || isAsset(name) || isDeclaration(name));
    if (stale) await rm(join(folder, name), { force: true });
  }
}

const { values, positionals } = parseArgs({
  options: { quick: { type: "boolean", default: false } },
  allowPositionals: true,
});
const folder = resolve(positionals[0] ?? join(ROOT, "dist"));
const files = new Map([...(await bundle(folder)), ...(values.quick ? [] : await declarations())]);
await writeOver(folder, files);
await removeStale(folder, files, values.quick);
