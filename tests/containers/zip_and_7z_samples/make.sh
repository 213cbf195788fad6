#!/bin/sh
# Makes these samples, with 7-Zip's 7zz and Info-ZIP's zip. Run it from the top of the repository, in a UTF-8 locale.
set -e
out=$PWD/tests/containers/zip_and_7z_samples
work=$(mktemp -d)
python -c "
from pathlib import Path
from tests.containers.samples_of_zip_and_7z import FILES
for name, body in FILES.items():
    Path('$work', name).write_bytes(body)"
cd "$work"
rm -f "$out"/*.7z "$out"/*.zip
for filter in BCJ2 ARM64 RISCV SWAP4; do 7zz a -bso0 -mf=$filter "$out/$filter.7z" ./*; done
7zz a -bso0 -mf=BCJ2 -ppässword -mhe "$out/aes-header.7z" ./*
7zz a -bso0 -mx0 -ppässword "$out/aes-stored.7z" ./*
7zz a -bso0 -ppässword "$out/two-passwords.7z" a.txt
7zz a -bso0 -psecret -m0=ppmd "$out/two-passwords.7z" code.bin z.txt
7zz a -bso0 -mm=ppmd "$out/ppmd.zip" ./*
7zz a -bso0 -psecret -mem=aes256 "$out/aes.zip" a.txt
7zz a -bso0 -psecret -mem=aes192 -mx0 "$out/aes.zip" code.bin
7zz a -bso0 -psecret -mem=aes128 -mm=bzip2 "$out/aes.zip" z.txt
zip -qX -P pässword "$out/two-passwords.zip" a.txt
zip -qX0 -P "$(printf pässword | iconv -f utf-8 -t cp850)" "$out/two-passwords.zip" code.bin
zip -qX -P secret "$out/two-passwords.zip" z.txt
rm -r "$work"
