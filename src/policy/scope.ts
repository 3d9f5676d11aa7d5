import type { Function as FunctionNode } from "unbash";
import type { Environment } from "../environment.ts";
import { operandsOf, pathFrom } from "./arguments.ts";
import { UNKNOWN } from "./words.ts";

/** What a shell would know at one point of a script. */
export class Scope {
  readonly #inherited: Environment;
  readonly #parent: Scope | undefined;
  readonly #variables = new Map<string, string>();
  readonly #functions = new Map<string, FunctionNode>();
  /** Undefined where they are not known. */
  parameters: string[] | undefined;
  /** Whether code that was not read may have set any variable. */
  isOpen: boolean;

  constructor(inherited: Environment, parent?: Scope) {
    this.#inherited = inherited;
    this.#parent = parent;
    this.parameters = parent?.parameters;
    this.isOpen = parent?.isOpen ?? false;
  }

  get directory(): string {
    return this.get("PWD");
  }

  subshell(): Scope {
    return new Scope(this.#inherited, this);
  }

  /** One that was never set is empty, as in Bash: that is how `rm -r "$X"/*` does its harm. */
  get(name: string): string {
    if (name === "@" || name === "*") return this.parameters?.join(" ") ?? UNKNOWN;
    if (/^[1-9]\d*$/.test(name))
      return this.parameters === undefined ? UNKNOWN : (this.parameters[Number(name) - 1] ?? "");
    const isPlain = /^[a-z_]\w*$/i.test(name) && !/^(RANDOM|E?UID|PPID|BASH.*)$/.test(name);
    return this.#find(name) ?? (isPlain && !this.isOpen ? "" : UNKNOWN);
  }

  set(name: string, value: string): void {
    this.#variables.set(name, value);
  }

  define(node: FunctionNode): void {
    this.#functions.set(node.name.value, node);
  }

  functionNamed(name: string): FunctionNode | undefined {
    return this.#functions.get(name) ?? this.#parent?.functionNamed(name);
  }

  /** Follows the builtins that change a scope. */
  follow(name: string, args: string[]): void {
    const operands = operandsOf(args);
    if (name === "popd" || (name === "cd" && args[0] === "-")) this.#moveTo(this.get("OLDPWD"));
    else if (name === "cd" || name === "pushd") this.#moveTo(operands[0] ?? this.get("HOME"));
    else if (name === "source" || name === "." || setsUnknown(name, args)) this.isOpen = true;
    else if (name === "shift") this.parameters = this.parameters?.slice(Number(args[0] ?? 1));
    else if (name === "set" && operands.length > 0) this.parameters = undefined;
    else if (name === "unset") for (const each of operands) this.set(each, "");
    else if (/^(read|mapfile|readarray)$/.test(name))
      for (const each of operands) this.set(each, UNKNOWN);
  }

  #moveTo(path: string): void {
    const from = this.directory;
    this.set("PWD", pathFrom(from, path));
    this.set("OLDPWD", from);
  }

  #find(name: string): string | undefined {
    if (this.#variables.has(name)) return this.#variables.get(name);
    if (this.#parent !== undefined) return this.#parent.#find(name);
    return Object.hasOwn(this.#inherited, name) ? this.#inherited[name] : undefined;
  }
}

/** As `export $(cat .env)` and `eval "$(direnv export bash)"` do. */
function setsUnknown(name: string, args: string[]): boolean {
  return /^(eval|export)$/.test(name) && args.some((arg) => arg.startsWith(UNKNOWN));
}
