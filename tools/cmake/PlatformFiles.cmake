# Writes CHIP.ini for each chip into FOLDER. Scripts look up a chip's family there.
execute_process(COMMAND ${TOPROPE} cc --list-chips OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "Ascend[^ ]+" chips "${listing}")
foreach(chip IN LISTS chips)
    string(REGEX MATCH "^Ascend(910_93|910B|310P|310B|[0-9]+)" family ${chip})
    file(WRITE ${FOLDER}/${chip}.ini "[version]\nSoC_version=${chip}\nShort_SoC_version=${family}\n")
endforeach()
