import { writeFiles } from "../checkout.ts";
import { startGitHub, tokenOf } from "./stand-in.ts";

/** Gives a checkout an `origin` on a new stand-in, and puts its owner's token in the environment. */
export async function addGitHub({ env, git }) {
  const github = await startGitHub();
  const repository = github.addRepository("owner/project");
  // The stand-in cannot answer while the test waits for git, so tests reach it by its folder.
  git("push", "-q", repository.path, "main");
  git("remote", "add", "origin", `${repository.url}.git`);
  Object.assign(env, {
    GH_HOST: new URL(github.origin).host,
    GH_ENTERPRISE_TOKEN: tokenOf("owner"),
  });
  return { github, repository };
}

/** Leaves in the environment's home folder what `gh auth login` would. */
export function logInWithGh({ HOME }, host, token) {
  writeFiles(HOME, {
    ".config/gh/config.yml": 'version: "1"\n',
    ".config/gh/hosts.yml": `${host}:\n  user: owner\n  oauth_token: ${token}\n`,
  });
}
