# The steps of one plan, in POSIX sh: the same on a Runner and in the local sandbox.
# hwcode puts the variables in front of this text, quoted, and the name of one step after it.
# The output is cut into parts, each after a line of $mark and its name. A reply without the part `end` was cut off.

exec 2>&1
part() { printf '%s %s\n' "$mark" "$*"; }
stop() { part "$@"; exit; }
has() { command -v "$1" >/dev/null 2>&1; }
pause() { sleep 0.1 2>/dev/null || sleep 1; }
trap 'part end' EXIT
part log

umask 077
unset CDPATH TF_WORKSPACE TF_DATA_DIR TF_LOG TF_CLI_ARGS TF_CLI_ARGS_get TF_CLI_ARGS_init TF_CLI_ARGS_plan TF_CLI_ARGS_apply TF_CLI_ARGS_show
export CHECKPOINT_DISABLE=1 TF_IN_AUTOMATION=1 TF_INPUT=0 GIT_TERMINAL_PROMPT=0
plans=${base:-$HOME/.hwcode-runner}/$run
job=$plans/$number
for name in $region_variables; do export "$name=$region"; done

# Runs a command of Terraform's with $options, of which there is one on each line.
with_options() (
    IFS='
'
    set -f
    command=$1
    shift
    exec "$tf" "$command" $options "$@"
)

# Every file with its digest. Providers are left to Terraform, which checks them against the lock file.
list() (
    cd "$job/files" || exit
    {
        find . -path '*/.terraform/providers' -prune -o -type f -exec sha256sum {} +
        find . -path '*/.terraform/providers' -prune -o ! -type d ! -type f -exec printf 'link  %s\n' {} +
    } | LC_ALL=C sort
)

report_files() { part listing; list; }

enter() {
    cd "$job/files/src/$entry" 2>/dev/null || stop gone
    # Providers listen on sockets in here, and the full path would be too long for one.
    TMPDIR=$to_job/tmp
    export TMPDIR
    if [ -n "$workspace" ]; then export TF_WORKSPACE="$workspace"; fi
}

# Goes on only if the files are those that hwcode saw last.
verify() {
    enter
    [ "$(list | sha256sum)" = "$seal  -" ] && return
    report_files
    stop changed
}

boot() { cat /proc/sys/kernel/random/boot_id 2>/dev/null; }

probe() {
    part found
    for program in terraform tofu tar sha256sum; do
        if has $program; then echo $program; fi
    done
}

# Runs the cloud's own CLI, with one argument on each line of the input.
ask() {
    set --
    while IFS= read -r word; do set -- "$@" "$word"; done
    has "$1" || stop absent
    part out
    { said=$("$@" 2>&1 >&3 </dev/null); status=$?; } 3>&1
    part error
    printf %s "$said"
    part exit
    echo $status
}

# Plans the configuration on its input, which only asks the provider who this host is.
identify() {
    job=$plans/identity
    mkdir -p "$job" && cd "$job" && cat >main.tf || stop failed
    if { "$tf" init && "$tf" plan -lock=false -out=plan; } </dev/null >/dev/null 2>&1; then show plan; fi
    cd && rm -rf "$job"
    rmdir "$plans" 2>/dev/null
}

# All but a folder that an apply is still using, or that holds state which did not reach the backend.
clear() {
    for old in "$plans"/*; do
        [ -e "$old/keep" ] || (cd "$old/apply" && [ ! -s exit ] && [ -s pid ] && is_alive) 2>/dev/null || rm -rf "$old"
    done
    rmdir "$plans" 2>/dev/null
}

upload() {
    clear
    mkdir -p "$plans" && mkdir "$job" "$job/tmp" "$job/files" "$job/files/src" || stop failed
    tar -xpmf - -C "$job/files/src" || stop failed
    report_files
}

fetch() {
    verify
    TMPDIR=$job/tmp "$tf" get -no-color </dev/null || stop failed
    part commits
    for clone in .terraform/modules/*; do
        if [ -e "$clone/.git" ]; then printf '%s %s\n' "$(git -C "$clone" rev-parse HEAD 2>/dev/null)" "${clone##*/}"; fi
    done
    report_files
    cd "$job/files" || stop failed
    find "./src/$entry${entry:+/}.terraform/modules" -type f \( -name modules.json -o -name '*.tf' -o -name '*.tofu' \
        -o -name '*.tf.json' -o -name '*.tofu.json' \) -exec sh -c '
            for file; do printf "%s file %s\n" "$0" "$file"; cat "$file"; done' "$mark" {} +
}

init() {
    verify
    rm -rf .terraform/providers
    # A workspace that does not exist yet would stop it.
    unset TF_WORKSPACE
    with_options init -get=false -no-color </dev/null >"$job/init.log" || { cat "$job/init.log"; stop failed; }
    report_files
    part lock
    cat .terraform.lock.hcl 2>/dev/null
}

# A plan takes no lock that a cut connection could leave behind: Terraform refuses it later if the state has moved.
plan() {
    cat >"$job/values.tfvars.json" || stop failed
    verify
    with_options plan -lock=false -no-color -var-file="$job/values.tfvars.json" -out="$job/files/plan" </dev/null >/dev/null
    status=$?
    rm -f "$job/values.tfvars.json"
    [ $status = 0 ] || stop failed
    report_files
    show "$job/files/plan"
}

show() {
    "$tf" show -json "$@" </dev/null >"$job/shown" 2>"$job/shown.log" || { part log; cat "$job/shown.log"; stop failed; }
    part json
    cat "$job/shown"
    rm -f "$job/shown"
}

# Only one mkdir can make the folder `apply`, so however often this is sent, the plan is applied once.
start() {
    [ -d "$job/apply" ] && return
    verify
    mkdir "$job/apply" 2>/dev/null || return
    boot >"$job/apply/boot"
    : >"$job/apply/log"
    set -- sh -c '
        echo $$ >"$1/apply/pid"
        "$2" apply -no-color -lock-timeout=60s "$1/files/plan" >"$1/apply/log" 2>&1
        status=$?
        if [ -e errored.tfstate ]; then : >"$1/keep"; fi
        if [ -n "$3" ]; then rm -rf "$3"; fi
        echo $status >"$1/apply/exit"' apply "$job" "$tf" "$room"
    if has setsid; then set -- setsid "$@"; else set -m; set -- nohup "$@"; fi
    "$@" </dev/null >/dev/null 2>&1 &
    while [ ! -s "$job/apply/pid" ] && kill -0 $! 2>/dev/null; do pause; done
}

is_alive() {
    if [ -s pid ]; then [ "$(boot)" = "$(cat boot)" ] && kill -0 "$(cat pid)" 2>/dev/null; else [ $turn -lt 100 ]; fi
}

# The log after line $seen, for a while. An apply that never began is barred from beginning.
follow() {
    cd "$job" 2>/dev/null || stop gone
    if mkdir apply 2>/dev/null; then echo never >apply/exit; fi
    cd apply || stop failed
    turn=0
    while [ ! -s exit ] && is_alive; do
        turn=$((turn + 1))
        [ $turn -le 150 ] || stop running
        lines=$(($(cat log 2>/dev/null | wc -l)))
        if [ $lines -gt "$seen" ]; then sed -n "$((seen + 1)),${lines}p" log; seen=$lines; fi
        pause
    done
    tail -n "+$((seen + 1))" log 2>/dev/null
    if [ -e "$job/keep" ]; then part kept; printf %s "$job/files/src/$entry"; fi
    part exit
    cat exit 2>/dev/null
}

state() {
    enter
    show
}
