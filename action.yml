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
  cache:
    description: >-
      Whether to keep what setup makes in the Actions cache (true, false or auto). Any pull request can read
      that cache, so in a public repository auto keeps it only if setup had nothing private to work with.
    default: auto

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

    - name: Decide on the cache
      id: plan
      shell: bash
      env:
        CACHE: ${{ inputs.cache }}
        IS_PRIVATE: ${{ github.event.repository.private }}
        HAS_OWN_TOKEN: ${{ inputs.token == github.token }}
        REPO: ${{ inputs.repo }}
        ARGS: ${{ inputs.args }}
      run: |
        case ${CACHE,,} in
          true) ;;
          false) exit ;;
          auto)
            if [ "$IS_PRIVATE" != true ] &&
              [[ $HAS_OWN_TOKEN != true || -n ${OTTO_GATE_ENV-}${OTTO_APP_ID-} || $ARGS == *--env-file* ]]; then
              echo "What setup makes is not cached, since it may hold something private. See the input cache."
              exit
            fi
            ;;
          *)
            echo "::error::The input cache must be true, false or auto."
            exit 2
            ;;
        esac
        read -r command _ <<< "$ARGS"
        [ "$command" = prove ] || command=run
        # A run on a pull request or on Otto's branch would restore what the agent's code saved there in CI.
        if [ "$command" = run ] && [[ ${GITHUB_REF-} == refs/pull/* || ${GITHUB_REF-} == refs/heads/otto/* ]]; then
          echo "What setup makes is not cached for $GITHUB_REF, where unmerged code can write the cache."
          exit
        fi
        {
          echo "home=${OTTO_HOME:-${XDG_STATE_HOME:-$HOME/.local/state}/otto}"
          echo "prefix=otto-1-$RUNNER_OS-$RUNNER_ARCH-$command-$REPO/"
        } >> "$GITHUB_OUTPUT"

    - name: Restore what setup made
      id: restore
      if: steps.plan.outputs.prefix
      uses: actions/cache/restore@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      with:
        key: ${{ steps.plan.outputs.prefix }}
        restore-keys: ${{ steps.plan.outputs.prefix }}
        path: |
          ${{ steps.plan.outputs.home }}/prepared/*/setups
          ${{ steps.plan.outputs.home }}/repos/*/gates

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

    - name: Name what setup made
      id: made
      if: ${{ !cancelled() && steps.plan.outputs.prefix }}
      shell: bash
      env:
        KEPT_IN: ${{ steps.plan.outputs.home }}
        PREFIX: ${{ steps.plan.outputs.prefix }}
      run: |
        # Each run of setup gets a new folder, so the key changes only when there is something new to upload.
        shopt -s nullglob
        records=("$KEPT_IN"/prepared/*/setups/*/setup.json)
        if [ "${#records[@]}" -gt 0 ]; then
          echo "key=$PREFIX$(printf '%s\n' "${records[@]}" | sha256sum | cut -c-16)" >> "$GITHUB_OUTPUT"
        fi

    - name: Save what setup made
      if: ${{ !cancelled() && steps.made.outputs.key && steps.made.outputs.key != steps.restore.outputs.cache-matched-key }}
      uses: actions/cache/save@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      with:
        key: ${{ steps.made.outputs.key }}
        path: |
          ${{ steps.plan.outputs.home }}/prepared/*/setups
          ${{ steps.plan.outputs.home }}/repos/*/gates
