#!/usr/bin/env bash
# Builds one static release archive for each OS/ARCH argument ("host" is this machine), and checksums.txt.
# VERSION defaults to the nearest tag, and DIST, the output folder, to dist.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

version=${VERSION:-$(git describe --tags --match 'v[0-9]*' 2>/dev/null || echo v0.0.0-dev)}
if [[ ! $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
	echo "dist: VERSION must look like v1.2.3, not $version" >&2
	exit 2
fi
if (($# == 0)); then
	echo "usage: scripts/dist.sh OS/ARCH..." >&2
	exit 2
fi

mkdir -p "${DIST:-dist}"
dist=$(cd "${DIST:-dist}" && pwd)
stage=$(mktemp -d "$dist/.stage.XXXXXX")
trap 'rm -rf "$stage"' EXIT

# An archive holds one folder, podfit, which is also a Helm plugin. Helm finds it only if the version in the name has no v.
archive() {
	local os=$1 arch=$2 root=$stage/podfit
	local name=podfit-${version#v}-$os-$arch
	rm -rf "$root"
	mkdir -p "$root/schemas"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -ldflags="-s -w -X main.releaseVersion=$version" -o "$root/" ./cmd/podfit
	cp schemas/*.json "$root/schemas/"
	find . -maxdepth 1 \( -name README.md -o -name 'LICENSE*' \) -exec cp {} "$root/" \;
	sed -e "s/^version: .*/version: ${version#v}/" -e 's|/bin/podfit|/podfit|' -e '/platformHooks:/,$d' plugin.yaml >"$root/plugin.yaml"
	if [[ $os == windows ]]; then
		(cd "$stage" && zip -qrX "$name.zip" podfit)
	else
		COPYFILE_DISABLE=1 tar -C "$stage" -czf "$stage/$name.tar.gz" podfit
	fi
	mv "$stage/$name".* "$dist/"
}

for platform in "$@"; do
	if [[ $platform == host ]]; then
		platform=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
	fi
	archive "${platform%/*}" "${platform#*/}"
done

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)
cd "$dist"
"${sha256[@]}" "podfit-${version#v}"-* >"$stage/checksums.txt"
mv "$stage/checksums.txt" .
cat checksums.txt
