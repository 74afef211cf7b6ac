// Makes every later import of "ai", the adapter's among them, find version 6.
import { registerHooks } from "node:module";

registerHooks({ resolve: (specifier, context, next) => next(specifier === "ai" ? "ai6" : specifier, context) });
