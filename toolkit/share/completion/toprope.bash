# shellcheck shell=bash
# Completion for bash. `toprope complete` prints a kind, and then the words.
_toprope() {
    local kind word typed=${COMP_WORDS[COMP_CWORD]}
    COMPREPLY=()
    {
        read -r kind
        while IFS=$'\t' read -r word _; do COMPREPLY+=("$word"); done
    } < <("${COMP_WORDS[0]/#\~/$HOME}" complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    # With no words, these options make bash list the names itself, quoted as they need to be.
    case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    commands) mapfile -t COMPREPLY < <(compgen -c -- "$typed") && compopt -o default ;;
    esac
}
complete -F _toprope toprope
