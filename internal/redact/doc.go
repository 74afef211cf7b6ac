// Package redact prepares an agent's text for the person who judges it: Text and
// JSON mask secrets, and Visible and Line spell out what cannot be seen. Mask
// first, then escape. All four are pure, and take time linear in their input.
//
// A mask is also a hiding place, and the text may be written to use it. So
// inside text a mask covers only a run of token characters (ASCII letters,
// digits and -_.~+/=%), and when in doubt the text is shown.
//
// # Secrets that stay visible
//
// Masking is a guess from names and shapes, not a guarantee. It leaves:
//   - a secret with neither a telling name nor a well-known shape, or one that
//     is encoded, split, or used as a JSON key;
//   - a password's symbols, and whatever follows its first space, quote, shell
//     syntax or non-ASCII character;
//   - a value that the same call expands, or may reach through eval, printenv or
//     a pipe into a shell;
//   - a value that reads as a host, path, address, small number or program;
//   - a value in the place of a command, of a redirection's file, or of an
//     operand of rm, mv and the like, and a plain word that could be one.
//
// # What a mask can still hide
//
// Text is read word by word, not parsed, since it may be in any language or
// none. A mask can cover:
//   - all of a JSON field with a secret's name, whatever the tool does with it;
//   - a value that a program reads by itself from its environment or a file;
//   - the word after a secret's name, though an unfamiliar program takes that
//     word as an operand;
//   - a file or program that was named like a secret: token=x, or a key's shape
//     as an unfamiliar program's operand, alone on a line, or alone in brackets
//     or backticks.
package redact
