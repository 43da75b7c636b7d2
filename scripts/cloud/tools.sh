# Sourced by test-cloud and test-terraform, after scripts/tools.sh: the tools that both need, and how they run.

need_rust
need_python_tools
need git has git
need util-linux has unshare
need iproute2 has ip

tools=$cache/cloud
export PYTHONDONTWRITEBYTECODE=1

from_pypi moto 'moto[server]==5.2.7' botocore==1.45.11

# test_apart FOLDER ARGUMENT...: with no network but loopback. Whatever a test leaves running ends with the namespace.
test_apart() {
    HWCODE=$HWCODE CLOUD_TOOLS=$tools PYTHONPATH=scripts/cloud \
        unshare --map-root-user --net --pid --mount-proc --kill-child \
        sh -c 'ip link set lo up && mount --bind scripts/cloud/hosts /etc/hosts && "$@"' - \
        "$venv/bin/python" -m unittest discover --verbose -s "$@"
}
