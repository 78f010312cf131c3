// What the Node programs share. They are CommonJS, since only `require` reads NODE_PATH.

exports.QUESTION = "What is the weather in Paris?";
exports.TOOL = { name: "weather", description: "The forecast for a city." };
exports.SCHEMA = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };

exports.weather = ({ city }) => `Sunny in ${city}.`;

exports.printWholeAndStreamed = async (...loops) => {
  for (const loop of loops) {
    console.log(await loop({ streamed: false }));
    console.log(await loop({ streamed: true }));
  }
};
