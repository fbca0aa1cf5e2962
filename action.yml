name: Otto
description: Turn issues labelled ulk:auto into draft pull requests, or prove a pull request. For Ubuntu runners.

inputs:
  repo:
    description: The repository to work on, as OWNER/NAME.
    default: ${{ github.repository }}
  token:
    description: A token that may write contents, issues and pull requests there.
    default: ${{ github.token }}
  agent:
    description: The agents to install, with spaces between them (claude, codex, gemini, opencode), or none.
    default: claude
  args:
    description: Further arguments, split at white space, such as "--max 3", "doctor" or "prove".
    default: ""

runs:
  using: composite
  steps:
    - name: Install the sandbox
      shell: bash
      run: |
        if ! command -v bwrap; then
          sudo apt-get update -q
          sudo apt-get install -qy bubblewrap
        fi
        # Ubuntu 24.04 restricts user namespaces. This lifts that for bubblewrap alone.
        if [ "$(sysctl -en kernel.apparmor_restrict_unprivileged_userns)" = 1 ]; then
          sudo apparmor_parser --replace "$GITHUB_ACTION_PATH/deploy/bwrap.apparmor"
        fi

    - name: Install Otto and the agent
      shell: bash
      env:
        AGENT: ${{ startsWith(inputs.args, 'prove') && 'none' || inputs.agent }}
      run: |
        read -rd '' -a agents <<< "$AGENT" || true
        sh "$GITHUB_ACTION_PATH/deploy/install.sh" "$RUNNER_TEMP/otto" "${agents[@]}"

    - name: Run Otto
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        REPO: ${{ inputs.repo }}
        ARGS: ${{ inputs.args }}
      run: |
        read -rd '' -a words <<< "$ARGS" || true
        if [ "${words[0]-}" != prove ]; then
          words+=(--repo "$REPO")
        else
          # It judges the checkout, against the pull request's base unless the arguments say otherwise.
          unset GITHUB_TOKEN
          if [ -n "${GITHUB_BASE_REF-}" ] && [[ $ARGS != *--base* && $ARGS != *--each* ]]; then
            words+=(--base "origin/$GITHUB_BASE_REF")
          fi
        fi
        # With exec, a cancelled job's signal reaches Otto, which hands its ticket back.
        PATH="$PATH:$RUNNER_TEMP/otto/bin" exec "$RUNNER_TEMP/otto/bin/otto" "${words[@]}"
