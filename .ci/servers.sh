#!/usr/bin/env bash
# Finds or installs each server that the tests start, and says which.
# Usage: servers.sh CACHE_FOLDER
#
# A server that cannot be had is not an error here: its tests say so themselves.
# The places searched must agree with shared/testserver.
set -euo pipefail

# shellcheck source=.ci/jdk.sh
source "$(dirname "$0")/jdk.sh"

servers=$1/servers
if ((EUID == 0)); then
	# Root's servers run as nobody, who cannot enter root's home.
	servers=/var/cache/hotaru/servers
	umask 022
fi

# locate PROGRAM FOLDER... prints where the program is, looking on PATH first.
locate() {
	local program=$1 found=
	shift
	command -v "$program" && return
	for folder; do
		[[ -x $folder/$program ]] && found=$folder/$program
	done
	[[ -n $found ]] && echo "$found"
}

# quietly COMMAND... shows the command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) || {
		echo "$output" >&2
		return 1
	}
}

install_from_debian() {
	((EUID == 0)) && command -v apt-get >/dev/null || return 1
	echo "$1: installing with apt-get"
	quietly apt-get update || true # one broken source need not stop the install
	DEBIAN_FRONTEND=noninteractive quietly apt-get install --yes --no-install-recommends "$1"
}

install_from_conda_forge() {
	command -v micromamba >/dev/null || return 1
	echo "$1: installing from conda-forge into $servers/$1"
	quietly micromamba create --yes --prefix "$servers/$1" --override-channels --channel conda-forge "$1"
}

# provide PACKAGE LOCATOR [DEBIAN_PACKAGE] makes sure of one server. The package is
# conda-forge's, and by default Debian's too; the locator is a function that prints its path.
provide() {
	local package=$1 locator=$2 debian=${3:-$1} path
	if path=$($locator); then
		echo "$package: found $path"
	elif { install_from_debian "$debian" || install_from_conda_forge "$package"; } && path=$($locator); then
		echo "$package: installed $path"
	else
		echo "$package: not found, and could not be installed (that takes root and apt-get, or micromamba); its tests cannot run" >&2
	fi
}

locate_postgresql() {
	locate initdb "$servers/postgresql/bin" {/usr/local,/opt/homebrew}/opt/postgresql*/bin /usr/lib/postgresql/*/bin
}

locate_pgbouncer() {
	locate pgbouncer /usr/sbin "$servers/pgbouncer/bin"
}

locate_redis() {
	locate redis-server "$servers/redis-server/bin"
}

locate_kcat() {
	locate kcat "$servers/kcat/bin"
}

locate_promtool() {
	locate promtool "$servers/prometheus/bin"
}

locate_chromium() {
	command -v chromium chromium-browser google-chrome | head -n 1 | grep . ||
		locate "Google Chrome" "/Applications/Google Chrome.app/Contents/MacOS"
}

locate_java() {
	locate java "$servers/openjdk/bin" {/usr/local,/opt/homebrew}/opt/openjdk*/bin
}

# Firefly's client needs Java 21, and a later JDK builds for 17 too.
locate_jdk_21() {
	locate_jdk 21 "$servers"
}

locate_mariadb() {
	locate mariadbd /usr/sbin "$servers/mariadb/bin"
}

locate_mongodb() {
	locate mongod "$servers/mongodb/bin"
}

locate_maven() {
	locate mvn "$servers/maven/bin"
}

# Neither Debian nor conda-forge has a broker, so Maven fetches Apache's own jars.
# They get their folder's name only when they are all there.
provide_kafka() {
	local version=${HOTARU_TEST_KAFKA_VERSION:-4.1.1} java maven partial
	local jars=$servers/kafka/$version
	if [[ -d $jars ]]; then
		echo "kafka: found $jars"
		return
	fi
	if java=$(locate_java) && maven=$(locate_maven) && mkdir -p "$servers/kafka"; then
		echo "kafka: installing $version with Maven into $jars"
		partial=$jars.partial.$$
		if PATH=$(dirname "$java"):$PATH quietly "$maven" --batch-mode --file "$(dirname "$0")/kafka-pom.xml" \
			-Dkafka.version="$version" -DoutputDirectory="$partial" dependency:copy-dependencies && mv "$partial" "$jars"; then
			echo "kafka: installed $jars"
			return
		fi
		rm -rf "$partial"
	fi
	echo "kafka: not found, and could not be installed (that takes Java 17 and Maven); its tests cannot run" >&2
}

provide postgresql locate_postgresql
provide pgbouncer locate_pgbouncer
provide redis-server locate_redis
provide kcat locate_kcat
provide prometheus locate_promtool
provide chromium locate_chromium
provide mongodb locate_mongodb mongodb-server
provide mariadb locate_mariadb mariadb-server
provide openjdk locate_jdk_21 openjdk-21-jdk-headless
provide maven locate_maven
provide_kafka
