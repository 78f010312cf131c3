// A tool loop with Google's Node SDK.

const { GoogleGenAI } = require("@google/genai");
const { QUESTION, TOOL, SCHEMA, weather, printWholeAndStreamed } = require("./weather.cjs");

const client = new GoogleGenAI({});

async function loop({ streamed }) {
  const tools = [{ functionDeclarations: [{ ...TOOL, parametersJsonSchema: SCHEMA }] }];
  const chat = client.chats.create({ model: "gemini-2.5-flash-lite", config: { tools } });
  let message = QUESTION;
  for (;;) {
    const chunks = streamed
      ? await Array.fromAsync(await chat.sendMessageStream({ message }))
      : [await chat.sendMessage({ message })];
    const [call] = chunks.flatMap((chunk) => chunk.functionCalls ?? []);
    if (!call) return chunks.map((chunk) => chunk.text ?? "").join("");
    message = { functionResponse: { name: call.name, response: { output: weather(call.args) } } };
  }
}

printWholeAndStreamed(loop);
