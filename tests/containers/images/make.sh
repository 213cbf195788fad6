#!/usr/bin/env bash
# Makes the images in this folder again. Nothing is mounted. Needs udfkit from pip, and these Debian packages:
#   dosfstools e2fsprogs ewf-tools fdisk genisoimage hfsutils mtools ntfs-3g udfclient udftools wimtools xorriso
# exfat.img is not made here, as no program copies files into exFAT without mounting it.
set -euo pipefail
out=$(cd "$(dirname "$0")" && pwd) work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C.UTF-8 TZ=UTC PATH=$PATH:/usr/sbin MTOOLS_SKIP_CHECK=1 HOME=$work
cd "$work"
mkdir -p made tree/docs
seq 3000 >tree/docs/numbers.txt
printf 'summer\n' >tree/été.txt
: >tree/empty.dat
printf 'more\n' >more
dated() { find "$@" -exec touch -h -d 2015-03-04T05:06:06 {} +; }
cp -a tree linked
ln linked/été.txt linked/same.txt
ln -s été.txt linked/link
dated tree linked more

fat() { truncate -s 360K "$1"; mkfs.vfat -n LABEL "$1"; mcopy -s -m -i "$1" tree/* ::; }
fat made/fat.img
mcopy -i made/fat.img more ::deleted.txt; mcopy -i made/fat.img more '::$MBR'; mdel -i made/fat.img ::deleted.txt

mke2fs -q -t ext4 -O inline_data,^has_journal -I 256 -d linked made/ext4.img 512K
debugfs -w made/ext4.img -f - <<<$'write more deleted.txt\nrm deleted.txt'
mke2fs -q -t ext4 -b 1024 -O meta_bg,^resize_inode,^has_journal -d linked made/grown.img 512K

truncate -s 1100K made/ntfs.img; mkntfs -q -F -f -C made/ntfs.img
wimcapture linked linked.wim; wimapply linked.wim made/ntfs.img
ntfscp -N note made/ntfs.img more docs/numbers.txt
ntfscp made/ntfs.img tree/docs/numbers.txt packed.txt

# MacBinary: a header, the data fork and the resource fork.
python3 - <<'PY'
import binascii, struct
head = struct.pack(">x64p4s4s10xII31xBB", b"forked", b"TEXT", b"ttxt", 5, 9, 129, 129)
with open("forked.bin", "wb") as file:
    file.write(head + struct.pack(">H2x", binascii.crc_hqx(head, 0)) + b"data\n".ljust(128, b"\0") + b"resource\n".ljust(128, b"\0"))
PY
truncate -s 800K made/hfs.img; hformat -l Sample made/hfs.img; hmkdir :docs
hcopy -r tree/docs/numbers.txt :docs:numbers.txt; hcopy -r tree/empty.dat :empty.dat
hcopy -r tree/été.txt $':\x8et\x8e.txt'; hcopy -m forked.bin :; hcopy -r more :and/or; humount

fat inner.img
truncate -s 1500K made/mbr.img
sfdisk -q made/mbr.img <<<$'63,720,1\n800,2100,5\n863,720,1\n1663,720,1'
for start in 63 863 1663; do dd if=inner.img of=made/mbr.img seek=$start conv=notrunc; done
truncate -s 800K made/gpt.img
sfdisk -q made/gpt.img <<<$'label: gpt\nfirst-lba: 34\n40,720\n800,720'
for start in 40 800; do dd if=inner.img of=made/gpt.img seek=$start conv=notrunc; done
ewfacquire -u -q -c best -f encase6 -t made/packed inner.img
ewfacquire -u -q -c none -f encase6 -S 1MiB -t made/split made/mbr.img

cp -a linked deep
mkdir -p deep/1/2/3/4/5/6/7/8/9; cp -p more "deep/1/2/3/4/5/6/7/8/9/$(printf 'long%.0s' {1..60})"
genisoimage -quiet -no-pad -r -o made/rockridge.iso deep
genisoimage -quiet -no-pad -xa -r -J -o made/xa.iso linked
cp -a tree each
for kind in iso joliet mac; do echo $kind >each/only-$kind.txt; done; cp forked.bin each
genisoimage -quiet -no-pad -r -J -hfs -part --macbin -no-desktop -o made/hybrid.iso \
    -hide only-joliet.txt -hide only-mac.txt -hide-joliet only-iso.txt -hide-joliet only-mac.txt \
    -hide-hfs only-iso.txt -hide-hfs only-joliet.txt each
genisoimage -quiet -no-pad -J -udf -hide '*.txt' -hide-joliet '*.dat' -o made/bridge.iso tree
genisoimage -quiet -no-pad -o made/plain.iso -graft-points a.txt=tree/docs/numbers.txt b.txt=more readme=more
xorriso -outdev made/zisofs.iso -padding 0 -joliet on -map tree / -set_filter_r --zisofs / -- -commit
xorriso -as mkisofs -no-pad -r -J -append_partition 2 0xef inner.img -o made/stick.iso tree
xorriso -as mkisofs -no-pad -r -J -hfsplus -o made/apple.iso linked

mkudffs --new-file -b 2048 -r 2.01 --lvid=L --vid=P --fullvsid=SAMPLESET --fsid=F made/udf.img 20000
cp -a tree small; mv small/été.txt small/summer.txt
(cd small; printf '%s\n' 'cd SAMPLESET:P:L:F' 'mput docs empty.dat summer.txt' sync quit | udfclient -W -b 2048 ../made/udf.img)
mkudffs --new-file -m cdrw -r 1.50 made/sparable.udf 3000
mkudffs --new-file -m dvdr -r 2.01 made/virtual.udf 3000
mkudffs --new-file -b 512 made/stick.udf 2000
mkdir -p video/BDMV/{STREAM,PLAYLIST,CLIPINF} video/CERTIFICATE
cp tree/docs/numbers.txt video/BDMV/STREAM/00000.m2ts; cp more video/BDMV/index.bdmv; cp more video/BDMV/MovieObject.bdmv
python3 -c 'from udfkit import bluray; bluray.write_image("video", "made/bluray.iso", "VIDEO")'

for image in made/*; do xz -9e <"$image" >"$out/$(basename "$image").xz"; done
