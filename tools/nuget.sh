#!/usr/bin/env bash
# nuget.sh BUILD: leaves the NuGet package Hyb in BUILD/nuget.
#
# It holds libhyb and the shared libraries that that needs, but for those that .NET itself takes from the host: the C and
# C++ runtimes, and OpenSSL.
set -euo pipefail

source=$(cd "$(dirname "$0")/.." && pwd)
build=$(realpath "$1")
files=$build/nuget-files
native=$files/runtimes/linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')/native

if [[ ! $files/NOTICES.txt -nt $build/lib/libhyb.so || $0 -nt $files/NOTICES.txt ]]; then
  rm -rf "$files"
  mkdir -p "$native"
  llvm-strip-19 --strip-unneeded -o "$native/libhyb.so" "$build/lib/libhyb.so"
  mapfile -t libraries < <(ldd "$build/lib/libhyb.so" | awk '$2 == "=>" { print $3 }' |
    grep -vE '/(libc|libm|libdl|libpthread|librt|libstdc\+\+|libgcc_s|libssl|libcrypto)\.so')
  cp --target-directory "$native" "${libraries[@]}"
  # shellcheck disable=SC2016  # The loader expands $ORIGIN.
  patchelf --set-rpath '$ORIGIN' "$native"/*
  "$source/tools/notices.sh" "$build" "${libraries[@]}" >"$files/partial"
  mv "$files/partial" "$files/NOTICES.txt"
fi
HYB_BUILD=$build "$source/tools/dotnet.sh" pack "$source/client/dotnet/Hyb" --verbosity quiet --disable-build-servers --output "$build/nuget"
du -h "$build"/nuget/Hyb.*.nupkg
