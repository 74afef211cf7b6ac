# The Vercel AI SDK asks for a newer Node.js than the TypeScript SDK does.
channels: [conda-forge, nodefaults]
dependencies:
  - nodejs=22.22.3
