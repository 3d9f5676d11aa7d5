// Text becomes elements only through this file's table of tokens, so it can never become markup.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";

/** The lexer is slower than linear on some text, so longer text is shown as it was typed. */
const MOST_CHARACTERS = 20_000;

export function WebLink({ to, children }: { to: string; children: ComponentChildren }): VNode {
  if (!/^https?:\/\//i.test(to)) return <span>{children}</span>;
  return (
    <a href={to} title={to} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function nodesOf(tokens: Token[]): ComponentChildren {
  return tokens.map((token) => nodeOf(token as MarkedToken));
}

function nodeOf(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{nodesOf(token.tokens)}</p>;
    case "heading":
      return <h3>{nodesOf(token.tokens)}</h3>;
    case "blockquote":
      return <blockquote>{nodesOf(token.tokens)}</blockquote>;
    case "code":
      return <pre>{token.text}</pre>;
    case "list": {
      const items = token.items.map((item) => <li>{nodesOf(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return tableOf(token);
    case "strong":
      return <strong>{nodesOf(token.tokens)}</strong>;
    case "em":
      return <em>{nodesOf(token.tokens)}</em>;
    case "del":
      return <del>{nodesOf(token.tokens)}</del>;
    case "codespan":
      return <code>{token.text}</code>;
    case "br":
      return <br />;
    case "link":
      return <WebLink to={token.href}>{nodesOf(token.tokens)}</WebLink>;
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? nodesOf(token.tokens) : token.raw;
    case "html":
      return <span class="plain">{token.raw}</span>;
    default:
      return token.raw;
  }
}

function tableOf({ header, rows }: Tokens.Table): VNode {
  return (
    <table>
      <thead>
        <tr>
          {header.map((cell) => (
            <th>{nodesOf(cell.tokens)}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {row.map((cell) => (
              <td>{nodesOf(cell.tokens)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function render(text: string): ComponentChildren {
  const asTyped = <p class="plain">{text}</p>;
  if (text.length > MOST_CHARACTERS) return asTyped;
  try {
    return nodesOf(Lexer.lex(text));
  } catch {
    // Quotes or lists that nest thousands deep overflow the stack.
    return asTyped;
  }
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="prose">{render(text)}</div>, [text]);
}
