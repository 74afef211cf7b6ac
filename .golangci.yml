version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # Every switch on an api.Decision or an api.Kind names each value, so that a new one is never taken for another.
    exhaustive:
      ignore-types:
        - /(internal|test|scripts)/
        - /api\.(AgentState|Code|HookStage|Lifecycle|Outcome|Reason|Status)$
        - ^([^.]*\.[^.]*$|mvdan|golang|google|github.com/[^s]|github.com/s[^e]) # other modules'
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
          allow: [bytes$, cmp$, errors$, fmt$, path$, slices$, strconv$, strings$, time$, unicode, github.com/assent/assent/api$]
        utilities:
          list-mode: lax
          files: ["**/internal/util/**", "!$test"]
          allow:
            - github.com/assent/assent/internal/util
            - github.com/assent/assent/internal/redact$
          deny:
            - pkg: github.com/assent/assent/internal
              desc: a utility knows nothing of the product
        rules:
          list-mode: lax
          files: ["**/internal/policy/**", "**/internal/redact/**", "**/internal/card/**", "**/internal/audit/**", "!$test"]
          allow:
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/util
            - github.com/assent/assent/internal/policy
          deny:
            - pkg: github.com/assent/assent/internal
              desc: rules, masks, cards and the audit's chain do no I/O of the gate's
        store:
          list-mode: lax
          files: ["**/internal/store/*.go", "!$test"]
          allow:
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/audit$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/util
          deny:
            - pkg: github.com/assent/assent/internal
              desc: the store knows only the model
            - pkg: net/http
              desc: the core knows no surface
        below-the-gate:
          list-mode: lax
          files: ["**/internal/directory/*.go", "**/internal/cluster/*.go", "!$test"]
          allow:
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/util
            - github.com/assent/assent/internal/store$
          deny:
            - pkg: github.com/assent/assent/internal
              desc: the gate uses these, and not the other way round
            - pkg: net/http
              desc: the core knows no surface
        gate:
          list-mode: lax
          files: ["**/internal/gate/*.go", "!$test"]
          allow:
            - github.com/assent/assent/internal/admission$
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/util
            - github.com/assent/assent/internal/store$
            - github.com/assent/assent/internal/directory$
            - github.com/assent/assent/internal/cluster$
            - github.com/assent/assent/internal/policy
          deny:
            - pkg: github.com/assent/assent/internal
              desc: the gate knows no surface
            - pkg: net/http
              desc: the core knows no surface
        query:
          list-mode: lax
          files: ["**/internal/query/*.go", "**/internal/core/*.go", "!$test"]
          allow:
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/audit$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/util
            - github.com/assent/assent/internal/store$
            - github.com/assent/assent/internal/directory$
            - github.com/assent/assent/internal/cluster$
            - github.com/assent/assent/internal/policy
            - github.com/assent/assent/internal/gate$
            - github.com/assent/assent/internal/query$
            - github.com/assent/assent/internal/action/board$
          deny:
            - pkg: github.com/assent/assent/internal
              desc: the core knows no surface
            - pkg: net/http
              desc: the core knows no surface
        chat-services:
          list-mode: lax
          files: ["**/internal/chat/*/*.go", "**/internal/chat/*.go", "!**/internal/chat/bot/*.go", "!**/internal/chat/delivery/*.go", "!**/internal/chat/turn/*.go", "!**/internal/chat/services/*.go", "!**/internal/chat/chattest/*.go", "!$test"]
          allow:
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/util
            - github.com/assent/assent/internal/card$
            - github.com/assent/assent/internal/chat$
          deny:
            - pkg: github.com/assent/assent/internal
              desc: a chat service translates, and decides nothing
        bot:
          list-mode: lax
          files: ["**/internal/chat/bot/*.go", "**/internal/chat/delivery/*.go", "**/internal/chat/turn/*.go", "!$test"]
          allow:
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/util
            - github.com/assent/assent/internal/card$
            - github.com/assent/assent/internal/chat$
            - github.com/assent/assent/internal/chat/delivery$
            - github.com/assent/assent/internal/chat/turn$
            - github.com/assent/assent/internal/core$
            - github.com/assent/assent/internal/gate$
            - github.com/assent/assent/internal/directory$
            - github.com/assent/assent/internal/store$
            - github.com/assent/assent/internal/agent/sandbox$
            - github.com/assent/assent/internal/agent/disk$
          deny:
            - pkg: github.com/assent/assent/internal
              desc: the bot names no chat service, and no other surface
        web:
          list-mode: lax
          files: ["**/internal/web/*/*.go", "!$test"]
          allow:
            - github.com/assent/assent/internal/admission$
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/audit$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/util
            - github.com/assent/assent/internal/card$
            - github.com/assent/assent/internal/chat$
            - github.com/assent/assent/internal/chat/bot$
            - github.com/assent/assent/internal/chat/services$
            - github.com/assent/assent/internal/core$
            - github.com/assent/assent/internal/cluster$
            - github.com/assent/assent/internal/gate$
            - github.com/assent/assent/internal/directory$
            - github.com/assent/assent/internal/query$
            - github.com/assent/assent/internal/store$
            - github.com/assent/assent/internal/policy$
            - github.com/assent/assent/internal/web/httpapi$
          deny:
            - pkg: github.com/assent/assent/internal
              desc: a page or a route names no chat service, and runs no command
        agent-side:
          list-mode: lax
          files: ["**/internal/agent/**", "!**/internal/agent/hook/agenttest/**", "!$test"]
          allow:
            - github.com/assent/assent/internal/approval$
            - github.com/assent/assent/internal/redact$
            - github.com/assent/assent/internal/util
            - github.com/assent/assent/internal/agent
            - github.com/assent/assent/internal/card$
            - github.com/assent/assent/internal/config$
            - github.com/assent/assent/internal/policy
          deny:
            - pkg: github.com/assent/assent/internal
              desc: an agent's side reaches the gate only through the client
        commands:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/assent/assent/internal/cli
              desc: only cmd/assent uses the commands
        service-libraries:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/chat/telegram/**", "!**/internal/chat/slack/**", "!$test"]
          deny:
            - pkg: github.com/PaulSonOfLars/gotgbot
              desc: only a chat service's own package speaks its API
            - pkg: github.com/slack-go
              desc: only a chat service's own package speaks its API

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
