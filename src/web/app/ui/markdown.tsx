// Text becomes elements only through this file's table of tokens, so it can never become markup.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import {
  blocksOf,
  drawMarkdown,
  hasSurplusCells,
  type Inline,
  inlinesOf,
  markOf,
} from "../../../views/markdown.ts";
import { exactly, plainOutput } from "./output.tsx";

const WEB_ADDRESS = /^https?:\/\//i;

export function WebLink({ to, children }: { to: string; children: ComponentChildren }): VNode {
  if (!WEB_ADDRESS.test(to)) return <span>{children}</span>;
  return (
    <a href={to} title={to} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => {
    const plain = plainOutput(text);
    return <div class="prose">{drawMarkdown(plain, drawBlocks) ?? <p>{plain}</p>}</div>;
  }, [text]);
}

function drawBlocks(tokens: Token[]): ComponentChildren {
  return tokens.map((token) => drawBlock(token as MarkedToken));
}

function drawBlock(token: MarkedToken): ComponentChildren {
  const asTyped = <p>{token.raw.trimEnd()}</p>;
  switch (token.type) {
    case "space":
    case "checkbox":
      return null;
    case "paragraph":
    case "text":
      return <p>{drawText(token.tokens ?? [token])}</p>;
    case "heading":
      // A comment in a script looks the same, so the marks stay.
      if (!token.raw.startsWith("#")) return asTyped;
      return <p class="strong">{drawText(Lexer.lexInline(token.raw.trimEnd()))}</p>;
    case "blockquote":
      return <blockquote>{asTyped}</blockquote>;
    case "code":
      return <pre>{exactly(token.text)}</pre>;
    case "list":
      return (
        <ul>
          {token.items.map((item) => (
            <li>
              <span>{markOf(item)} </span>
              <div>{drawBlocks(blocksOf(item))}</div>
            </li>
          ))}
        </ul>
      );
    case "table":
      return hasSurplusCells(token) ? asTyped : drawTable(token);
    default:
      return asTyped;
  }
}

function drawTable({ header, rows }: Tokens.Table): VNode {
  return (
    <div class="wide" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {header.map((cell) => (
              <th>{drawText(cell.tokens)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td>{drawText(cell.tokens)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function drawText(tokens: Token[]): ComponentChildren {
  return inlinesOf(tokens).map(drawInline);
}

function drawInline(inline: Inline): ComponentChildren {
  switch (inline.kind) {
    case "text":
      return inline.text;
    case "code":
      return <code>{exactly(inline.text)}</code>;
    case "bold":
      return <strong>{inline.parts.map(drawInline)}</strong>;
    case "link": {
      const { href, text, parts } = inline;
      if (!WEB_ADDRESS.test(href)) return `[${text}](${href})`;
      // As in the terminal, the address is shown, so that a link cannot pass for another.
      return (
        <>
          <WebLink to={href}>{parts.map(drawInline)}</WebLink>
          {text !== href && <span class="muted"> ({exactly(href)})</span>}
        </>
      );
    }
  }
}
