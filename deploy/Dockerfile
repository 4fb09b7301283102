# From the repository's root:
#   docker build -f deploy/Dockerfile -t hyb .
#   docker build -f deploy/Dockerfile -t hyb:cuda --target cuda .

# Any Debian 12.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY tools/install-packages.sh tools/packages.txt tools/
RUN tools/install-packages.sh make debhelper
COPY . .
ARG CCACHE_DIR=/var/cache/ccache
# Other authorities for the downloads of tools/pinned.toml, as behind a proxy.
ARG PIP_CERT
ARG SSL_CERT_FILE
RUN --mount=type=cache,target=/var/cache/ccache make deb && mkdir /out && mv build/*.deb /out

# NVRTC, nvJitLink, libdevice and the toolkit's headers, from NVIDIA's own wheels. The driver comes from the host.
FROM ${BASE} AS toolkit
RUN apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends python3-pip
ARG CUDA_VERSION=13.0
ARG PIP_CERT
RUN printf "nvidia-%s==$CUDA_VERSION.*\n" cuda-nvrtc cuda-runtime cuda-crt cuda-cccl nvjitlink nvvm >/wanted \
    && pip install --quiet --no-deps --only-binary :all: --target /wheels --requirement /wanted \
    && mkdir /cuda \
    && cd /wheels/nvidia/cu* \
    && cp --recursive --parents include nvvm/libdevice lib/libnvrtc.so.* lib/libnvrtc-builtins.so.* \
       lib/libnvJitLink.so.* /cuda \
    && cp /wheels/nvidia_cuda_nvrtc-*/licenses/License.txt /cuda

FROM ${BASE} AS service
# Debian 12's own Mesa knows neither Meteor Lake nor AMD's gfx1150, so it comes from the backports.
# NVIDIA's Vulkan driver, which the container toolkit brings, needs libegl1 and libxext6.
RUN --mount=type=bind,from=build,source=/out,target=/out \
    groupadd --gid 10001 hyb \
    && useradd --uid 10001 --gid hyb --no-create-home --home-dir /nonexistent --shell /usr/sbin/nologin hyb \
    && apt-get update -qq \
    && apt-get indextargets --format 'deb $(REPO_URI) bookworm-backports main' 'Release: bookworm' | head -1 \
       >/etc/apt/sources.list.d/backports.list \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends --target-release bookworm-backports \
       mesa-vulkan-drivers libegl1 \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /out/*.deb g++ make libvulkan1 libxext6 \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o hyb -g hyb -m 700 /var/cache/hyb
COPY deploy/image/hybd.toml /etc/hyb/
COPY deploy/image/hybd-ready /usr/local/bin/
ENV XDG_CACHE_HOME=/var/cache NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
USER 10001:10001
VOLUME /var/cache/hyb
EXPOSE 7070 7071
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["hybd-ready"]
ENTRYPOINT ["hybd"]
CMD ["--config", "/etc/hyb/hybd.toml"]

FROM service AS cuda
COPY --from=toolkit /cuda /usr/local/cuda
ENV LD_LIBRARY_PATH=/usr/local/cuda/lib:/usr/local/nvidia/lib64

# The last stage is the default.
FROM service
