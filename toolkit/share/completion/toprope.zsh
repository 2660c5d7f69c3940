#compdef toprope
# Completion for zsh. `toprope complete` prints a kind, and then the words with their descriptions.
_toprope() {
    local -a lines=("${(@f)$(${~words[1]} complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
    local -a choices=("${(@)${(@)lines[2,-1]//:/\\:}/$'\t'/:}")
    [[ $lines[1] == words ]] || compset -P '--*='
    case $lines[1] in
    files) _files ;;
    folders) _files -/ ;;
    commands) _command_names -e ;;
    *) _describe toprope choices ;;
    esac
}
if [[ $funcstack[1] == _toprope ]]; then _toprope "$@"; else compdef _toprope toprope; fi
