import { MusterError } from "../../errors.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";

// Each script hands the words so far to `muster complete`, so none goes out of date. None lets its
// shell expand what comes back.

const BASH = `_muster() {
  local line
  COMPREPLY=()
  while IFS= read -r line; do
    if [[ $line == :files ]]; then
      compopt -o default 2>/dev/null
    else
      COMPREPLY+=("\${line%%$'\\t'*}")
    fi
  done < <(command muster complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _muster muster`;

const ZSH = `#compdef muster
_muster() {
  local line
  local -a found
  for line in \${(f)"$(command muster complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"}; do
    if [[ $line == :files ]]; then
      compset -P '--*='
      _files
      return
    fi
    found+=("\${line/$'\\t'/:}")
  done
  _describe -V muster found
}
if [[ $funcstack[1] == _muster ]]; then _muster "$@"; else compdef _muster muster; fi`;

const FISH = `function __muster_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l found (command muster complete $words[2..-1] "$word" 2>/dev/null)
    if test "$found" = :files
        __fish_complete_path (string replace -r -- '^--[^=]*=' '' "$word")
    else
        string join \\n -- $found
    end
end
complete -c muster -f -k -a '(__muster_complete)'`;

const SCRIPTS = new Map(Object.entries({ bash: BASH, zsh: ZSH, fish: FISH }));

export default async function completion(
  invocation: Invocation,
  _: object,
  shell: string,
): Promise<number> {
  const script = SCRIPTS.get(shell);
  if (script === undefined) {
    const text = `There is no completion for ${JSON.stringify(shell)}. Name bash, zsh or fish.`;
    throw new MusterError("input", text);
  }
  show(invocation, { script }, () => [script]);
  return EXIT.ok;
}
