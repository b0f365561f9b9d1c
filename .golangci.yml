version: "2"

run:
  build-tags: [man]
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
      rules:
        leaves:
          files: ["**/internal/config/*.go", "**/internal/message/*.go", "**/internal/place/*.go", "**/internal/proc/*.go", "**/internal/schedule/*.go", "!$test"]
          list-mode: lax
          allow: [pantheon/internal/place, pantheon/internal/policy, pantheon/internal/schedule]
          deny:
            - pkg: pantheon/
              desc: a leaf imports nothing of Pantheon's but the syntax of places, patterns and schedules
        decisions:
          files: ["**/internal/persona/*.go", "**/internal/heartbeat/*.go", "!$test"]
          list-mode: strict
          allow:
            [cmp, fmt, slices, strings, time, pantheon/internal/agent$, pantheon/internal/approval, pantheon/internal/heartbeat, pantheon/internal/message, pantheon/internal/schedule$]
        routing:
          files: ["**/internal/route/*.go", "**/internal/markup/*.go", "**/internal/memory/*.go", "**/internal/policy/*.go", "!$test"]
          deny:
            - { pkg: pantheon/, desc: these decide from their arguments alone }
        switchboard:
          files: ["**/internal/switchboard/*.go", "!$test"]
          deny:
            - { pkg: pantheon/internal/chat/, desc: it knows no service by name }
            - { pkg: pantheon/internal/chats, desc: it knows no service by name }
        adapters:
          files:
            - "**/internal/chat/**/*.go"
            - "**/internal/agent/**/*.go"
            - "**/internal/control/*.go"
            - "**/internal/spool/*.go"
            - "**/internal/store/*.go"
            - "**/internal/tmux/*.go"
            - "!$test"
          deny:
            - { pkg: pantheon/internal/agent/claude, desc: adapters do not import each other }
            - { pkg: pantheon/internal/agent/codex, desc: adapters do not import each other }
            - { pkg: pantheon/internal/agent/gemini, desc: adapters do not import each other }
            - { pkg: pantheon/internal/chat/, desc: adapters do not import each other }
            - { pkg: pantheon/internal/control, desc: adapters do not import each other }
            - { pkg: pantheon/internal/spool, desc: adapters do not import each other }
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
