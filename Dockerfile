# Both bases must be Debian or Ubuntu.
ARG BUILD_BASE=docker.io/library/debian:bookworm-slim
ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BUILD_BASE} AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bzip2 ca-certificates curl
WORKDIR /src
# The toolchain has a layer of its own, which outlives changes to the source.
ARG XDG_CACHE_HOME=/var/cache
COPY environment.yml ./
COPY scripts/toolchain.sh scripts/
RUN bash -euo pipefail scripts/toolchain.sh
COPY . .
# OWNER/NAME, for the workflows that `archdiff init` writes.
ARG ARCHDIFF_REPOSITORY=
RUN scripts/install /opt/archdiff

FROM ${BASE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates git git-lfs python-is-python3 python3 python3-pip python3-venv \
    && rm -rf /var/lib/apt/lists/*
# Under any --user: git accepts a checkout that is another's, pip has a home to install into, and
# Python finds a user name though /etc/passwd has none.
RUN git config --system safe.directory '*' \
    && git lfs install --system --skip-repo \
    && install --directory --mode 1777 /home/archdiff /work
ENV HOME=/home/archdiff USER=archdiff PIP_BREAK_SYSTEM_PACKAGES=1 LANG=C.UTF-8
COPY --from=build /opt/archdiff /usr/local
WORKDIR /work
ENTRYPOINT ["archdiff"]
CMD ["--help"]
