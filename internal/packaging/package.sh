#!/bin/bash
# package.sh ARCH ROOT OUT makes a tarball and a .deb in OUT of what is installed under ROOT/usr.
set -euo pipefail
umask 022
arch=$1 root=$2 out=$3
program=$root/usr/bin/shmctl

version=${VERSION:-$(go version -m "$program" | awk '$1 == "mod" { print $3 }')}
if [[ $version != v[0-9]* ]]; then
	echo "The version is '$version'. Build in a git checkout, or name one: make package VERSION=v1.2.3" >&2
	exit 1
fi
version=${version#v}
maintainer=${MAINTAINER:-$(git log -1 --format='%an <%ae>')}
glibc=$(readelf --version-info "$program" | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -1)

# The libraries that are linked in ask that their notices go with the program.
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/shmctl | sort -u |
	while read -r module folder; do
		find "$folder" -maxdepth 1 -type f -iregex '.*/\(licen[sc]e\|copying\|notice\)[^/]*' \
			-exec install -Dm644 -t "$root/usr/share/doc/shmctl/third-party/$module" {} +
	done

name=shmctl-$version-linux-$arch
tar --create --gzip --file "$out/$name.tar.gz" --directory "$root" --transform "s/^usr/$name/" \
	--sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" usr

# Under /usr, Debian's zsh looks only here.
mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
mkdir "$root/DEBIAN"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$root/DEBIAN/md5sums"
# To dpkg it is a tilde that marks what comes before a release.
cat >"$root/DEBIAN/control" <<END
Package: shmctl
Version: ${version//-/'~'}
Architecture: $arch
Maintainer: $maintainer
Installed-Size: $(du --summarize --apparent-size -k "$root/usr" | cut -f1)
Depends: libc6 (>= $glibc)
Section: net
Priority: optional
Description: zero-copy shared memory for ROS 2
 Checks a ROS 2 workspace, sizes iceoryx's pools, configures Cyclone DDS and
 runs the system on shared memory. It includes a RouDi for iceoryx 2.0.
END
# The dpkg of Debian 11 cannot read zstd, which is the default on Ubuntu.
dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$out"
