// A tool loop with OpenAI's Node SDK, in chat completions and in Responses.

const { OpenAI } = require("openai");
const { QUESTION, TOOL, SCHEMA, weather, printWholeAndStreamed } = require("./weather.cjs");

const client = new OpenAI();
const model = "gpt-4o-mini";

async function chat({ streamed }) {
  const messages = [{ role: "user", content: QUESTION }];
  const tool = { ...TOOL, parameters: SCHEMA, parse: JSON.parse, function: weather };
  const tools = [{ type: "function", function: tool }];
  const runner = client.chat.completions.runTools({ model, messages, tools, stream: streamed });
  return runner.finalContent();
}

async function responses({ streamed }) {
  const input = [{ role: "user", content: QUESTION }];
  const request = { model, input, tools: [{ type: "function", ...TOOL, parameters: SCHEMA }] };
  for (;;) {
    const reply = streamed
      ? await client.responses.stream(request).finalResponse()
      : await client.responses.create(request);
    const call = reply.output.find((item) => item.type === "function_call");
    if (!call) return reply.output_text;
    const output = weather(JSON.parse(call.arguments));
    input.push(...reply.output, { type: "function_call_output", call_id: call.call_id, output });
  }
}

printWholeAndStreamed(chat, responses);
