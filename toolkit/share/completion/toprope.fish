# Completion for fish. `toprope complete` prints a kind, and then the words with their descriptions.
function __toprope_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l lines ($words[1] complete $words[2..] "$typed" 2>/dev/null)
    switch "$lines[1]"
        case files
            __fish_complete_path "$typed"
        case folders
            __fish_complete_directories "$typed"
        case commands
            __fish_complete_command
        case '*'
            string join \n -- $lines[2..]
    end
end
complete -c toprope -f -a '(__toprope_complete)'
