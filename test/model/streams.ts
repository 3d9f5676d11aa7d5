// The events of each vendor's stream.

export const chat = (deltas, finish = "stop", more = {}) => [
  ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
  { choices: [{ index: 0, delta: {}, finish_reason: finish }], ...more },
];
export const chatCall = (args, id = "call_0", more = {}) => ({
  tool_calls: [
    { index: 0, id, type: "function", function: { name: "bash", arguments: args }, ...more },
  ],
});

/** Each block is its start and then its deltas. */
export const messages = (blocks, stop_reason = "end_turn", more = {}) => [
  {
    type: "message_start",
    message: {
      id: "m",
      usage: {
        input_tokens: 500,
        cache_read_input_tokens: 400,
        cache_creation_input_tokens: 100,
        output_tokens: 1,
      },
    },
  },
  ...blocks.flatMap(([content_block, ...deltas], index) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ]),
  { type: "message_delta", delta: { stop_reason, ...more }, usage: { output_tokens: 50 } },
  { type: "message_stop" },
];
export const textBlock = (text) => [
  { type: "text", text: "" },
  { type: "text_delta", text },
];
export const toolBlock = (partial_json, id = "toolu_1") => [
  { type: "tool_use", id, name: "bash", input: {} },
  { type: "input_json_delta", partial_json },
];

export const responses = (items, reason) => [
  { type: "response.created", response: { id: "r", created_at: 1, model: "m" } },
  ...items.flatMap((item, output_index) => [
    {
      type: "response.output_item.added",
      output_index,
      item: { ...item, ...(item.encrypted_content && { encrypted_content: "partial" }) },
    },
    { type: "response.output_item.done", output_index, item },
  ]),
  {
    type: reason ? "response.incomplete" : "response.completed",
    response: {
      incomplete_details: reason && { reason },
      usage: {
        input_tokens: 1000,
        input_tokens_details: { cached_tokens: 400 },
        output_tokens: 50,
      },
    },
  },
];
export const functionCall = (args) => ({
  type: "function_call",
  id: "fc_1",
  call_id: "call_1",
  name: "bash",
  arguments: args,
  status: "completed",
});

export const gemini = (parts, finishReason = "STOP") => [
  { candidates: [{ content: { role: "model", parts } }] },
  {
    candidates: [{ finishReason }],
    usageMetadata: {
      promptTokenCount: 1000,
      cachedContentTokenCount: 400,
      candidatesTokenCount: 30,
      thoughtsTokenCount: 20,
    },
  },
];
