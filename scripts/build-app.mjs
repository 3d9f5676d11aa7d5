// Bundles the web board's app. Its files go under `web/`, beside the command that serves them.
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const ENTRY = "src/web/app/main.tsx";
const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="#4f46e5"/><path d="M8 23V9l8 9 8-9v14" fill="none" stroke="#fff" stroke-width="3" stroke-linejoin="round" stroke-linecap="round"/></svg>',
)}`;

/** Gives the files by their names in the package, and esbuild's account of what is in each. */
export async function bundleApp(root) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [ENTRY],
    outdir: "assets",
    entryNames: "[name]-[hash]",
    chunkNames: "[name]-[hash]",
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    target: ["es2022", "chrome111", "firefox115", "safari16.4"],
    jsx: "automatic",
    jsxImportSource: "preact",
    legalComments: "none",
    metafile: true,
    write: false,
  });
  const { outputs } = metafile;
  const assets = outputFiles.map(({ path, contents }) => [
    `web/assets/${basename(path)}.gz`,
    gzipSync(contents, { level: 9 }),
  ]);
  return { files: [...assets, ["web/index.html", pageOf(outputs)]], outputs };
}

function pageOf(outputs) {
  const [script, { cssBundle, imports }] = Object.entries(outputs).find(
    ([, { entryPoint }]) => entryPoint === ENTRY,
  );
  const links = [
    ...(cssBundle ? [`<link rel="stylesheet" href="/${cssBundle}">`] : []),
    ...imports
      .filter(({ kind }) => kind === "import-statement")
      .map(({ path }) => `<link rel="modulepreload" href="/${path}">`),
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Muster</title>
<link rel="icon" href="${ICON}">
${links.join("\n")}
<script type="module" src="/${script}"></script>
</head>
<body>
<div id="app"></div>
<noscript>Muster's board needs JavaScript.</noscript>
</body>
</html>
`;
}
