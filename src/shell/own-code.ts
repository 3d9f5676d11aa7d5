// A person's environment often points into their checkout: `PYTHONPATH`, a package installed as
// editable, or a command that `npm link` made. Left alone, checks would then test the checkout and
// not the work.

import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../environment.ts";
import { linksIn } from "./program-links.ts";
import type { FoldersHolding } from "./project-folders.ts";
import { quoted } from "./quote.ts";
import type { ShellSpec } from "./shell.ts";

/** Whatever these name is loaded, even a folder that a build has yet to make. */
const SEARCH_PATHS =
  /^(PYTHONPATH|MYPYPATH|NODE_PATH|PERL5LIB|RUBYLIB|CLASSPATH|LUA_C?PATH|(DY)?LD_LIBRARY_PATH)$/;
/** These name the person's own tools and settings, wherever those lie. The PATH is only added to. */
const INSTALLED = /^(VIRTUAL_ENV|CONDA_PREFIX|HOME|OLDPWD|PATH|XDG_\w+|MUSTER_\w+)$/;

/**
 * Python runs this as it starts, once it has read the `.pth` files of editable installs. Those add
 * either folders to its path or finders of their own, and both are led to the copy.
 */
const SITE_HOOK = `def _redirect():
    import os, sys
    from importlib import machinery, util

    here = os.path.dirname(__file__)
    with open(os.path.join(here, "folders"), "rb") as folders:
        checkout, copy = os.fsdecode(folders.read()).split("\\0")

    def moved(path):
        real = os.path.realpath(path)
        is_installed = "-packages" in real or (real + "/").startswith(sys.prefix + "/") and sys.prefix.startswith(checkout)
        if not path or is_installed or not (real + "/").startswith(checkout + "/") or real.startswith(copy):
            return path
        return copy + real[len(checkout):]

    class Finder:
        def __init__(self, finder):
            self.finder = finder

        def __getattr__(self, name):
            return getattr(self.finder, name)

        def find_spec(self, name, path=None, target=None):
            spec = self.finder.find_spec(name, path, target)
            if spec is None or not spec.origin or moved(spec.origin) == spec.origin:
                return spec
            return util.spec_from_file_location(name, moved(spec.origin))

    sys.path[:] = [moved(path) for path in sys.path if path != here]
    sys.meta_path[:] = [
        Finder(finder) if "editable" in str(getattr(finder, "__module__", "")) else finder
        for finder in sys.meta_path
    ]
    hidden = machinery.PathFinder.find_spec("sitecustomize")
    if hidden is not None and hidden.origin != __file__:
        sys.modules["sitecustomize"] = util.module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules["sitecustomize"])


_redirect()
`;

/** A shell's copy, and the person's checkout that it stands for. */
type Copy = ShellSpec & { checkout: string };

/** `env` with the shell's own PATH, and with what it says of the checkout said of the copy instead. */
export function withOwnCode(
  env: Environment,
  spec: ShellSpec,
  foldersHolding: FoldersHolding,
): Environment {
  const { checkout, variables } = spec;
  const given = { ...env, PATH: variables.PATH ?? env.PATH };
  if (checkout === undefined) return given;
  const copy = { ...spec, checkout };
  const moved = Object.entries(given).map(([name, value]) => [
    name,
    value?.includes(checkout) && !INSTALLED.test(name) ? movedList(copy, name, value) : value,
  ]);
  const own = { ...Object.fromEntries(moved), PATH: ownPath(copy, given) };
  const projects = foldersHolding(PYTHON_PROJECT);
  if (projects.length === 0) return own;
  const python = withOwnPython(own, copy, projects);
  const isPackage = foldersHolding(PACKAGING).length > 0;
  return isPackage && !hasDefaultPath(copy, python) ? withSiteHook(python, copy) : python;
}

/** The copy's counterpart of a path in the checkout. */
function inCopy({ checkout, directory }: Copy, path: string): string | undefined {
  const isInside = `${path}/`.startsWith(`${checkout}/`) && !path.includes("-packages");
  return isInside ? directory + path.slice(checkout.length) : undefined;
}

