#!/usr/bin/env bash
# notices.sh BUILD [LIBRARY...]: prints the licences of the code in hyb's programs, and of those libraries of Debian's.
set -euo pipefail

build=$1
shift
# Linked statically, or made of headers.
packages=(libllvm19 libclang-19-dev libclc-19 libomp5-19 libspirv-cross-c-shared-dev libxsimd-dev libcli11-dev libjemalloc-dev
  grpc-proto nlohmann-json3-dev)
for library in "$@"; do
  packages+=("$(dpkg-query --search "*/$(basename "$library")" | head -1 | cut -d: -f1)")
done

echo "hyb's programs hold, or come with, code of the following packages, on their terms."
for folder in "$build"/licenses/*; do
  printf '\n==== %s ====\n\n' "$(basename "$folder")"
  find "$folder" -type f -print0 | sort -z | xargs -0 cat
done
for package in $(printf '%s\n' "${packages[@]}" | sort -u); do
  printf '\n==== %s ====\n\n' "$package"
  cat "/usr/share/doc/$package/copyright"
done
# Debian's files only refer to these.
for licence in Apache-2.0 GPL-2 GPL-3 LGPL-2.1 LGPL-3 MPL-2.0; do
  printf '\n==== %s ====\n\n' "$licence"
  cat "/usr/share/common-licenses/$licence"
done
