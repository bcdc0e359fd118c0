#!/bin/sh
# Writes the C file that defines std_modules[] from the .tw files given.
set -eu

echo '#include "vm/std_modules.h"'
n=0
for file; do
    n=$((n + 1))
    echo "static const unsigned char text$n[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done

echo 'const StdModule std_modules[] = {'
n=0
for file; do
    n=$((n + 1))
    echo "{\"${file%.tw}\", text$n, sizeof text$n - 1},"
done
echo '{0}};'