function movedList(copy: Copy, name: string, list: string): string {
  const move = (path: string): string => {
    const moved = inCopy(copy, path);
    return moved && (SEARCH_PATHS.test(name) || existsSync(moved)) ? moved : path;
  };
  return list.split(delimiter).map(move).join(delimiter);
}

/** The copy's folders come before the checkout's, since setup or a build may yet make them. */
function ownPath(copy: Copy, { PATH = "/usr/bin:/bin" }: Environment): string {
  const withOwn = (folder: string, at: number): string[] => {
    const own = inCopy(copy, folder) ?? relinked(copy, folder, at);
    return own === undefined ? [folder] : [own, folder];
  };
  return PATH.split(delimiter).flatMap(withOwn).join(delimiter);
}

/** Where npm, Bun and Yarn keep a package that is linked globally. */
const LINKED_PACKAGE = /node_modules\/|yarn\/link\//;

/** A folder of stand-ins for the commands in `folder` that lead into the checkout, if any do. */
function relinked(copy: Copy, folder: string, number: number): string | undefined {
  const links = isAbsolute(folder) ? linksIn(folder, LINKED_PACKAGE) : [];
  const commands = links.flatMap(({ path, real }) => {
    const file = inCopy(copy, real);
    return file ? { name: basename(path), file: quoted(file) } : [];
  });
  if (commands.length === 0) return undefined;
  const own = join(copy.outputDirectory, "linked", String(number));
  mkdirSync(own, { recursive: true, mode: 0o700 });
  for (const { name, file } of commands) {
    // It was the linking that gave the checkout's file its x bit.
    const script = `#!/bin/sh\n[ -x ${file} ] && exec ${file} "$@"\nexec node ${file} "$@"\n`;
    writeFileSync(join(own, name), script, { mode: 0o700 });
  }
  return own;
}

const PYTHON_PROJECT =
  /^(pyproject\.toml|setup\.(py|cfg)|uv\.lock|([\w-]+[-_])?requirements([-_.]\w+)?(\.txt)?)$/;
/** Only a Python package can be installed as editable. */
const PACKAGING = /^(pyproject\.toml|setup\.(py|cfg))$/;

/** Each Python project has its environment in `.venv`, and no installer is led to the person's. */
function withOwnPython(env: Environment, { variables }: Copy, projects: string[]): Environment {
  const { VIRTUAL_ENV, CONDA_PREFIX, UV_PROJECT_ENVIRONMENT, PATH = "", ...rest } = env;
  const folders = PATH.split(delimiter);
  // `muster task` stays first.
  const start = folders.indexOf(dirname(variables.MUSTER_TASK_SOCKET ?? "/")) + 1;
  const own = projects.map((folder) => join(folder, ".venv/bin"));
  return {
    ...rest,
    PATH: folders.toSpliced(start, 0, ...own).join(delimiter),
    POETRY_VIRTUALENVS_CREATE: "true",
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
  };
}

function withSiteHook(
  env: Environment,
  { checkout, directory, outputDirectory }: Copy,
): Environment {
  const hook = join(outputDirectory, "python");
  mkdirSync(hook, { recursive: true, mode: 0o700 });
  writeFileSync(join(hook, "sitecustomize.py"), SITE_HOOK);
  writeFileSync(join(hook, "folders"), `${checkout}\0${directory}`);
  return { ...env, PYTHONPATH: [hook, env.PYTHONPATH].filter(Boolean).join(delimiter) };
}

/** Setting the variable would displace a Makefile's default, which already leads to the copy. */
function hasDefaultPath({ directory }: Copy, { PYTHONPATH }: Environment): boolean {
  const makefile = join(directory, "Makefile");
  if (PYTHONPATH || !statSync(makefile, { throwIfNoEntry: false })?.isFile()) return false;
  return /PYTHONPATH *\?=/.test(readFileSync(makefile, "utf8"));
}
