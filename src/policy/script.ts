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
import { pathFrom } from "./arguments.ts";
import { printedBy } from "./printed.ts";
import { Scope } from "./scope.ts";
import { type Expander, fieldsOf, textOf, textOfParts, UNKNOWN } from "./words.ts";
import { type Inner, type Invocation, innerOf } from "./wrappers.ts";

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

export interface Start {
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
