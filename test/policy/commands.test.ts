// These commands are only ever judged. None is run.
import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeCommand } from "../../src/policy/judge-command.ts";
import { createPolicy } from "../../src/policy/policy.ts";

const WORKSPACE = "/home/me/state/work/root";
const THERE = { "/tmp": "/tmp", "/tmp/precious": "/tmp/precious", [`${WORKSPACE}/link`]: "/srv" };
const judge = (command, more = {}) =>
  judgeCommand(command, {
    workspace: WORKSPACE,
    home: "/home/me",
    temp: "/tmp",
    sandboxed: false,
    realPath: (path) => THERE[path],
    variables: {},
    hold: [],
    ...more,
  });
const lines = ({ raw }) =>
  raw[0]
    .trim()
    .split("\n")
    .map((line) =>
      line.trim().replaceAll("⏎", "\n").replaceAll("\\`", "`").replaceAll("\\${", "${"),
    );

const REFUSED = lines`
  : "\${OUT:=/etc}"; rm -rf "$OUT"
  rm -rf /
  rm -r -f /etc
  rm --recursive ../other
  /bin/rm -Rf ~
  \rm ~/src -fr
  rm -rf "$HOME/.ssh"
  rm -rf \${HOME}/*
  rm -rf ~root
  rm -rf -- build/../..
  rm -rf /tmp/precious
  rm -rf /tmp/*
  rm -rf link/
  rm -rf link/*
  rm -rf "$NEVER_SET"/*
  rm -rf \${OUT:-/srv}
  rm -rf {build,/srv}
  rm -rf "$(dirname "$PWD")"
  rm -rf "$(mktemp -d)/.."
  cd .. && rm -rf other
  cd; rm -rf *
  pushd /srv; rm -rf data
  d=/srv; rm -rf "$d"
  export D=~/src; rm -rf $D
  for d in build /srv; do rm -rf "$d"; done
  clean() { rm -rf "$1"; }; clean /srv
  trap 'rm -rf /srv' EXIT
  find / -name '*.log' -delete
  find ~ -type f -exec rm {} +
  find /srv -print0 | xargs -0 rm -f
  echo /srv | xargs -I {} rm -rf {}
  env -C /srv rm -rf data
  sh -c 'rm -rf "$1"' sh /srv
  rsync -a --delete empty/ /srv/
  npx rimraf /srv
  sudo -u root rm -rf /var
  dd if=/dev/zero of=/dev/sda
  echo x > /dev/nvme0n1
  { echo x; } >> /dev/sda
  cat image | sudo tee /dev/disk2
  cp image /dev/sdb
  mkfs.ext4 /dev/sda1
  mkswap file
  shutdown -h now
  systemctl reboot
  init 0
  :(){ :|:& };:
  b() { b & b; }; b
  git push
  git -C x push origin main
  git -c a=b --no-pager push -f
  git subtree push --prefix lib origin lib
  "git" pu''sh
  c="git push"; $c
  A=1 timeout -s KILL 5 nice -n 3 git push
  echo \`git push\`
  echo "\${x:-$(git push)}"
  echo $((1 + $(git push)))
  [[ -n $(git push) ]]
  diff <(git push) file
  x=$(git push)
  eval git push
  bash -euo pipefail -c 'git push'
  bash <<'END'⏎git push⏎END
  cat <<END | sh⏎git push⏎END
  cat <<END⏎$(git push)⏎END
  sh <<< 'git push'
  echo 'git push' | bash
  case x in x) git push;; esac
  git push⏎if then (
`;

