# Completion for bash. Commands, options and choices come from gpugap's own help.
_gpugap() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
    local program=${COMP_WORDS[0]} verb=${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)); then
        choices=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        [[ $previous == -- ]] && choices=$(compgen -c -- "$word")
    elif [[ $previous == --format ]]; then
        choices=$("$program" help "$verb" 2>/dev/null | sed -n 's/^  --format \([a-z|]*\).*/\1/p' | tr '|' ' ')
    elif [[ $word == -* ]]; then
        choices=$("$program" help "$verb" 2>/dev/null | sed -n 's/^  \(-o, \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [[ $verb == demo ]]; then
        choices=$("$program" demo --list | awk 'NR > 1 { print $1 }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _gpugap gpugap
