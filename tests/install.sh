#!/bin/sh
# Installs the last commit from a clone and from its tarball, deletes the clone, and runs gpt.tw
# with each. An argument names a build of that commit, whose object files spare compiling again.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
objects=${1:+$(cd "$1/src" && pwd)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "install: $*" >&2
  exit 1
}

git -c advice.detachedHead=false clone --quiet "file://$project" clone
if [ -n "$objects" ]; then
  mkdir clone/build
  cp -R "$objects" clone/build
fi
make -s -C clone install dist PREFIX="$work/my prefix"

make -s -C clone install DESTDIR="$work/staged" PREFIX=/usr
[ -x staged/usr/bin/twill ] || fail "nothing was staged under DESTDIR"
make -s -C clone uninstall DESTDIR="$work/staged" PREFIX=/usr
[ -z "$(find staged ! -type d)" ] || fail "uninstall left files behind"

mkdir unpacked
tar -xzf clone/build/twill-*.tar.gz -C unpacked
cp clone/tests/examples/gpt.txt expected.txt
rm -rf clone

needed=$(readelf --dynamic unpacked/*/bin/twill | grep NEEDED) ||
  fail "the tarball's binary is not dynamic"
if echo "$needed" | grep -Ev '\[(libc|libm|libpthread|ld-linux.*)\.so'; then
  fail "the tarball's binary needs more than the C library"
fi

for prefix in "$work/my prefix" "$work"/unpacked/*; do
  cp "$prefix/share/doc/twill/examples/gpt.tw" .
  env -i PATH="$prefix/bin" twill gpt.tw >found.txt
  diff expected.txt found.txt || fail "gpt.tw went wrong under $prefix"
  warnings=$(groff -man -Tutf8 -ww -z "$prefix/share/man/man1/twill.1" 2>&1)
  [ -z "$warnings" ] || fail "$warnings"
done
echo "gpt.tw runs, installed from a clone and unpacked from the tarball"
