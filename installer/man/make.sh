#!/usr/bin/env bash
# make.sh SHAPEWIRE TEMPLATE OUT: writes a manual page, taking @VERSION@ and @COMMANDS@ from the program itself.
set -euo pipefail
shapewire=$1

commands() {
    "$shapewire" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z][^ ]*\).*/\1/p' | while read -r command; do
        "$shapewire" "$command" --help | sed 's/\\/\\e/g' | awk '
            function literal(text) { gsub(/-/, "\\-", text); return text }
            NR == 1 { summary = $0; next }
            sub(/^Usage: shapewire /, "") { print ".SS " $0; print summary "."; next }
            /^(Positionals|Options):$/ { listing = 1; next }
            /^$/ { listing = 0; next }
            /^  -h,--help|^Exit status/ { next }
            listing && /^  [^ ]/ {
                split(substr($0, 3), columns, /  +/)
                term = columns[1]
                sub(/,--/, ", --", term); sub(/ :/, " ", term); sub(/ REQUIRED/, " (required)", term)
                print ".TP\n.B " literal(term)
                if (columns[2] != "") print "\\&" literal(columns[2])
                next
            }
            listing { sub(/^ +/, ""); print "\\&" literal($0); next }
            sub(/^  /, "") { print ".B " literal($0); next }
            { print ".PP\n\\&" literal($0) }'
    done
}

version=$("$shapewire" --version)
page=$(<"$2")
page=${page/@VERSION@/"${version#* }"}
[[ $page != *@COMMANDS@* ]] || page=${page%@COMMANDS@*}$(commands)${page#*@COMMANDS@}
gzip -9n <<<"$page" >"$3"
