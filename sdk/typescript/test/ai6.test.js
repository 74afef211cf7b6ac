import assert from "node:assert/strict";
import { test } from "node:test";

import "./support/use-ai6.js";

await import("./support/ai-suite.js");

test("these tests have version 6", () => assert.match(import.meta.resolve("ai"), /\/ai6\//));
