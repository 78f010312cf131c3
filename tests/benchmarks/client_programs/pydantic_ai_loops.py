"""A pydantic-ai agent with one tool, in each format, whole and then streamed."""

import asyncio

from pydantic_ai import Agent

QUESTION = "What is the weather in Paris?"
MODELS = [
    "openai-chat:gpt-4o-mini",
    "openai-responses:gpt-4o-mini",
    "anthropic:claude-haiku-4-5",
    "google:gemini-2.5-flash-lite",
]


def weather(city: str) -> str:
    """The forecast for a city."""
    return f"Sunny in {city}."


async def main():
    for model in MODELS:
        # Under its own cap of 64,000, it would stream every call to Anthropic.
        agent = Agent(model, tools=[weather], model_settings={"max_tokens": 1024})
        result = await agent.run(QUESTION)
        print(result.output)
        async with agent.run_stream(QUESTION) as stream:
            print(await stream.get_output())


asyncio.run(main())
