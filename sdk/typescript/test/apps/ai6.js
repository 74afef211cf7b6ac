import "../support/use-ai6.js";

await import("./ai.js");
