// Reads Bash source for all that it may run and write, following its variables. It runs nothing.

import { posix } from "node:path";
import {
  type Assignment,
  type Command,
  type For,
  type Function as FunctionNode,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import type { Environment } from "../environment.ts";
import {
  afterOptions,
  type Expander,
  fieldsOf,
  findRootsOf,
  operandsOf,
  pathFrom,
  textOf,
  textOfParts,
  UNKNOWN,
} from "./words.ts";
import { ALL_BELOW, type Inner, type Invocation, innerOf } from "./wrappers.ts";

const MAX_DEPTH = 200;
const MAX_NODES = 200_000;
const MOST_ROUNDS = 20;

export interface SimpleCommand extends Invocation {
  /** Whether it runs other commands, which are listed too. */
  wraps: boolean;
}

/** All that some Bash source may do, on any of its branches. */
export interface Script {
  commands: SimpleCommand[];
  /** Each simple command before any expansion. */
  written: string[];
  /** The paths that it redirects output to. */
  outputs: string[];
  hasForkBomb: boolean;
}

interface Start {
  directory: string;
  variables: Environment;
  temp: string;
}

/** Undefined if it is too long or too deeply nested to follow. */
export function readScript(source: string, start: Start): Script | undefined {
  const reader = new Reader(start.temp);
  const scope = new Scope(start.variables);
  scope.set("PWD", start.directory);
  try {
    reader.visit(parse(source), scope, "");
    return reader.script;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Each method takes what is on standard input, and gives what is printed. */
class Reader {
  readonly script: Script = { commands: [], written: [], outputs: [], hasForkBomb: false };
  readonly #temp: string;
  readonly #calling = new Set<FunctionNode>();
  #depth = 0;
  #nodes = 0;

  constructor(temp: string) {
    this.#temp = temp;
  }

  visit(node: SyntaxNode, scope: Scope, input: string): string {
    return this.#nested(() => this.#read(node, scope, input));
  }

  #nested(read: () => string): string {
    if (++this.#depth > MAX_DEPTH || ++this.#nodes > MAX_NODES) throw new RangeError();
    const printed = read();
    this.#depth -= 1;
    return printed;
  }

  #read(node: SyntaxNode, scope: Scope, input: string): string {
    switch (node.type) {
      case "Command":
        return this.#command(node, scope, input);
      case "Pipeline":
        return node.commands.reduce(
          (piped, each) =>
            this.visit(each, node.commands.length > 1 ? scope.subshell() : scope, piped),
          input,
        );
      case "Redirected":
        return this.visit(node.command, scope, this.#redirect(node.redirects, scope, input));
      case "Subshell":
        return this.visit(node.body, scope.subshell(), input);
      case "Statement":
        return this.visit(node.command, node.background ? scope.subshell() : scope, input);
      case "For":
        return this.#loop(node, scope, input);
      case "Function":
        scope.define(node);
        this.script.hasForkBomb ||= isForkBomb(node);
        return this.#call(node, undefined, Object.assign(scope.subshell(), { isOpen: true }), "");
      case "Word":
        return textOf(node, this.#expander(scope));
      default:
        return this.#children(node, scope, input);
    }
  }

  #children(node: SyntaxNode, scope: Scope, input: string): string {
    // The parser leaves out what is nested past its own limit.
    if (node.type === "Script" && node.errors?.some(({ message }) => /depth|nest/i.test(message)))
      throw new RangeError();
    let printed = "";
    forEachChild(node, (child) => {
      printed = this.visit(child, scope, input);
    });
    return printed;
  }

  #expander(scope: Scope): Expander {
    return {
      variable: (name) => scope.get(name),
      assign: (name, value) => scope.set(name, value),
      visit: (node) => this.visit(node, scope.subshell(), ""),
    };
  }

  #loop({ name, wordlist, body }: For, scope: Scope, input: string): string {
    const values = wordlist?.flatMap((word) => fieldsOf(word, this.#expander(scope))) ?? [];
    const isListed = values.length > 0 && values.length <= MOST_ROUNDS;
    for (const value of isListed ? values : [UNKNOWN]) {
      scope.set(name.value, value);
      this.visit(body, scope, input);
    }
    return UNKNOWN;
  }

  #command(node: Command, scope: Scope, input: string): string {
    const given = node.name === undefined ? [] : [node.name, ...node.args];
    const words = given.flatMap((each) =>
      each.type === "Word" ? fieldsOf(each, this.#expander(scope)) : this.#assign(each, scope),
    );
    const own = given.length > 0 && node.prefix.length > 0 ? scope.subshell() : scope;
    for (const each of node.prefix) if (each.type === "Assignment") this.#assign(each, own);
    if (given.length > 0) this.script.written.push(given.map(({ text }) => text).join(" "));
    const redirected = this.#redirect(node.redirects, scope, input);
    // `IFS= read x` sets `x` here, though `IFS` is for that command alone.
    return this.#invoke(words, /^(read|cd)$/.test(words[0] ?? "") ? scope : own, redirected);
  }

  #assign({ name, value, append }: Assignment, scope: Scope): string {
    const words = value.type === "Word" ? [value] : value.elements;
    const text = words.map((word) => textOf(word, this.#expander(scope))).join(" ");
    scope.set(name, append ? scope.get(name) + text : text);
    return `${name}=${text}`;
  }

  /** Gives standard input as the redirections leave it. */
  #redirect(redirects: readonly Redirection[], scope: Scope, given: string): string {
    const expander = this.#expander(scope);
    let input = given;
    for (const each of redirects) {
      if (each.type === "HereDoc") {
        input = each.body.parts ? textOfParts(each.body.parts, expander) : each.body.text;
        continue;
      }
      const target = each.target === undefined ? "" : textOf(each.target, expander);
      if (!each.operator.includes(">")) input = each.type === "HereString" ? target : UNKNOWN;
      else if (!(each.operator === ">&" && /^(\d+-?|-)$/.test(target)))
        this.script.outputs.push(pathFrom(scope.directory, target));
    }
    return input;
  }

  #invoke([program, ...args]: string[], scope: Scope, input: string): string {
    if (program === undefined) return "";
    const defined = scope.functionNamed(program);
    if (defined !== undefined) return this.#call(defined, args, scope, input);
    const invocation = { name: posix.basename(program), args, directory: scope.directory, input };
    const inner = innerOf(invocation);
    this.script.commands.push({ ...invocation, wraps: inner.length > 0 });
    scope.follow(program, args);
    if (inner.length === 0) return printedBy(invocation, this.#temp);
    return inner.map((each) => this.#nested(() => this.#enter(each, invocation, scope))).join("\n");
  }

  #enter(inner: Inner, { name, input }: Invocation, outer: Scope): string {
    const scope = /^(eval|command|builtin)$/.test(name) ? outer : outer.subshell();
    if ("words" in inner) {
      scope.set("PWD", inner.directory ?? scope.directory);
      return this.#invoke(inner.words, scope, input);
    }
    scope.parameters = inner.parameters ?? scope.parameters;
    // A trap runs later, when more may have been set.
    scope.isOpen ||= name === "trap";
    return this.visit(parse(inner.source), scope, inner.source === input ? "" : input);
  }

  #call(node: FunctionNode, args: string[] | undefined, scope: Scope, input: string): string {
    if (this.#calling.has(node)) return UNKNOWN;
    const { parameters } = scope;
    this.#calling.add(node);
    scope.parameters = args;
    const printed = this.visit(node.body, scope, input);
    scope.parameters = parameters;
    this.#calling.delete(node);
    return printed;
  }
}

/** A function that calls itself twice or more, and not only one call after another. */
function isForkBomb({ name, body }: FunctionNode): boolean {
  const calls: boolean[] = [];
  const search = (node: SyntaxNode, isForked: boolean): void => {
    if (node.type === "Command" && node.name?.value === name.value) calls.push(isForked);
    const forks = node.type === "Pipeline" || (node.type === "Statement" && !!node.background);
    forEachChild(node, (child) => search(child, isForked || forks));
  };
  search(body, false);
  return calls.length > 1 && calls.includes(true);
}

/** What a shell would know at one point of a script. */
class Scope {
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

/** What a program prints, where that is plain and may become a path or a command. */
function printedBy({ name, args, directory, input }: Invocation, temp: string): string {
  const [first] = operandsOf(args);
  switch (name) {
    case "echo":
      return afterOptions(args).join(" ");
    case "printf":
      return (first?.includes("%") ? args.slice(1) : args).join("\n").replace(/\\[n0]/g, "\n");
    case "pwd":
      return directory;
    case "mktemp":
      return `${temp}/tmp.XXXXXXXXXX`;
    case "dirname":
      return first === undefined || first.includes(UNKNOWN) ? UNKNOWN : posix.dirname(first);
    case "realpath":
      return pathFrom(directory, first ?? UNKNOWN);
    case "find":
      return findRootsOf(args)
        .map((root) => root + ALL_BELOW)
        .join("\n");
    case "cat":
    case "sort":
      return first === undefined ? input : UNKNOWN;
    case "grep":
    case "head":
    case "tail":
      return input;
    default:
      return UNKNOWN;
  }
}
