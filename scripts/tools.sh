# shellcheck shell=bash
# Sourced by the other scripts: gets the pinned tools into a cache outside the checkout.

# scripts/drift sets these variables to the newest published versions.
claude_version=${PANTHEON_CLAUDE_VERSION:-2.1.358}
codex_version=${PANTHEON_CODEX_VERSION:-0.169.0}
gemini_version=${PANTHEON_GEMINI_VERSION:-0.61.0}
typescript_version=7.1.2
oxlint_version=1.99.0
goreleaser_version=2.11.2
golangci_version=v2.15.0
actionlint_version=v1.7.12
cache=${PANTHEON_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pantheon}
# Everything is built as a release is, so that all the steps share one build cache.
export CGO_ENABLED=0 GOFLAGS="-trimpath ${GOFLAGS:-}"

fail() {
	echo "$(basename "$0"): $*" >&2
	exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# install_package BREW_NAME APT_NAME
install_package() {
	if have brew; then
		brew install "$1"
	elif have apt-get; then
		as_root apt-get update -qq
		as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$2"
	else
		fail "found neither brew nor apt-get: install $1 with your package manager, then run this again"
	fi
}

need_go() {
	have go || fail "Go is missing: install Go 1.26 or later (https://go.dev/dl), then run this again"
}

# Sets $claude to where the pinned Claude Code goes, and $package to the one that has its native binary.
find_claude() {
	local arch
	case $(uname -m) in
	x86_64) arch=x64 ;;
	arm64 | aarch64) arch=arm64 ;;
	*) fail "Claude Code has no build for $(uname -m)" ;;
	esac
	package=claude-code-$(uname -s | tr '[:upper:]' '[:lower:]')-$arch
	claude=$cache/$package-$claude_version/claude
}

get_claude() {
	local dir work
	find_claude
	dir=$(dirname "$claude")
	[ -x "$claude" ] && return
	have npm || install_package node npm
	mkdir -p "$cache"
	work=$(mktemp -d "$cache/download.XXXXXX")
	(cd "$work" && npm pack --silent "@anthropic-ai/$package@$claude_version" >/dev/null && tar -xzf ./*.tgz)
	chmod +x "$work/package/claude"
	rm -rf "$dir"
	mv "$work/package" "$dir"
	rm -rf "$work"
}

# get_npm NAME PACKAGE VERSION sets $program to that package's command.
get_npm() {
	local dir=$cache/$1-$3 work
	program=$dir/node_modules/.bin/$1
	have npm || install_package node npm
	[ -x "$program" ] && return
	mkdir -p "$cache"
	work=$(mktemp -d "$cache/download.XXXXXX")
	npm install --silent --prefix "$work" --ignore-scripts --no-audit --no-fund "$2@$3" >/dev/null
	rm -rf "$dir"
	mv "$work" "$dir"
}

get_codex() { get_npm codex @openai/codex "$codex_version" && codex=$program; }

get_gemini() { get_npm gemini @google/gemini-cli "$gemini_version" && gemini=$program; }

get_tsc() { get_npm tsc typescript "$typescript_version" && tsc=$program; }

get_oxlint() { get_npm oxlint oxlint "$oxlint_version" && oxlint=$program; }

# Sets $golangci to the pinned golangci-lint.
get_golangci() {
	golangci=$cache/golangci-lint-$golangci_version/golangci-lint
	[ -x "$golangci" ] && return
	GOBIN=$(dirname "$golangci") go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$golangci_version"
}

# Sets $actionlint to the pinned checker of GitHub's workflows.
get_actionlint() {
	actionlint=$cache/actionlint-$actionlint_version/actionlint
	[ -x "$actionlint" ] && return
	GOBIN=$(dirname "$actionlint") go install "github.com/rhysd/actionlint/cmd/actionlint@$actionlint_version"
}

# Sets $goreleaser. Building it takes minutes, so a package comes first.
get_goreleaser() {
	local dir=$cache/goreleaser-$goreleaser_version
	goreleaser=$dir/bin/goreleaser
	[ -x "$goreleaser" ] && return
	if have micromamba && micromamba create --quiet --yes --prefix "$dir" --channel conda-forge "goreleaser=$goreleaser_version" >&2; then
		return
	fi
	GOBIN=$dir/bin go install "github.com/goreleaser/goreleaser/v2@v$goreleaser_version"
}
