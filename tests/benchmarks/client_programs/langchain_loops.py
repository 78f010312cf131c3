"""A LangChain agent with one tool, in each format, whole and then streamed."""

from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI

QUESTION = {"messages": [{"role": "user", "content": "What is the weather in Paris?"}]}
MODELS = [
    ChatOpenAI(model="gpt-4o-mini", use_responses_api=False),
    ChatOpenAI(model="gpt-4o-mini", use_responses_api=True),
    ChatAnthropic(model="claude-haiku-4-5"),
    ChatGoogleGenerativeAI(model="gemini-2.5-flash-lite"),
]


def weather(city: str) -> str:
    """The forecast for a city."""
    return f"Sunny in {city}."


for model in MODELS:
    agent = create_agent(model, tools=[weather])
    print(agent.invoke(QUESTION)["messages"][-1].text)
    chunks = agent.stream(QUESTION, stream_mode="messages")
    print("".join(chunk.text for chunk, _ in chunks if chunk.type != "tool"))
