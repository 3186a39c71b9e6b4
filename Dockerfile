# Local and NFS experiments in one image, which needs no privileges and no network. See docs/nfs.md.
ARG BASE_IMAGE=node:24-bookworm-slim

FROM ${BASE_IMAGE} AS base
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      qemu-system-x86 debian-archive-keyring tini \
 && rm -rf /var/lib/apt/lists/*
# The kernelPackage of a manifest. Without it the image gets Debian's newest.
ARG GUEST_KERNEL=
ENV LOCKRACE_CACHE=/opt/lockrace-cache LOCKRACE_RESULTS=/results LOCKRACE_GUEST_KERNEL=${GUEST_KERNEL}
WORKDIR /opt/lockrace

FROM base AS build
ARG LOCKRACE_DEBIAN_MIRROR=
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
# The two libraries that lockrace has adapters for stay, so that --locks all has them.
RUN npm run build \
 && node dist/harness/main.js guest --all \
 && npm install --save-prod --save-exact --ignore-scripts --no-audit --no-fund \
      $(node -p "['lockfile', 'proper-lockfile'].map((name) => name + '@' + require(name + '/package.json').version).join(' ')") \
 && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
 && chmod -R a+rX /opt/lockrace /opt/lockrace-cache

FROM base
COPY --from=build /opt/lockrace-cache /opt/lockrace-cache
COPY --from=build /opt/lockrace /opt/lockrace
RUN install -d -m 1777 /results
WORKDIR /results
# tini is pid 1, and reaps. The script gives up root before lockrace starts, for the user who owns /results.
ENTRYPOINT ["tini", "-s", "--", "sh", "/opt/lockrace/harness/bootstrap/docker-entry.sh"]
