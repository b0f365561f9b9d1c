version: 2
project_name: pantheon

before:
  hooks:
    - go run -tags man ./cmd/pantheon man build

builds:
  - main: ./cmd/pantheon
    env: [CGO_ENABLED=0]
    goos: [darwin, linux]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    # The version is the one that Go takes from git, so no flag can make it untrue.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "pantheon_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - README.md
      - docs
      - { src: build/man/*, dst: man }
      - { src: build/completions/*, dst: completions }

nfpms:
  - formats: [deb]
    description: Keeps Claude Code, Codex and Gemini personas alive in tmux
    maintainer: Pantheon's developers
    section: utils
    dependencies: [tmux (>= 3.2)]
    contents:
      - { src: build/man/*, dst: /usr/share/man/man1 }
      - { src: build/completions/pantheon.bash, dst: /usr/share/bash-completion/completions/pantheon }
      - { src: build/completions/_pantheon, dst: /usr/share/zsh/vendor-completions/_pantheon }
      - { src: build/completions/pantheon.fish, dst: /usr/share/fish/vendor_completions.d/pantheon.fish }
      - { src: README.md, dst: /usr/share/doc/pantheon/README.md }
      - { src: docs, dst: /usr/share/doc/pantheon/docs, type: tree }

changelog:
  disable: true

# Publishing is left to whoever hosts the project, so this works in any clone.
release:
  disable: true
