import { delimiter, isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { entriesOf } from "./project-folders.ts";

/** In the home folder. */
const KEYS = `
  .ssh .gnupg .password-store .pki .netrc .git-credentials .git-credential-cache .cache/git
  .boto .gsutil .azd .IdentityService .local/share/.IdentityService
  .aws .azure .kube .oci .vault-token .terraform.d/credentials.tfrc.json .pgpass .my.cnf
  .npmrc .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml
  .cache/huggingface/token .claude .claude.json .codex .gemini
  .local/share/opencode .local/share/keyrings .Xauthority .bash_history .zsh_history
  .postgresql .pg_service.conf .minikube .mozilla snap/firefox snap/chromium
  .gcm .tea .local/share/forgejo-cli snap/gh snap/glab
  Library/Keychains Library/Cookies
`;

/** In macOS's folder of settings. */
const MAC_KEYS = "Google/Chrome Chromium Firefox sops glab-cli tea rancher-desktop";

/** In the folder of settings. */
const CONFIGURED_KEYS = `
  muster gh hub glab-cli tea gcloud op rclone sops containers git/credentials github-copilot
  google-chrome chromium
`;

/** A socket can be connected to through a read-only mount. */
const SOCKETS = `
  /run /var/run /var/lib/lxd /var/lib/incus /var/lib/libvirt /nix/var/nix/daemon-socket
  /var/snap/lxd /var/snap/docker /var/snap/microk8s /var/snap/multipass
`;
const HOME_SOCKETS = `
  .docker .colima .config/colima .lima .orbstack .rd .finch .config/herdr
  .local/share/containers/podman .local/share/rancher-desktop .cache/libvirt
  .1password .bitwarden-ssh-agent.sock snap/bitwarden .var/app/com.bitwarden.desktop
  Library/Containers/com.docker.docker
`;

/** In the folder where WSL mounts Windows' drives. `wslg` also has a second view of the whole disk. */
const WSL_SOCKETS = `
  wsl/docker-desktop/shared-sockets wsl/docker-desktop-bind-mounts wsl/docker-desktop-data
  wsl/rancher-desktop/run wsl/podman-sockets wslg
`;

/** Each names a socket of the host, or a folder of them, and would mislead in the sandbox. */
export const SOCKET_VARIABLES = words(`
  XDG_RUNTIME_DIR SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS DOCKER_HOST CONTAINER_HOST
  TMUX HERDR_SOCKET_PATH DISPLAY WAYLAND_DISPLAY XAUTHORITY
  BUILDKIT_HOST CONTAINERD_ADDRESS GPG_AGENT_INFO WSL_INTEROP PULSE_SERVER
  VSCODE_IPC_HOOK_CLI VSCODE_GIT_IPC_HANDLE NVIM KITTY_LISTEN_ON WEZTERM_UNIX_SOCKET
`);

/** Each moves one of the usual key folders or files. */
const KEY_VARIABLES = `
  GNUPGHOME KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR CLAUDE_CONFIG_DIR CODEX_HOME
  GLAB_CONFIG_DIR GCM_PLAINTEXT_STORE_PATH PGSSLKEY PGPASSFILE COLIMA_HOME LIMA_HOME
`;

/** Each names one file or folder of a cloud's login. */
const CLOUD_VARIABLES = words(`
  AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE
  AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE AWS_LOGIN_CACHE_DIRECTORY
  GOOGLE_APPLICATION_CREDENTIALS GOOGLE_GHA_CREDS_PATH CLOUDSDK_CONFIG
  CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE CLOUDSDK_AUTH_ACCESS_TOKEN_FILE
  AZURE_CONFIG_DIR AZD_CONFIG_DIR AZURE_FEDERATED_TOKEN_FILE AZURE_CLIENT_CERTIFICATE_PATH
`);

/** A relative path would name another file to a sandbox, and to a supervisor in the background. */
export function withWholeKeyPaths(env: Environment, cwd: string): Environment {
  const relative = CLOUD_VARIABLES.flatMap((name) => {
    const path = env[name]?.trim().replace(/^~(?=\/)/, () => env.HOME ?? "~");
    return path && !isAbsolute(env[name] ?? "") ? [[name, resolve(cwd, path)]] : [];
  });
  return relative.length === 0 ? env : { ...env, ...Object.fromEntries(relative) };
}

/** The usual places of keys and of the host's sockets. */
export function hiddenPaths(home: string, env: Environment): string[] {
  const configs = [join(home, ".config"), env.XDG_CONFIG_HOME ?? ""].filter(isAbsolute);
  const named = [...SOCKET_VARIABLES, ...words(KEY_VARIABLES)].flatMap(
    (name) => /^(?:unix:(?:\/\/|path=))?(\/[^,:]+)/.exec(env[name] ?? "")?.[1] ?? [],
  );
  const logins = CLOUD_VARIABLES.map((name) => env[name]?.trim() ?? "").filter(isAbsolute);
  const cargoHomes = [env.CARGO_HOME ?? ""].filter(isAbsolute);
  return [
    ...words(`${KEYS} ${HOME_SOCKETS}`).map((name) => join(home, name)),
    ...configs.flatMap((folder) => words(CONFIGURED_KEYS).map((name) => join(folder, name))),
    ...words(MAC_KEYS).map((name) => join(home, "Library/Application Support", name)),
    ...wslMountFolders(env).flatMap(hiddenOnWsl),
    ...cargoHomes.map((folder) => join(folder, "credentials.toml")),
    ...words(`${SOCKETS} /etc/shadow /etc/gshadow /etc/ssl/private`),
    ...[...named, ...logins].filter((path) => path !== home),
  ];
}

/** WSL's settings can move /mnt. Windows' own folders on the PATH then show where it is. */
function wslMountFolders({ PATH = "" }: Environment): string[] {
  const moved = PATH.split(delimiter).flatMap(
    (folder) => /^(\/.*?)c\/windows\/system32\/?$/i.exec(folder)?.[1] ?? [],
  );
  return [...new Set(["/mnt/", ...moved])];
}

function hiddenOnWsl(mounts: string): string[] {
  const users = join(mounts, "c/Users");
  const homes = entriesOf(users).filter((entry) => entry.isDirectory());
  return [
    ...words(WSL_SOCKETS).map((name) => join(mounts, name)),
    ...homes.flatMap(({ name }) => hiddenInWindowsHome(join(users, name))),
  ];
}

/** Each look at Windows' disk is slow, so one listing rules out most names. */
function hiddenInWindowsHome(home: string): string[] {
  const present = new Set(entriesOf(home).map(({ name }) => name));
  const configured = words(CONFIGURED_KEYS).map((name) => `.config/${name}`);
  return [...words(`${KEYS} ${HOME_SOCKETS} AppData _netrc`), ...configured]
    .filter((name) => present.has(name.replace(/\/.*/, "")))
    .map((name) => join(home, name));
}

/**
 * npm's settings name the registry, which an install needs, beside the keys to it. A line stays
 * if it only takes its key from one of the variables that are `passed`.
 */
export function withoutKeys(npmrc: string, passed: readonly string[]): string {
  const isPassed = (line: string): boolean =>
    passed.includes(/^[^=]*=\s*"?\$\{(\w+)\}"?\s*$/.exec(line)?.[1] ?? "");
  return npmrc
    .replace(/^.*(_auth|_password|\bkey(\[\])?\s*=).*$/gim, (line) => (isPassed(line) ? line : ""))
    .replace(/\/\/[^/\s]*@/g, "//");
}

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}
