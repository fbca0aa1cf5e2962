#!/bin/sh
# install.sh PREFIX [AGENT...]: put this copy of Otto, uv and the tested versions of the agents in PREFIX/bin.
set -eu
prefix=${1:?usage: install.sh PREFIX [AGENT...]}
shift

packages=
for agent in "$@"; do
    case $(printf %s "$agent" | tr '[:upper:]' '[:lower:]') in
        claude) packages="$packages @anthropic-ai/claude-code@2.1.358" ;;
        codex) packages="$packages @openai/codex@0.177.4" ;;
        gemini) packages="$packages @google/gemini-cli@0.72.0" ;;
        opencode) packages="$packages opencode-ai@1.19.5" ;;
        none | command) ;;
        *)
            echo "install.sh: '$agent' is no agent. Choose claude, codex, gemini, opencode or none." >&2
            exit 2
            ;;
    esac
done

python3 -m venv "$prefix"
"$prefix/bin/pip" install --quiet --no-cache-dir "$(cd "$(dirname "$0")/.." && pwd)" uv
for package in $packages; do
    npm install --global --prefix "$prefix" --no-fund --no-audit "$package"
done
