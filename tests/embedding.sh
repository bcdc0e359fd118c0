#!/bin/sh
# Installs the last commit as a C library and as a Python package, deletes the clone, and tests
# what is left. The argument names a finished build of that commit, which spares compiling again.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1
export IPYTHONDIR="$work/ipython" JUPYTER_DATA_DIR="$work/jupyter"

fail() {
  echo "embedding: $*" >&2
  exit 1
}

lend_objects() {
  mkdir -p "$1"
  cp -R "$build/src" "$1"
}

git -c advice.detachedHead=false clone --quiet "file://$project" clone
lend_objects clone/build
make -s -C clone install PREFIX="$work/prefix"

python3 -m venv from-git
TWILL_BUILD=$build from-git/bin/pip install --no-compile build nbclient \
  "twill-lang[jupyter] @ git+file://localhost$work/clone"

# The wheel is made from the source archive, and by make, as it is for a user.
from-git/bin/python -m build --sdist --outdir . clone >sdist.log 2>&1 || fail "$(cat sdist.log)"
tar -xzf twill_lang-*.tar.gz
lend_objects "$(echo twill_lang-*/)build/python"
from-git/bin/pip wheel --no-deps ./twill_lang-*/

mkdir kept kept/tests
cp -R clone/tests/python kept/tests
cp -R clone/examples clone/docs kept
rm -rf clone twill_lang-*/

python3 -m venv --without-pip from-wheel
from-git/bin/pip --python from-wheel/bin/python install --no-compile twill_lang-*.whl

echo "C, from the installed header"
example=prefix/share/doc/twill/examples/embed.c
export PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig"
strict="-std=c99 -pedantic -Wall -Wextra -Werror"
cc $strict $example $(pkg-config --cflags --libs twill) -Wl,-rpath,"$work/prefix/lib" -o shared
cc $strict $example $(pkg-config --cflags twill) prefix/lib/libtwill.a -lm -ldl -pthread -o static
for program in ./shared ./static; do
  [ "$($program)" = "cost 15.3125, gradient -0.75 3 8" ] || fail "$program went wrong"
done
grep -o 'twill_[a-z_]*(' prefix/include/twill.h | tr -d '(' | sort -u >declared.txt
for listing in "-D prefix/lib/libtwill.so" "-g prefix/lib/libtwill.a"; do
  nm --defined-only $listing | awk 'NF == 3 { print $3 }' | sort | diff declared.txt - ||
    fail "nm $listing differs from the header"
done

echo "Python, from a wheel"
(cd kept/tests/python && "$work/from-wheel/bin/python" -m unittest -q test_values)
[ -f "$(echo from-wheel/lib/*/site-packages)/twill_lang/py.typed" ] || fail "the package is not typed"

echo "Python and Jupyter, from a git URL"
from-git/bin/python -m unittest discover -q -s kept/tests/python
