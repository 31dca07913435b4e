#!/bin/sh
# Prints the manual page of gpugap, or of one of its commands, made from its --help.
#     manual-page.sh PROGRAM [COMMAND]
set -eu
program=$1 verb=${2:-}
summary=$("$program" --help | sed -n "s/^  ${verb:-none} \{1,\}//p")
echo ".TH GPUGAP${verb:+-}$(echo "$verb" | tr '[:lower:]' '[:upper:]') 1 \"\" \"$("$program" --version)\""
printf '.SH NAME\ngpugap%s \\- %s\n' "${verb:+-$verb}" "${summary:-explain why a GPU sat idle}"
"$program" help ${verb:+"$verb"} | sed 's/\\/\\e/g; s/-/\\-/g' | awk '
    /^[A-Z][a-z]*( [a-z]*)?:$/ { section = toupper(substr($0, 1, length - 1))
                                 print ".SH " (section == "USAGE" ? "SYNOPSIS" : section); next }
    /^$/ && section == "USAGE" { section = "DESCRIPTION"; print ".SH DESCRIPTION"; next }
    /^$/ { print ".PP"; next }
    section == "OPTIONS" || section == "COMMANDS" {
        count = split($0, parts, /  +/)
        if ($0 !~ /^   /) print ".TP\n.B " parts[2]
        if (count > 2 || $0 ~ /^   /) print "\\&" parts[count]
        next }
    /^  / { print ".nf\n\\&" substr($0, 3) "\n.fi"; next }
    { print "\\&" $0 }'
printf '.SH SEE ALSO\n'
if [ -n "$verb" ]; then echo '.BR gpugap (1)'; else echo 'gpugap\-run(1), gpugap\-report(1), and a page like them for each other command'; fi
