// The shortest stream that carries one tool call, on each API, by the end of its path.
const named = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

function chat(id, name, input) {
  const call = { index: 0, id, type: "function", function: { name, arguments: input } };
  const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", tool_calls: [call] } }] },
    { choices: [{ index: 0, delta: {}, finish_reason: "tool_calls" }], usage },
  ].map((chunk) => JSON.stringify({ id, object: "chat.completion.chunk", model: "m", ...chunk }));
  return [...chunks, "[DONE]"].map((data) => `data: ${data}\n\n`).join("");
}

function messages(id, name, partial_json) {
  const usage = { input_tokens: 100, output_tokens: 10 };
  const message = { id, type: "message", role: "assistant", model: "m", content: [], usage };
  const content_block = { type: "tool_use", id, name, input: {} };
  return named([
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "tool_use" }, usage },
    { type: "message_stop" },
  ]);
}

function responses(id, name, input) {
  const item = { type: "function_call", id, call_id: id, name, arguments: input };
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  return named([
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response: { id, usage } },
  ]);
}

export const WIRES = { completions: chat, messages, responses };
