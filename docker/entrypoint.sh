#!/bin/bash
set -e
# shellcheck source=/dev/null
source /workspace/install/setup.bash
exec "$@"
