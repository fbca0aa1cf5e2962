#!/bin/sh
# entrypoint.sh COMMAND...: close the container's network to Otto's jobs, then run the command.
# Jobs are `nobody` and the users of accounts.sh. Each keeps OTTO_SERVICES, the ports that Otto opens to it, and
# what its own user listens on. Root keeps everything.
# This changes the firewall and /etc/hosts, so it is for a container with a network of its own.
set -euf
REFUSED=0x0770 # the mark of a job's connection to another user's socket

# A list for nft, with an item for each user that jobs run as. In the pattern, & stands for its id.
each_job() {
    getent passwd | grep -E '^(nobody|otto-job-[^:]*):' | cut -d: -f3 | sed "s/.*/$1/" | paste -sd,
}

allow_service() {
    host=$(printf %s "${1%:*}" | tr -d '[]') port=${1##*:}
    case $host:$port in
        *[!A-Za-z0-9._:-]* | -*) addresses= ;;
        *) addresses=$({ getent ahosts "$host" || true; } | awk '$2 == "STREAM" { print $1 }') ;;
    esac
    case $port in '' | *[!0-9]*) addresses= ;; esac
    if [ -z "$addresses" ]; then
        echo "OTTO_SERVICES has '$1', which is not the host:port of a known host. Start it before Otto." >&2
        exit 2
    fi
    for address in $addresses; do
        case $address in *:*) family=ip6 ;; *) family=ip ;; esac
        nft add rule inet otto services "$family" daddr "$address" tcp dport "$port" accept
        # A job cannot ask a name server.
        [ "$address" = "$host" ] || echo "$address $host" >>/etc/hosts
    done
}

# Without NET_ADMIN nothing is closed. Otto finds that out, and refuses to start unless network.open is set.
if nft list tables >/dev/null 2>&1; then
    nft -f - <<RULES
table inet otto
delete table inet otto
table inet otto {
    # A connection that a job opens on the loopback is marked with the id of its user.
    map mark_of_job {
        type uid : mark
        elements = { $(each_job '& : &') }
    }
    set marks {
        type mark
        elements = { $(each_job '&'), $REFUSED }
    }
    set same_user {
        type mark . uid
        elements = { $(each_job '& . &') }
    }
    chain services {
    }
    # Otto adds a rule here for as long as a job runs.
    chain opened {
    }
    chain job {
        jump services
        # A look-up can carry data out, so name servers on the loopback are closed too. Docker's is 127.0.0.11,
        # and that address is also where Otto tries whether these rules are in force.
        meta l4proto { tcp, udp } th dport 53 goto refuse
        ip daddr 127.0.0.11 goto refuse
        oif != lo goto refuse
        jump opened
        ct mark $REFUSED goto refuse
        ct state new ct mark set meta skuid map @mark_of_job
    }
    # Only an answer shows whose socket a job has called. Its next try is refused, so that it need not time out.
    chain answer {
        ct mark . meta skuid @same_user return
        meta l4proto udp drop
        tcp flags & (syn | ack) == syn | ack meta skuid >= 0 ct mark set $REFUSED
        tcp flags & (syn | ack) == syn | ack drop
    }
    chain refuse {
        meta l4proto tcp reject with tcp reset
        reject
    }
    chain output {
        # Before addresses are translated, as a service mesh turns every address into the loopback.
        type filter hook output priority mangle
        ct direction reply ct mark @marks jump answer
        meta skuid { $(each_job '&') } jump job
    }
}
RULES
    for service in $(printf %s "${OTTO_SERVICES-}" | tr , ' '); do
        allow_service "$service"
    done
fi
exec "$@"
