# What adapters' shell snippets can call. It must work in Bash 3.2, which macOS has.

# prepend NAME SEPARATOR VALUE: puts VALUE first in an exported list, unless it is there.
prepend() {
    case ${!1-} in
        *"$3"*) ;;
        "") export "$1=$3" ;;
        *) export "$1=$3$2${!1}" ;;
    esac
}

# without PATTERN...: takes the arguments that match out of `args`.
without() {
    local kept=() argument pattern
    for argument in "${args[@]}"; do
        for pattern; do
            [[ $argument == $pattern ]] && continue 2
        done
        kept+=("$argument")
    done
    args=("${kept[@]}")
}

# insert_after WORD ARGUMENT...: adds to `args` after the first WORD.
insert_after() {
    local word=$1 index
    shift
    for index in "${!args[@]}"; do
        if [ "${args[index]}" = "$word" ]; then
            args=("${args[@]:0:index+1}" "$@" "${args[@]:index+1}")
            return
        fi
    done
}

path_without_shims() {
    plain_path=:$PATH:
    while [[ $plain_path == *":$HWCODE_SHIMS:"* ]]; do
        plain_path=${plain_path/":$HWCODE_SHIMS:"/:}
    done
    plain_path=${plain_path:1:${#plain_path}-2}
}

# find_program NAME ARGUMENT...: sets `program` to what would have run without the shim.
find_program() {
    local call="$$ $*" folder folders
    path_without_shims
    program=${HWCODE_PROGRAM-}
    unset HWCODE_PROGRAM
    [[ $program == */* ]] && return
    # A version manager may look along PATH in its turn and start this shim again. Then try the next folder.
    [ "${HWCODE_CALL-}" = "${call:0:1000}" ] || HWCODE_TRIED=
    IFS=: read -ra folders <<<"$plain_path"
    for folder in "${folders[@]}"; do
        program=${folder:-.}/$1
        if [ -f "$program" ] && [ -x "$program" ] && [[ $HWCODE_TRIED != *":$program:"* ]]; then
            export HWCODE_CALL=${call:0:1000} HWCODE_TRIED=$HWCODE_TRIED:$program:
            return
        fi
    done
    echo "bash: $1: command not found" >&2
    exit 127
}

# Whatever a test runner starts is part of a test, so it gets no shim and reports nothing.
enter_runner() {
    local file
    only=()
    while IFS= read -r file; do
        [ -z "$file" ] || only+=("$file")
    done <<<"$HWCODE_ONLY"
    scratch=$HWCODE_SHIMS/../scratch.$$
    PATH=$plain_path
    unset HWCODE_RESULTS
    set -o pipefail
}

# begin_report RUNNER: sets `report` to a path in a new folder.
begin_report() {
    report=$(mktemp -d "$HWCODE_RESULTS/$1.XXXXXX")/report
}

# go_on_after STATUS: ends a runner's shim. The command as a whole gets the status when its later steps have run.
go_on_after() {
    if [ -n "$HWCODE_FAILED" ] && (($1 > 0 && $1 != 137 && $1 != 143)); then
        echo "$1" >>"$HWCODE_FAILED" && exit 0
    fi
    exit "$1"
}

# collect_reports [RUNNER PATTERN]...: copies the reports that the command has written in the project.
# This runs in the sandbox, since build output may be in a private layer.
collect_reports() {
    local pairs=("$@") wanted=(-false) index file file_name folder
    for ((index = 1; index < $#; index += 2)); do
        wanted+=(-o -path "${pairs[index]}")
    done
    find . \( -name node_modules -o -name .git -o -name .venv -o -path '*/target/debug' \) -prune -o \
        \( "${wanted[@]}" \) -type f -newer "$HWCODE_SHIMS/../started" -print0 2>/dev/null |
        while IFS= read -rd '' file; do
            for ((index = 1; index < ${#pairs[@]}; index += 2)); do
                [[ $file == ${pairs[index]} ]] && break
            done
            folder=$HWCODE_RESULTS/${pairs[index - 1]}.collected
            [ -d "$folder" ] || mkdir "$folder"
            # The name keeps the reports in one order from run to run.
            file_name=${file//\//_}
            cp "$file" "$folder/${file_name:${#file_name} > 240 ? -240 : 0}"
        done
}

# exit_as STATUS: a command that was killed from outside, as for want of memory, must not look like a failed test.
exit_as() {
    case $1 in
        137 | 143) kill -$(($1 - 128)) $$ ;;
    esac
    exit "$1"
}
