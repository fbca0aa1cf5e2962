#!/bin/sh
# Stands before rustc in a narrowed run, so that no lint is an error.
case " $* " in
*" --cap-lints"*) exec "$@" ;;
*) exec "$@" --cap-lints=warn ;;
esac
