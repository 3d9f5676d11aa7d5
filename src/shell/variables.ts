import type { Environment } from "../environment.ts";

const WITHHELD = [
  /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(_|\d|$)/i,
  /(^|_)(PASS|PAT|AUTH)(_|$)|_PWD$/i,
  // The clouds' logins and gateways' keys, where their names do not say so.
  /^(IDENTITY_(ENDPOINT|HEADER|SERVER_THUMBPRINT)|(MSI|IMDS)_ENDPOINT|AZURE_POD_IDENTITY_\w+)$/,
  /^(AZURE|ARM)_(\w+_)?(CLIENT_CERTIFICATE(_PATH)?|CONNECTION_STRING)$/,
  /^(GOOGLE|GCLOUD)_(\w+_)?(KEYFILE(_JSON)?|CREDS_PATH)$|_CUSTOM_HEADERS$/,
  /^OTEL_EXPORTER_OTLP_(\w+_)?HEADERS$/,
  // In a GitLab job these hold its token.
  /^CI_(REPOSITORY_URL|JOB_JWT(_V\d)?)$/,
  /^MUSTER_(HOME|DATABASE_URL)$/,
  // Git sets these for its hooks. They would point a command at the person's own repository.
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|(INDEX|GRAFT|SHALLOW)_FILE|PREFIX|NAMESPACE)$/,
  /^GIT_(OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|REPLACE_REF_BASE)$/,
  /^GIT_CONFIG(_PARAMETERS|_COUNT|_VALUE_\d+)?$/,
  // These change how the long-lived bash itself starts and reads.
  /^(BASH_ENV|BASHOPTS|SHELLOPTS|POSIXLY_CORRECT|TMOUT)$/,
];

/** Public keys, without which Corepack refuses all that a mirror serves. */
const NO_SECRET = "COREPACK_INTEGRITY_KEYS";

const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GH_PAGER: "cat",
  MANPAGER: "cat",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
};

/** What commands inherit of `env`, with pagers and prompts turned off. */
export function commandVariables(env: Environment, passEnv: readonly string[]): Environment {
  const passed = Object.entries(env).filter(
    ([name]) =>
      [NO_SECRET, ...passEnv].includes(name) || !WITHHELD.some((pattern) => pattern.test(name)),
  );
  return { ...Object.fromEntries(passed), ...UNATTENDED };
}
