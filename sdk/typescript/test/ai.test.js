import "./support/ai-suite.js";
