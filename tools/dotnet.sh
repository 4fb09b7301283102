#!/usr/bin/env bash
# dotnet.sh ARGUMENT...: runs .NET's SDK 10 for the build folder HYB_BUILD. If PATH has none, it installs the pinned one there.
set -euo pipefail

tools=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$tools/.." && realpath -m "${HYB_BUILD:-build}")
export HybBuild=$build DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
# No server outlives the command, and nothing is fetched.
export MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1

if [[ $'\n'$(dotnet --list-sdks 2>/dev/null) != *$'\n10.'* ]]; then
  "$tools/install-pinned.py" dotnet "$build" >&2
  export DOTNET_ROOT=$build/dotnet PATH=$build/dotnet:$PATH
fi
exec dotnet "$@"
