version: "2"

run:
  build-tags: [man, systemd]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - testifylint
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # docs/architecture.md describes these groups, from the lowest up.
      rules:
        values:
          files:
            - "**/internal/config/**"
            - "**/internal/message/**"
            - "**/internal/cron/**"
            - "**/internal/memory/**"
            - "**/internal/policy/**"
            - "**/internal/approval/**"
            - "**/internal/warning/**"
            - "!$test"
          list-mode: lax
          allow:
            - pantheon/internal/config
            - pantheon/internal/message
            - pantheon/internal/cron
            - pantheon/internal/memory
            - pantheon/internal/policy
            - pantheon/internal/approval
            - pantheon/internal/warning
          deny:
            - { pkg: pantheon/internal/, desc: a group imports only from the groups below it }
        outside:
          files:
            - "**/internal/agent/**"
            - "**/internal/chat/**"
            - "**/internal/launch/**"
            - "**/internal/home/**"
            - "**/internal/tmux/**"
            - "**/internal/proc/**"
            - "**/internal/panics/**"
            - "!$test"
          list-mode: lax
          allow:
            - pantheon/internal/agent
            - pantheon/internal/chat
            - pantheon/internal/launch
            - pantheon/internal/home
            - pantheon/internal/tmux
            - pantheon/internal/proc
            - pantheon/internal/config
            - pantheon/internal/message
            - pantheon/internal/cron
            - pantheon/internal/memory
            - pantheon/internal/policy
            - pantheon/internal/approval
            - pantheon/internal/warning
          deny:
            - { pkg: pantheon/internal/, desc: a group imports only from the groups below it }
        state:
          files:
            - "**/internal/store/**"
            - "**/internal/control/**"
            - "**/internal/persona/**"
            - "!$test"
          list-mode: lax
          allow:
            - pantheon/internal/store
            - pantheon/internal/control
            - pantheon/internal/persona
            - pantheon/internal/agent
            - pantheon/internal/chat
            - pantheon/internal/launch
            - pantheon/internal/home
            - pantheon/internal/tmux
            - pantheon/internal/proc
            - pantheon/internal/config
            - pantheon/internal/message
            - pantheon/internal/cron
            - pantheon/internal/memory
            - pantheon/internal/policy
            - pantheon/internal/approval
            - pantheon/internal/warning
          deny:
            - { pkg: pantheon/internal/, desc: a group imports only from the groups below it }
        services:
          files:
            - "**/internal/supervisor/**"
            - "**/internal/switchboard/**"
            - "**/internal/exchange/**"
            - "**/internal/job/**"
            - "**/internal/usage/**"
            - "**/internal/upkeep/**"
            - "!$test"
          deny:
            - { pkg: pantheon/internal/cli, desc: a group imports only from the groups below it }
            - { pkg: pantheon/internal/api, desc: a group imports only from the groups below it }
            - { pkg: pantheon/internal/offline, desc: a group imports only from the groups below it }
            - { pkg: pantheon/internal/testkit, desc: a group imports only from the groups below it }
        shipped:
          files: ["$all", "!**/internal/testkit/**", "!$test"]
          deny:
            - { pkg: pantheon/internal/testkit, desc: the test kit is no part of the program }
        decisions:
          files: ["**/internal/persona/**", "!$test"]
          list-mode: strict
          allow:
            - cmp
            - fmt
            - slices
            - strings
            - time
            - al.essio.dev/pkg/shellescape
            - github.com/dustin/go-humanize
            - pantheon/internal/agent$
            - pantheon/internal/approval
            - pantheon/internal/cron
            - pantheon/internal/message
            - pantheon/internal/persona/heartbeat
            - pantheon/internal/warning
        pure:
          files: ["**/internal/switchboard/route/**", "**/internal/chat/markup/**", "**/internal/policy/**", "!$test"]
          deny:
            - { pkg: pantheon/, desc: these decide from their arguments alone }
        switchboard:
          files: ["**/internal/switchboard/**", "!$test"]
          deny:
            - { pkg: pantheon/internal/chat/all, desc: it knows no service by name }
            - { pkg: pantheon/internal/chat/slack, desc: it knows no service by name }
            - { pkg: pantheon/internal/chat/telegram, desc: it knows no service by name }
        adapters:
          files:
            - "**/internal/agent/**"
            - "**/internal/chat/**"
            - "**/internal/control/**"
            - "**/internal/store/**"
            - "**/internal/tmux/**"
            - "!**/all/**"
            - "!$test"
          deny:
            - { pkg: pantheon/internal/agent/claude, desc: adapters do not import each other }
            - { pkg: pantheon/internal/agent/codex, desc: adapters do not import each other }
            - { pkg: pantheon/internal/agent/gemini, desc: adapters do not import each other }
            - { pkg: pantheon/internal/chat/slack, desc: adapters do not import each other }
            - { pkg: pantheon/internal/chat/telegram, desc: adapters do not import each other }
            - { pkg: pantheon/internal/control, desc: adapters do not import each other }
            - { pkg: pantheon/internal/store, desc: adapters do not import each other }
            - { pkg: pantheon/internal/tmux, desc: adapters do not import each other }
        wiring:
          files: ["$all", "!**/cmd/pantheon/*.go", "!$test"]
          deny:
            - pkg: pantheon/watchdog
              desc: the watchdog wires the parts, and no part knows it
  exclusions:
    rules:
      - linters: [unparam] # a helper names its persona, even when each caller has the same
        path: _test\.go
      - linters: [errcheck]
        source: "defer .*\\.Close\\(\\)"
