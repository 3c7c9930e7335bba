#!/usr/bin/env bash
# Grades the sample with grpcurl: examples/grpcurl.sh [HOST:PORT]
set -euo pipefail
{
  echo '{"config": {"text": "My three brothers grow rice near the river."}}'
  # The sample is 16 kHz 16-bit mono PCM after a header of 78 bytes.
  echo "{\"audio\": \"$(tail -c +79 "$(dirname "$0")/sample.wav" | base64 | tr -d '\n')\"}"
} | grpcurl -plaintext -expand-headers ${PHONOGRADE_API_KEY:+-H 'authorization: Bearer ${PHONOGRADE_API_KEY}'} \
  -d @ "${1:-localhost:50051}" phonograde.v1.Recognizer/Assess
