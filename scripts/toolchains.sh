# Sourced after scripts/tools.sh, by the suites that run other projects' tests.
# Each function installs one real toolchain if it is missing, and puts it on PATH.

tools=$cache/toolchains

# use_conda NAME PACKAGE...
use_conda() {
    from_conda "$@"
    PATH=$tools/$1/bin:$PATH
}

# Node.js with npm, and pnpm. Debian's Node.js is too old for Vite.
need_node() {
    local pnpm=$tools/pnpm-10.18.3
    use_conda node nodejs=22
    if [ ! -x "$pnpm/bin/pnpm" ]; then
        step "Installing pnpm"
        npm install --silent --global --prefix "$pnpm" pnpm@10.18.3
    fi
    PATH=$pnpm/bin:$PATH
}

need_go() { use_conda go go-nocgo=1.26.3; }

need_uv() { use_conda uv uv=0.12.21; }

need_git_lfs() { use_conda git-lfs git-lfs=3.7.1; }

need_cmake() {
    need build-essential has make
    need build-essential has cc
    use_conda cmake cmake=4.4.4
}

# Debian's plugins and JUnit 4 are in /usr/share/maven-repo. A copy of that as ~/.m2/repository lets Maven work offline.
need_maven() {
    local repository=/usr/share/maven-repo
    need default-jdk-headless has javac
    need maven has mvn
    need libmaven-compiler-plugin-java test -d $repository/org/apache/maven/plugins/maven-compiler-plugin
    need libmaven-resources-plugin-java test -d $repository/org/apache/maven/plugins/maven-resources-plugin
    need libsurefire-java test -d $repository/org/apache/maven/plugins/maven-surefire-plugin
    need junit4 test -d $repository/junit/junit
}

need_gradle() {
    need default-jdk-headless has javac
    # Its only dependency is a second JDK.
    use_conda gradle --no-deps gradle=9.3.1
}

need_redis() {
    from_conda redis redis-server=8.8.0
    # Last, because it brings an openssl.
    PATH=$PATH:$tools/redis/bin
}

need_postgresql() {
    need postgresql compgen -G '/usr/lib/postgresql/*/bin/initdb'
    PATH=$PATH:$(compgen -G '/usr/lib/postgresql/*/bin' | tail -1)
}

need_dotnet() {
    from_conda dotnet dotnet-sdk=10.0.401
    PATH=$tools/dotnet/lib/dotnet:$PATH
}

# as_user online|offline COMMAND...: as the user `dev`, who has no capabilities. Caches and virtual environments hold
# absolute paths, so the user's folder is always /srv/dev. Whatever is left running ends with the namespaces.
as_user() {
    local network=()
    [ "$1" = online ] || network=(--net)
    unshare --map-root-user --mount --pid --mount-proc --kill-child "${network[@]}" sh -ec '
        mount --bind "$1/srv" /srv
        mount --bind "$1/passwd" /etc/passwd
        [ "$2" = online ] || ip link set lo up
        shift 2
        unshare --map-user=1000 --map-group=1000 "$@" || exit' sh "$scratch" "$@"
}

# prepare_and_run SUITE...: runs it with --prepare and the network, and then without either.
prepare_and_run() {
    scratch=$(mktemp -d /var/tmp/hwcode-ecosystems.XXXXXX)
    # Go's module cache is read-only.
    trap 'chmod -R u+rwX "$scratch" && rm -rf "$scratch"' EXIT
    mkdir "$scratch/srv"
    # Java takes the home folder from here, and PostgreSQL the user's name.
    echo 'dev:x:1000:1000::/srv/dev/home:/bin/bash' >"$scratch/passwd"
    HWCODE=$(realpath "$HWCODE")
    export HWCODE PREPARED=$cache/ecosystems
    as_user online "$@" --prepare
    as_user offline "$@"
}
