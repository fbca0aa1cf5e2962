# Read by the shell just before the command. It adds to the environment, and replaces nothing.
# shellcheck shell=sh
otto_folder=@FOLDER@
(
    # A program that is missing must stay so, since scripts test for it.
    linters=@LINTERS@
    set --
    for name in python python3 python3.8 python3.9 python3.10 python3.11 python3.12 python3.13 python3.14 \
        pytest py.test coverage django-admin uv poetry node go cargo bun $linters; do
        if command -v "$name" || { [ "$name" = bun ] && [ -x node_modules/.bin/bun ]; }; then
            set -- "$@" "$otto_folder/bin/$name"
        fi
    done
    forgiving=@FORGIVING@
    if [ "$forgiving" = true ] && command -v mvn; then
        set -- "$@" "$otto_folder/bin/mvn"
    fi
    tee "$@" < "$otto_folder/shim.sh" && chmod +x "$@"  # two processes, however many there are
    # For `PYTHONPATH=src .venv/bin/python`, which passes both PYTHONPATH and PATH by.
    for venv in * .[!.]* */venv */.venv */*/.venv .tox/* .nox/* "$HOME"/.cache/pypoetry/virtualenvs/* \
        "$HOME"/.local/share/virtualenvs/* "$HOME"/.local/share/hatch/env/virtual/*/*/*; do
        if [ -f "$venv/pyvenv.cfg" ] && [ ! -L "$venv" ]; then
            for packages in "$venv"/lib/*/site-packages; do
                cp "$otto_folder/otto.pth" "$packages/0-otto.pth"
            done
        fi
    done
    if [ -f gradlew ] || command -v gradle; then
        mkdir -p "$HOME/.gradle/init.d" && cp "$otto_folder/always-test.gradle" "$HOME/.gradle/init.d"
    fi
) >/dev/null 2>&1
export PATH="$otto_folder/bin:$PATH"
export PYTHONPATH="$otto_folder/python${PYTHONPATH:+:$PYTHONPATH}"
export NODE_OPTIONS="--require \"$otto_folder/node_modules/otto-hooks/start.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}"
unset otto_folder
