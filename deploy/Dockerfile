# From the repository's root: docker build -f deploy/Dockerfile -t otto .
# Add your project's toolchains in an image built on this one, anywhere outside /root.
FROM node:22-bookworm-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        build-essential ca-certificates git git-lfs nftables python3 python3-dev python3-venv ripgrep tini \
    && rm -rf /var/lib/apt/lists/*

ARG AGENT=claude
COPY . /usr/src/otto
RUN sh /usr/src/otto/deploy/install.sh /opt/otto $AGENT \
    && sh /usr/src/otto/deploy/accounts.sh \
    && rm -rf /root/.npm \
    && chmod 700 /root

# A default container forbids namespaces, so Otto stays root and runs the agent and the gates as other users.
# The entry point closes the network to those, for which it needs `docker run --cap-add NET_ADMIN`.
ENV OTTO_SANDBOX=user OTTO_HOME=/var/lib/otto PATH=$PATH:/opt/otto/bin
WORKDIR /
ENTRYPOINT ["tini", "--", "sh", "/usr/src/otto/deploy/entrypoint.sh", "otto"]
