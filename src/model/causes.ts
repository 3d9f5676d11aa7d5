// What each provider's errors mean. The first row that fits decides. A code says the most, and a
// status next. Words are the last resort, and count only under a status that leaves room for them.
import type { FailureKind } from "./model.ts";

/** A part of the request that the provider turned down, and that the request can go without. */
const REFUSABLE = ["effort", "all-images", "an-image", "a-tool"] as const;
export type Refusable = (typeof REFUSABLE)[number];
export type Cause = FailureKind | Refusable;

export function isRefusable(cause: Cause): cause is Refusable {
  return REFUSABLE.some((part) => part === cause);
}

/** An error, as far as the table asks about it. */
export interface Symptoms {
  /** `STREAM` for an error with no status: a broken connection, or an error within a stream. */
  status: number;
  /** Each value that names the error, from wherever in it the vendor puts them. */
  codes: readonly string[];
  words: string;
}

export const STREAM = 0;

/** A row fits when each field that it has fits. Of a list, one item is enough. */
interface Row {
  cause: Cause;
  codes?: readonly string[];
  statuses?: readonly number[];
  words?: readonly RegExp[];
}

/** Local servers and gateways also say that a request is bad with a 500 or a 503. */
const BAD_REQUEST = [400, 422, 500, 503, STREAM];

const CAUSES: readonly Row[] = [
  // By code.
  {
    cause: "auth",
    codes: [
      "authentication_error",
      "invalid_api_key",
      "API_KEY_INVALID",
      "AI_LoadAPIKeyError",
      // A bill or a spending cap can come as a 400 or a 429, and waiting does not cure it.
      "billing_error",
      "insufficient_quota",
      "credit_balance_exhausted",
      "enforced_spend_limit_reached",
      "organization_usage_limit_exceeded",
      "organization_spend_limit_exceeded",
      "project_spend_limit_exceeded",
      "exceeded_current_quota_error",
    ],
  },
  {
    cause: "rate-limit",
    codes: ["in_flight_budget_exhausted", "rate_limit_error", "ThrottlingException"],
  },
  {
    cause: "overflow",
    codes: [
      "context_length_exceeded",
      "exceed_context_size_error",
      "request_too_large",
      "string_above_max_length",
      "invalid_encrypted_content",
    ],
  },
  { cause: "unknown-model", codes: ["model_not_found", "DeploymentNotFound"] },
  {
    cause: "an-image",
    codes: ["invalid_image", "invalid_image_format", "image_parse_error", "image_too_large"],
  },
  { cause: "a-tool", codes: ["invalid_function_parameters"] },
  {
    cause: "fatal",
    codes: [
      "content_policy_violation",
      "content_filter",
      "invalid_prompt",
      "AI_InvalidPromptError",
      "AI_InvalidArgumentError",
      "AI_UnsupportedFunctionalityError",
    ],
  },

  // By a status that has one meaning.
  { cause: "auth", statuses: [401, 402] },
  { cause: "overflow", statuses: [413] },
  // Bedrock's model broke off or timed out.
  { cause: "transient", statuses: [424] },

  // By words, where one status has several meanings.
  {
    cause: "auth",
    statuses: [400, 429, STREAM],
    words: [
      /credit balance is too low|specified (workspace )?API usage limits/i,
      // Gemini: spent credit, a spending cap, and a model that the key's tier does not have.
      /prepayment credits are depleted|spending cap|\blimit: 0\b|have a free quota tier/i,
      /insufficient (balance|credits)|API key (expired|not valid)/i,
    ],
  },
  // Bedrock, until the account has filled in Anthropic's form.
  { cause: "auth", statuses: [400, 404], words: [/use case details have not been submitted/i] },
  // One request that is over the tokens allowed in a minute will never get through.
  { cause: "overflow", statuses: [429], words: [/request too large for/i] },
  { cause: "rate-limit", statuses: [STREAM], words: [/rate[ _]limit|too many requests|throttl/i] },
  {
    cause: "overflow",
    statuses: BAD_REQUEST,
    words: [
      /\b(prompt|input|request) (is |was )?too (long|large)/i,
      /\b(exceed|longer than|greater than|too large|overflow).{0,60}\bcontext (length|window|size|limit)/i,
      /context[ _](length|window|size|limit).{0,20}(exceed|of only|is only|is \d)/i,
      /max(imum)? (context|prompt|model|allowed input) length/i,
      /(token count|prompt|input length|message size).{0,30} exceeds/i,
      /exceeded model token limit|reduce the length of the messages|too many input tokens/i,
      /range of input length|`inputs` tokens \+ `max_new_tokens`/i,
    ],
  },
  {
    // Stored thinking that the vendor no longer takes. A new conversation holds none.
    cause: "overflow",
    statuses: [400, 404, STREAM],
    words: [
      /bound to a different conversation|invalid .?signature.? in .?thinking/i,
      /missing a thought_signature|(corrupted|invalid) thought signature|items are not persisted/i,
      /without its required following item|reasoning_content.{0,60} passed back/i,
    ],
  },
  {
    cause: "a-tool",
    statuses: BAD_REQUEST,
    words: [
      /\btools(\.\d+|\[\d+\])|function_?declarations|invalid schema for function/i,
      /JSON schema conversion failed|'tools': array too long/i,
    ],
  },
  {
    cause: "an-image",
    statuses: BAD_REQUEST,
    words: [
      /(process|load|decode) (the |input )?image|valid image|unsupported image|image is not valid/i,
      /image (dimensions )?(exceed|does not match)|too many images/i,
    ],
  },
  {
    cause: "all-images",
    statuses: [...BAD_REQUEST, 404],
    words: [
      /required for image input/i,
      /support.{0,30}\b(image|vision)|image.{0,40}support|not a multimodal|variant .image_url/i,
    ],
  },
  {
    cause: "effort",
    statuses: BAD_REQUEST,
    words: [/reasoning[_. ]?effort|\beffort\b|not support (thinking|reasoning)/i],
  },
  {
    cause: "unknown-model",
    statuses: [400, STREAM],
    words: [
      /not a valid model|model not exist|invalid model|model identifier is invalid/i,
      /on-demand throughput/i,
    ],
  },
  { cause: "unknown-model", statuses: [404], words: [/\bmodels?\b|no endpoints found/i] },
  { cause: "fatal", statuses: [403], words: [/requires moderation/i] },

  // By status, for all the rest.
  { cause: "auth", statuses: [403] },
  { cause: "rate-limit", statuses: [429] },
];

/** Undefined where no row fits, which leaves only whether to try again. */
export function causeOf({ status, codes, words }: Symptoms): Cause | undefined {
  const named = new Set(codes.map((code) => code.toLowerCase()));
  return CAUSES.find(
    (row) =>
      (row.codes?.some((code) => named.has(code.toLowerCase())) ?? true) &&
      (row.statuses?.includes(status) ?? true) &&
      (row.words?.some((pattern) => pattern.test(words)) ?? true),
  )?.cause;
}
