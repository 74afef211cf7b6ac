version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point toward the model. See docs/architecture.md.
    depguard:
      rules:
        api:
          list-mode: strict
          files: ["${base-path}/api/*.go", "!$test"]
          allow: [$gostd]
        client:
          list-mode: lax
          files: ["${base-path}/client/*.go", "!$test"]
          deny:
            - pkg: github.com/assent/assent/internal
              desc: the public client speaks only HTTP
        model:
          list-mode: strict
          files: ["**/internal/approval/*.go", "!$test"]
          allow: [cmp$, errors$, fmt$, slices$, strconv$, strings$, time$, unicode, github.com/assent/assent/api$]
        core:
          list-mode: lax
          files: ["**/internal/gate/*.go", "**/internal/store/*.go", "**/internal/directory/*.go", "!$test"]
          allow:
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/util/clock$
            - github.com/assent/assent/internal/util/health$
            - github.com/assent/assent/internal/policy$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/policy/scope$
            - github.com/assent/assent/internal/util/secret$
            - github.com/assent/assent/internal/store$
            - github.com/assent/assent/internal/util/strictjson$
            - github.com/assent/assent/internal/policy/toolcall$
          deny:
            - pkg: github.com/assent/assent/internal
              desc: the core knows no surface
            - pkg: net/http
              desc: the core knows no surface
        agent-side:
          list-mode: lax
          files: ["**/internal/agent/**", "!$test"]
          deny:
            - pkg: github.com/assent/assent/internal/gate
              desc: an agent's side reaches the gate only through the client
            - pkg: github.com/assent/assent/internal/store
              desc: an agent's side reaches the gate only through the client
            - pkg: github.com/assent/assent/internal/directory
              desc: an agent's side reaches the gate only through the client
        delivery:
          list-mode: lax
          files: ["**/internal/chat/delivery/*.go", "**/internal/card/*.go", "!$test"]
          deny:
            - pkg: github.com/assent/assent/internal/chat/telegram
              desc: a chat service implements delivery.Channel, and not the other way round
            - pkg: github.com/PaulSonOfLars/gotgbot
              desc: only internal/chat/telegram speaks the Bot API

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
