# From the repository's root:
#
#   docker build --platform linux/amd64 -f deploy/Dockerfile -t REGISTRY/jetlag:0.2.0 .
FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
COPY --from=node /usr/local /usr/local
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3-pip \
 && pip install --break-system-packages cargo-zigbuild ziglang
WORKDIR /source
COPY . .
RUN scripts/release && deploy/image-tree target/x86_64-unknown-linux-gnu/release/jetlag /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/jetlag"]
