#!/usr/bin/env bash
# Regenerates the Python code from the .proto files, in place or under the folder given.
set -euo pipefail
cd "$(dirname "$0")"
out=${1:-.}
python -m grpc_tools.protoc -I . --python_out="$out" --grpc_python_out="$out" \
  --mypy_out=quiet:"$out" --mypy_grpc_out=quiet:"$out" phonograde_protos/v1/*.proto
rm "$out"/phonograde_protos/v1/assessment_pb2_grpc.*
