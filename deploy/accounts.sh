#!/bin/sh
# accounts.sh: add the users that jobs run as with OTTO_SANDBOX=user. Otto gives each repository one of them.
set -eu
for number in $(seq 250); do
    id=$((50000 + number))
    echo "otto-job-$number:x:$id:$id::/nonexistent:/usr/sbin/nologin" >>/etc/passwd
    echo "otto-job-$number:x:$id:" >>/etc/group
done
