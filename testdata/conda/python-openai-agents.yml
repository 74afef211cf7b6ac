# OpenAI Agents, for the tests and the type check of assent.openai_agents. It does not solve together with LangChain.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12.15
  - mcp=1.28.1
  - openai=2.29.0
  - openai-agents=0.10.5
  - pydantic=2.14.1
  - pytest=9.1.1
