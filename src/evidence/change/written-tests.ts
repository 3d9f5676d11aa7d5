import { grouped } from "../../grouped.ts";
import type { FileLine, TestResult } from "../../store/records/receipt.ts";
import type { ChangedFile } from "./changed-files.ts";
import { fileLine } from "./changed-files.ts";
import type { Declaration } from "./test-text.ts";
import { declarationsIn, possibleTitles } from "./test-text.ts";

/** Where a reported test is written. */
export interface Written {
  file: ChangedFile;
  declaration: Declaration;
}

/** The tests that are declared in the changed files, on one side of the change. */
export class WrittenTests {
  readonly all: readonly Written[];
  readonly #side: FileLine["side"];
  readonly #byTitle: Map<string, Written[]>;

  constructor(files: readonly ChangedFile[], side: FileLine["side"]) {
    this.#side = side;
    this.all = files
      .filter(({ role }) => role === "test" || role === "code")
      .flatMap((file) =>
        declarationsIn(file.path, file[side]).map((declaration) => ({ file, declaration })),
      );
    this.#byTitle = grouped(this.all, ({ declaration }) => declaration.title);
  }

  /** Undefined for a test in a file that did not change, or one whose name is made as it runs. */
  find(test: TestResult): Written | undefined {
    for (const title of possibleTitles(test)) {
      const found = this.named(title).find(
        ({ file }) => test.file === null || file.path === test.file,
      );
      if (found !== undefined) return found;
    }
    return undefined;
  }

  named(title: string): readonly Written[] {
    return this.#byTitle.get(title) ?? [];
  }

  /** The line with the title of one of `all`. */
  lineOf(test: Written | undefined): FileLine | undefined {
    if (test === undefined) return undefined;
    const text = test.file[this.#side];
    const number = text.slice(0, test.declaration.offset).split("\n").length;
    return fileLine(this.#side, number, text.split("\n", number).at(-1) ?? "");
  }

  /** That of the first of `tests` that is written in `file`. */
  lineIn(file: ChangedFile, tests: readonly TestResult[]): FileLine | undefined {
    return this.lineOf(tests.map((test) => this.find(test)).find((it) => it?.file === file));
  }
}