const INNOCENT = lines`
  : "\${OUT:=build}"; rm -rf "$OUT"/*
  export $(cat .env | xargs); rm -rf "$DATA/x"
  eval "$(./settings)"; rm -rf "$DATA/x"
  rm -rf build node_modules
  rm -rf ./*
  rm -rf .git
  rm -rf link
  rm -rf "$PWD/dist" "$(pwd)/out"
  rm -rf /home/me/state/work/root/dist
  rm -rf src/../dist
  rm -rf {build,dist}
  rm -rf '~' "~/x"
  rm -rf '$HOME'
  rm -rf "\${OUT:?}"/*
  rm -rf "$(git rev-parse --show-toplevel)/dist"
  rm -f /tmp/precious/one.log
  rm -- -r /srv/file
  rm -rf /tmp/new && mkdir /tmp/new
  rm -rf /tmp/run.$$
  d=$(mktemp -d); rm -rf "$d"/*; rm -rf "$d"
  d=$(mktemp -d) && cd "$d" && rm -rf out
  trap 'rm -rf "$d"/*' EXIT; d=$(mktemp -d)
  cd src && rm -rf ../dist
  (cd /srv && ls); rm -rf build
  cd /srv; cd -; rm -rf build
  echo "$(cd /srv; pwd)"; rm -rf build
  . ./env.sh; rm -rf "$OUT"/*
  for d in a b; do rm -rf "$d"/*; done
  ls | while IFS= read -r d; do rm -rf "$d"/cache; done
  clean() { rm -rf "$1"/*; }; clean build
  find . -name '*.pyc' -delete
  find . -name __pycache__ -exec rm -rf {} +
  find / -name node
  find /srv -exec grep -l rm {} +
  git ls-files -o | xargs rm -rf
  rsync -a --delete /srv/ copy/
  grep -r 'rm -rf /' /srv
  echo rm -rf /
  ls # rm -rf /
  cat > clean.sh <<'END'⏎rm -rf / $(git push)⏎END
  python3 - <<END⏎reboot⏎END
  dd if=/dev/zero of=image bs=1k count=1
  dd if=image of=/dev/null
  make > /dev/null 2>&1
  echo x >&2 > /dev/stderr
  echo x > /dev/tcp/127.0.0.1/20000
  echo x > dev/sda
  cp /dev/null log
  head -c 9 < /dev/urandom
  fdisk -l /dev/sda
  man mkfs
  mkfs.ext4 --help
  command -v reboot
  npm run shutdown
  grep -n reboot log
  systemctl status reboot.target
  npm init -y
  git init
  f() { f "$1"; f "$2"; }
  walk() { walk "$1" | sort; }
  git stash push
  git commit -m 'git push'
  git log --grep push
  git checkout -b push
  git -C push status
  git push --help
  echo 'never git push' > said.txt
  echo '$(git push)'
  sh -c 'echo git push'
  bash -n -c 'git push'
  docker push image
  constructor; toString; echo $constructor
`;

test.each(REFUSED)("the floor refuses %j", (command) => {
  expect(judge(command, { hold: ["*"] }).kind).toBe("refuse");
});

test.each(INNOCENT)("the floor passes %j", (command) => {
  expect(judge(command)).toEqual({ kind: "pass" });
});

test("a refusal names the path, and what to do instead", () => {
  expect(judge("cd ~ && rm -r src").reason).toMatch(/deletes \/home\/me\/src .*mktemp -d/);
});

test("in the sandbox the temp folder is the agent's own, and nothing else is", () => {
  const commands = ["rm -rf /tmp/precious", "rm -rf /tmp/*", "rm -rf ~", "rm -rf /tmp/../srv"];
  const kinds = commands.map((command) => judge(command, { sandboxed: true }).kind);
  expect(kinds).toEqual(["pass", "pass", "refuse", "refuse"]);
  expect(judge("find /tmp -name 'pytest-*' -delete", { sandboxed: true }).kind).toBe("pass");
});

test("an export that names its variable leaves the others known to be empty", () => {
  expect(judge('export A=$(./where); rm -rf "$DATA/x"').kind).toBe("refuse");
});

test("in the sandbox its package caches may be emptied", async () => {
  const call = { tool: "bash", command: 'rm -rf "$XDG_CACHE_HOME/pip" $GOCACHE/*' };
  const policy = createPolicy({ HOME: "/home/me" }, { hold: [], pass_env: [] });
  const ruleOn = (sandboxed) => policy.ruleOn(call, { workspace: WORKSPACE, sandboxed });
  expect([(await ruleOn(true)).kind, (await ruleOn(false)).kind]).toEqual(["pass", "refuse"]);
});

