#!/usr/bin/env bash
# Builds the wheel, tries it alone in a fresh environment, and then lints and tests it.
# Needs Python 3.11 or later. Arguments go to `maturin build`.
set -euo pipefail
cd "$(dirname "$0")/.."
work="${CARGO_TARGET_DIR:-$PWD/target}/python"
bin="$work/venv/bin"
[ -x "$bin/pip" ] || "${PYTHON:-python3}" -m venv "$work/venv"
"$bin/pip" install --quiet --no-compile --requirement python/requirements-test.txt

"$bin/ruff" check .
"$bin/ruff" format --check .
"$bin/mypy"

rm -rf "$work/wheel" "$work/fresh"
"$bin/maturin" build --release --interpreter "$bin/python" --out "$work/wheel" "$@"

"$bin/python" -m venv --without-pip "$work/fresh"
"$bin/pip" --python "$work/fresh/bin/python" install --quiet --no-compile "$work"/wheel/*.whl
"$work/fresh/bin/tailbound" run examples/singular.toml --error 0.05
"$work/fresh/bin/python" -c 'import tailbound; print(tailbound.check("examples/stan"))'

"$bin/pip" install --quiet --force-reinstall --no-deps "$work"/wheel/*.whl
"$bin/python" -m mypy.stubtest tailbound._native
"$bin/pytest" --quiet
"$bin/pytest" --quiet --doctest-modules --pyargs tailbound
"$bin/pytest" --quiet --doctest-glob=python.md docs/python.md
