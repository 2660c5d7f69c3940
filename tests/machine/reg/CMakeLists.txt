kernel_tests(reg_tests in_kernel.asc c_api_test.asc registers_test.asc tensors_test.asc FLAGS --npu-arch=dav-3510)
add_test(NAME Registers COMMAND reg_tests)

set(program ${CMAKE_CURRENT_BINARY_DIR}/checked)
add_custom_command(OUTPUT ${program}
    COMMAND ${CMAKE_COMMAND} -E env TOPROPE_CHECK=1 $<TARGET_FILE:toprope> cc --npu-arch=dav-3510
        -MD -MF ${program}.d ${CMAKE_CURRENT_SOURCE_DIR}/checked.asc -o ${program}
    DEPENDS checked.asc toprope toprope_runtime
    DEPFILE ${program}.d
    COMMENT "Building checked.asc for toprope check")
add_custom_target(reg_checked ALL DEPENDS ${program})

add_test(NAME RegisterChecks.correct COMMAND toprope check -- ${program} correct)
add_test(NAME RegisterChecks.mutex COMMAND toprope check -- ${program} mutex)
function(reported mistake report)
    add_test(NAME RegisterChecks.${mistake} COMMAND toprope check -- ${program} ${mistake})
    set_tests_properties(RegisterChecks.${mistake} PROPERTIES PASS_REGULAR_EXPRESSION "checked.asc:[0-9]+: error: ${report}")
endfunction()
reported(no_wait "V reads .* before MTE2 has finished writing")
reported(no_flag "MTE3 reads .* before V has finished writing")
reported(no_barrier "LoadAlign reads UB byte [0-9]+ before an earlier store")
reported(short_copy ".*uninitialized")
reported(other_mutex "V reads .* before MTE2 has finished writing")
reported(other_pipe "V reads .* before MTE2 has finished writing")
reported(locked_twice "mutex 0 is locked again")
reported(no_mask "StoreAlign writes 256 bytes .* 96 past the end of")
