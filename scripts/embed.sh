#!/bin/sh
# Prints a C string for each file given: page.css becomes `const char page_css[]`.
set -eu
for file in "$@"; do
    echo "const char $(basename "$file" | tr . _)[] = {"
    od -An -v -to1 "$file" | sed "s/ \([0-7][0-7]*\)/'\\\\\1',/g"
    echo "0};"
done
