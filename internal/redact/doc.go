// Package redact prepares an agent's text for the person who judges it: Call and Text mask secrets,
// and Visible and Line spell out what cannot be seen. Mask first, then escape. All are pure, and
// take time linear in their input.
//
// A mask is also a hiding place, and a call may be written to use it. So a mask never covers a
// program, a host or a path, and when in doubt the text is shown. docs/masks.md has the rules and
// their limits. A call is masked in three steps:
//
//  1. Each string is read as what it is: shell is parsed (script.go, command.go), a file is read by
//     its format (files.go, settings.go), and other text is scanned for names and shapes (scan.go).
//     Text within text, such as a here-document, is read through a view (view.go).
//  2. What the call does with each variable is noted on the way. Once all of it has been read, a
//     secret that could become a program, a host or a path is dropped (usage.go).
//  3. The rest get numbered masks (mask.go).
package redact
