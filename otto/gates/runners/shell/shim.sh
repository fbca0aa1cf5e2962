#!/bin/sh
# Stands first on PATH under the names of other programs, and starts the real one.
otto_folder=@FOLDER@
otto_name=${0##*/}

otto_path=
otto_rest=$PATH:
while [ -n "$otto_rest" ]; do
    [ "${otto_rest%%:*}" = "$otto_folder/bin" ] || otto_path=$otto_path${otto_rest%%:*}:
    otto_rest=${otto_rest#*:}
done
otto_path=${otto_path%:}

# A version manager such as pyenv may look on PATH again, and send the same process back here.
if [ "${OTTO_SHIM-}" = "$$ $otto_name" ]; then
    PATH=$otto_path
fi
export OTTO_SHIM="$$ $otto_name"

if ! otto_program=$(PATH=$otto_path command -v "$otto_name"); then
    echo "$otto_name: not found" >&2
    exit 127
fi

# Started by its own path, which some launcher had noted, after a runner took the hooks away.
[ "$PATH" != "$otto_path" ] || exec "$otto_program" "$@"

# The command may have set these variables itself.
case ${PYTHONPATH-} in
*"$otto_folder"*) ;;
*) export PYTHONPATH="$otto_folder/python${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
case ${NODE_OPTIONS-} in
*"$otto_folder"*) ;;
*) export NODE_OPTIONS="--require \"$otto_folder/node_modules/otto-hooks/start.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
esac

case $otto_name in
python* | pytest | py.test | django-admin | node) exec "$otto_program" "$@" ;;
esac
exec @PYTHON@ -IS -c 'import sys; sys.path.append(sys.argv.pop(1)); from otto_hooks.shim import main; main()' \
    "$otto_folder/python" "$otto_program" "$@"
