// Usage: node scripts/build.mjs [folder] [--quick]
// Bundles the command, the library and the web board into the folder (dist by default). --quick
// leaves out the declarations.
import { execFileSync } from "node:child_process";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { bundleApp } from "./build-app.mjs";
import { bundleProgram } from "./bundle.mjs";
import { describeThirdParty } from "./third-party.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

async function bundle() {
  const [program, app] = await Promise.all([bundleProgram(ROOT), bundleApp(ROOT)]);
  const outputs = [...program.outputs, ...Object.values(app.outputs)];
  return [...describeThirdParty(ROOT, outputs), ...app.files, ...program.files];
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
    const files = new Map([["types/package.json", JSON.stringify({ type: "module" })]]);
    const reached = new Set(["index.d.ts"]);
    for (const name of reached) {
      const text = await readFile(join(emitted, name), "utf8");
      for (const [, from] of text.matchAll(/^[^*\n]*?(?:\bfrom |\bimport[ (])"([^"]+)"/gm)) {
        if (!from.startsWith(".")) {
          throw new Error(`The library's types reach ${from} in ${name}, and users may lack it.`);
        }
        reached.add(join(dirname(name), from.replace(/ts$/, "d.ts")));
      }
      const [, ofNode] = /^[^*\n]*\b(Buffer|NodeJS)\b/m.exec(text) ?? [];
      if (ofNode) {
        throw new Error(`The library's types name ${ofNode} in ${name}, and users may lack it.`);
      }
      files.set(join("types", name), text.replace(/("\.\.?\/[^"]+)\.ts"/g, '$1.js"'));
    }
    return files;
  } finally {
    await rm(emitted, { recursive: true, force: true });
  }
}

/** Each file appears whole, and in order with the entries last, so a command that starts meanwhile still works. */
async function writeOver(folder, files) {
  for (const [name, content] of files) {
    const path = join(folder, name);
    const partial = `${path}.${process.pid}.partial`;
    await mkdir(dirname(path), { recursive: true });
    await writeFile(partial, content, { mode: name === "cli.js" ? 0o755 : 0o644 });
    await rename(partial, path);
  }
}

/** Only names that a build makes are removed, so the folder may hold other files. */
async function removeStale(folder, files, quick) {
  const isCode = (name) => /^([^/]+-[A-Z0-9]{8}|packages\/[^/]+)\.js$/.test(name);
  const isAsset = (name) => /^web\/assets\/[^/]+-[A-Z0-9]{8}\.\w+\.gz$/.test(name);
  const isDeclaration = (name) => !quick && /^types\/.+\.d\.ts$/.test(name);
  for (const name of await filesIn(folder)) {
    const stale = !files.has(name) && (isCode(name) || isAsset(name) || isDeclaration(name));
    if (stale) await rm(join(folder, name), { force: true });
  }
}

const { values, positionals } = parseArgs({
  options: { quick: { type: "boolean", default: false } },
  allowPositionals: true,
});
const folder = resolve(positionals[0] ?? join(ROOT, "dist"));
const files = new Map([...(await bundle()), ...(values.quick ? [] : await declarations())]);
await writeOver(folder, files);
await removeStale(folder, files, values.quick);
