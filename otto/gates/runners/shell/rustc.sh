#!/bin/sh
# Stands before rustc when the code was altered, so that no lint is an error.
case " $* " in
*" --cap-lints"*) exec "$@" ;;
*) exec "$@" --cap-lints=warn ;;
esac
