import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { renderBoard } from "../render/board.ts";
import { renderRun } from "../render/run.ts";

export default function status(
  invocation: Invocation,
  { all = false }: { all?: boolean },
  run?: string,
): Promise<number> {
  if (run !== undefined) {
    return perform(
      invocation,
      (muster) => muster.status({ run }),
      (view, page) => renderRun(view, page, Date.now()),
    );
  }
  return perform(
    invocation,
    (muster) => muster.board({ all }),
    (board, page) => renderBoard(board, page, { all, now: Date.now() }),
  );
}
