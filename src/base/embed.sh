#!/bin/sh
# embed.sh HEADER TYPE ARRAY PREFIX SUFFIX FILE...
#
# Writes C that defines the array which the header declares. Each file has an entry: its name
# without the prefix and the suffix, its bytes with a NUL after them, and their number.
set -eu
header=$1 type=$2 array=$3 prefix=$4 suffix=$5
shift 5

echo "#include \"$header\""
n=0
for file; do
    n=$((n + 1))
    echo "static const unsigned char text$n[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done

echo "const $type $array[] = {"
n=0
for file; do
    n=$((n + 1))
    name=${file#"$prefix"}
    echo "{\"${name%"$suffix"}\", text$n, sizeof text$n - 1},"
done
echo '{0}};'
