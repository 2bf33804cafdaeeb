#!/bin/sh
# Trunk's last step: writes a checksum of the whole build into the page, for files that have no hash.
set -eu
cd "$TRUNK_STAGING_DIR"
stamp=$(cat index.html ./*.js ./*.wasm | cksum | cut -d ' ' -f 1)
sed "s/start\.js?STAMP/start.js?$stamp/" index.html >stamped.html
mv stamped.html index.html
