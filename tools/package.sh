#!/usr/bin/env bash
# package.sh BUILD [PROGRAM...]: packs hyb's programs, and any others of BUILD/bin, as BUILD/hyb-VERSION-linux-ARCH.tar.xz.
#
# The tarball runs from any folder. It holds the shared libraries that the programs need, but for the C and C++
# runtimes: GPU drivers are built against the host's own. With HYB_UNPACKED=1 it stops at the tree, in BUILD/package.
set -euo pipefail

source=$(cd "$(dirname "$0")/.." && pwd)
build=$1
shift
name=hyb-$("$build/bin/hybd" --version)-linux-$(uname -m)
root=$build/package/$name
rm -rf "$build/package"
mkdir -p "$root"/{bin,lib,share/hyb}

for program in hybd hybctl hybcc hyb-worker "$@"; do
  llvm-strip-19 -o "$root/bin/$program" "$build/bin/$program"
done
cp "$build"/lib/*.so* "$root/lib"
mkdir "$root/lib/hyb"
cp -r "$build/lib/hyb/toolkit" "$root/lib/hyb"
runtime=$root/lib/hyb/toolkit/lib64/libhyb_cuda.so
llvm-strip-19 --strip-unneeded "$runtime"
mapfile -t libraries < <(ldd "$root"/bin/* "$runtime" | awk '$2 == "=>" && $3 ~ /^\/(usr\/)?lib/ { print $3 }' | sort -u |
  grep -vE '/(libc|libm|libdl|libpthread|librt|libstdc\+\+|libgcc_s)\.so')
cp --target-directory "$root/lib" "${libraries[@]}"
"$source/tools/notices.sh" "$build" "${libraries[@]}" >"$root/share/hyb/NOTICES"
# shellcheck disable=SC2016  # The loader expands $ORIGIN.
patchelf --set-rpath '$ORIGIN/../lib' "$root"/bin/* "$root"/lib/*.so*
# shellcheck disable=SC2016
patchelf --set-rpath '$ORIGIN/../../..' "$runtime"
cp -r "$source/shaders/examples" "$source/docs" "$source"/{README,CHANGELOG}.md "$root/share/hyb"

[[ -z ${HYB_UNPACKED:-} ]] || exit 0
XZ_OPT=${XZ_OPT:--3 -T0} tar --create --xz --owner=0 --group=0 --file "$build/$name.tar.xz" -C "$build/package" "$name"
du -h "$build/$name.tar.xz"
