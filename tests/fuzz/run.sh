#!/usr/bin/env bash
# run.sh BUILD SECONDS [FUZZER...]: runs each fuzzer for that long. Its corpus and its findings stay in BUILD/fuzz.
set -euo pipefail

source=$(cd "$(dirname "$0")/../.." && pwd)
build=$1
seconds=$2
shift 2
(($# > 0)) || set -- commands workers ring spirv cil

for name in "$@"; do
  corpus=$build/fuzz/$name
  mkdir -p "$corpus"
  if [[ $name == spirv ]]; then
    for shader in "$source"/shaders/examples/*.comp "$source"/tests/bench/kernels/*.comp "$source"/tests/fuzz/seeds/*.comp; do
      "$build/bin/glslang" --quiet --target-env vulkan1.2 -o "$corpus/$(basename "$shader").spv" "$shader"
    done
  elif [[ $name == cil ]]; then
    cp "$source"/tests/fuzz/seeds/program.txtpb "$corpus"
  elif [[ $name != ring ]]; then
    cp "$source"/tests/fuzz/seeds/context.txtpb "$corpus"
  fi
  "$build/bin/hyb-fuzz-$name" -max_total_time="$seconds" -max_len=16384 -len_control=0 -timeout=60 -verbosity=0 \
    -print_funcs=0 -print_final_stats=1 -artifact_prefix="$corpus-" "$corpus"
done
