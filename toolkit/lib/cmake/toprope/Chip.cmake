# Stops at configure time, with the compiler's own words, for a chip that toprope does not have.
function(toprope_require_chip name)
    execute_process(COMMAND "${TOPROPE_TOOLKIT}/bin/bisheng" "--npu-soc=${name}" --list-chips
        RESULT_VARIABLE status ERROR_VARIABLE cause OUTPUT_QUIET)
    if(NOT status EQUAL 0)
        message("${cause}")
        message(FATAL_ERROR "Set SOC_VERSION to a chip that toprope has.")
    endif()
endfunction()
