# Turns the events of `go test -json` back into text: what packages print, and the output of each test that fails.

function field(name,    text) {
    if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"")) return ""
    return substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
}

function unescaped(text,    parts, count, i, result) {
    count = split(text, parts, /\\\\/)
    for (i = 1; i <= count; i++) {
        gsub(/\\n/, "\n", parts[i])
        gsub(/\\t/, "\t", parts[i])
        gsub(/\\"/, "\"", parts[i])
        gsub(/\\u003c/, "<", parts[i])
        gsub(/\\u003e/, ">", parts[i])
        gsub(/\\u0026/, "\\&", parts[i])
        result = result (i > 1 ? "\\" : "") parts[i]
    }
    return result
}

!/^\{/ { print; next }

{
    test = field("Test")
    key = field("Package") " " test
    action = field("Action")
    output = unescaped(field("Output"))
    if (test == "") printf "%s", output
    else if (action == "output" && output !~ /^=== /) held[key] = held[key] output
    else if (action == "fail") printf "%s", held[key]
    if (action == "pass" || action == "skip" || action == "fail") delete held[key]
}

END { for (key in held) printf "%s", held[key] }
