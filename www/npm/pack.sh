#!/bin/sh
# Packs the engine of a built dist/ for npm, into the folder that is given.
set -eu
destination=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."
package=$(mktemp -d)
trap 'rm -r "$package"' EXIT
cp www/npm/package.json www/npm/node.js www/npm/README.md LICENSE-* "$package"
cp dist/engine.js dist/engine_bg.wasm "$package"
# The generated classes have `Symbol.dispose`, which TypeScript's yearly targets lack.
echo '/// <reference lib="esnext.disposable" />' | cat - dist/engine.d.ts >"$package/engine.d.ts"
version=$(cargo pkgid -p trainyard)
cd "$package"
npm pkg set version="${version##*[#@]}"
npm pack --silent --pack-destination "$destination"