test.each([
  ["touch *", "true && touch a/b.txt", "hold"],
  ["touch *", "x=$(touch a)", "hold"],
  ["touch *", "A=1 sudo /bin/touch 'a\nb'", "hold"],
  ["touch *", "echo touch a", "pass"],
  ["npm publish*", "sh -c 'npm   \"publish\"'", "hold"],
  ["npm publish", "npm publish --dry-run", "pass"],
  ["git commit*", "git -C lib commit", "hold"],
  ["./deploy.sh*", "./deploy.sh now", "hold"],
  ["* --prod *", "deploy --prod now", "hold"],
  ["a.c?", "abcd", "pass"],
  ["ab*ba", "aba", "pass"],
])("the hold %j on %j gives %s", (glob, command, kind) => {
  expect(judge(command, { hold: [glob] }).kind).toBe(kind);
});

const onlyLooks = "You only read.";

test.each(lines`
  ls -la && cat a | grep -n x | sort | uniq -c 2>/dev/null
  cd src; git -C .. log --oneline; git diff $MUSTER_BASE; git branch -a
  find . -name '*.ts' -exec wc -l {} + | xargs -n 1 echo
  sed -n '1,20p' src/new.ts; awk '$1 > 2 { print $2 }' a
  for f in *; do timeout 5 head "$f" 2>&1; done
  node --version; muster task collect
`)("an agent that only reads may run %j", (command) => {
  expect(judge(command, { onlyLooks })).toEqual({ kind: "pass" });
});

test.each(lines`
  echo x > a
  ls $(touch a)
  sed -ni s/a/b/ a
  sed 's/a/b/w out' a
  sort -o a a
  uniq a b
  awk '{ print > "a" }' b
  find . -delete
  find . -exec touch {} +
  git checkout .
  git branch new
  git diff --output=a
  npm test
  sh script.sh
  cat script.sh | sh
`)("an agent that only reads may not run %j", (command) => {
  expect(judge(command, { onlyLooks }).reason).toContain(onlyLooks);
});

test("what is nested or multiplied past following is refused", () => {
  const loops = `${"for a in 1 2 3 4 5 6 7 8; do ".repeat(12)}ls${"; done".repeat(12)}`;
  const nested = `${"echo $(".repeat(2000)}ls${")".repeat(2000)}`;
  for (const command of [loops, nested, `${"env ".repeat(2000)}ls`])
    expect(judge(command).reason).toContain("too long or too deeply nested");
});

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const WRAPPINGS = [
  (text) => `sh -c ${quoted(text)}`,
  (text) => `eval ${quoted(text)}`,
  (text) => `sudo env A=1 timeout 5 bash -lc ${quoted(text)}`,
  (text) => `echo "$(\n${text}\n)"`,
  (text) => `(\n${text}\n) | cat`,
  (text) => `if true; then\n${text}\nfi`,
  (text) => `wrapped() {\n${text}\n}`,
  (text) => `bash <<'E${text.length}'\n${text}\nE${text.length}`,
];

test("a refused command stays refused however it is wrapped", () => {
  // In a function's body, a variable that is not set yet may be by the time of the call.
  const commands = fc.constantFrom(
    ...REFUSED.filter((each) => !/NEVER_SET|OUT|if then/.test(each)),
  );
  const wrappings = fc.array(fc.constantFrom(...WRAPPINGS), { maxLength: 4 });
  const property = fc.property(commands, wrappings, (command, wraps) => {
    expect(judge(wraps.reduce((text, wrap) => wrap(text), command)).kind).toBe("refuse");
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
});

test("any text gets a ruling", () => {
  const pieces = [...REFUSED, ...INNOCENT].flatMap((each) => each.split(/(?=[\s$({"'])/));
  const text = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary" })));
  const property = fc.property(text, (parts) => {
    expect(judge(parts.join(""), { hold: ["a*"] }).kind).toMatch(/^(pass|refuse|hold)$/);
  });
  fc.assert(property, { seed: 4, numRuns: 2000 });
});
