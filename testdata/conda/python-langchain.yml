# LangChain, for the tests and the type check of assent.langchain.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12.15
  - langchain=1.2.13
  - langchain-core=1.2.20
  - langgraph=1.1.3
  - langgraph-checkpoint=4.0.1
  - langgraph-prebuilt=1.0.8
  - langsmith=0.7.22
  - pydantic=2.14.1
  - pytest=9.1.1
