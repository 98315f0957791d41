# shellcheck shell=bash
# Completes both programs from their own --help, so it knows every command, option and choice that they do.
_shapewire() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=() help words
    if [[ $program != *-editor ]] && ((COMP_CWORD > 1)); then
        command=("${COMP_WORDS[1]}")
    fi
    help=$(QT_QPA_PLATFORM=offscreen "$program" "${command[@]}" --help 2>/dev/null) || return

    # Bash splits --backend=cpu and photo=cat.jpg at the sign.
    if [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    local choices=$'\n'"  (-.,)?$previous [^ {]*[{]([^}]*)[}]"
    if [[ $previous =~ ^-[-a-z]+$ && $help =~ $choices ]]; then
        words=${BASH_REMATCH[2]//,/ }
    elif [[ $word == -* ]]; then
        words=$(grep -oE '^  (-., ?)?--[-a-z0-9]+' <<<"$help" | tr , ' ')
    elif ((COMP_CWORD == 1)); then
        words=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z][^ ]*\).*/\1/p' <<<"$help")
    fi
    # Where nothing is offered, Bash completes file names.
    mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
}
complete -o default -F _shapewire shapewire shapewire-editor
