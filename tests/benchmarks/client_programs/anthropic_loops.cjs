// A tool loop with Anthropic's Node SDK.

const { Anthropic } = require("@anthropic-ai/sdk");
const { QUESTION, TOOL, SCHEMA, weather, printWholeAndStreamed } = require("./weather.cjs");

const client = new Anthropic();

async function loop({ streamed }) {
  const messages = [{ role: "user", content: QUESTION }];
  const tools = [{ ...TOOL, input_schema: SCHEMA }];
  const request = { model: "claude-haiku-4-5", max_tokens: 1024, messages, tools };
  for (;;) {
    const { content } = streamed
      ? await client.messages.stream(request).finalMessage()
      : await client.messages.create(request);
    const call = content.find((block) => block.type === "tool_use");
    if (!call) return content.find((block) => block.type === "text").text;
    const result = { type: "tool_result", tool_use_id: call.id, content: weather(call.input) };
    messages.push({ role: "assistant", content }, { role: "user", content: [result] });
  }
}

printWholeAndStreamed(loop);
