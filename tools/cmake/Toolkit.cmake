# Lays out the folder that existing projects take for a CANN toolkit.
set(source ${PROJECT_SOURCE_DIR}/toolkit)

file(GLOB_RECURSE files RELATIVE ${source} CONFIGURE_DEPENDS ${source}/*)
foreach(file IN LISTS files)
    configure_file(${source}/${file} ${TOOLKIT_DIR}/${file} COPYONLY)
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/src/compiler/unimplemented.txt ${TOOLKIT_DIR}/share/unimplemented.txt COPYONLY)

function(toolkit_link path target)
    get_filename_component(folder ${TOOLKIT_DIR}/${path} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${target} ${TOOLKIT_DIR}/${path} SYMBOLIC)
endfunction()

toolkit_link(include ${PROJECT_SOURCE_DIR}/include)
foreach(program toprope atc bisheng ccec cmake msdebug msopgen msopst msprof msopprof mssanitizer npu-smi)
    toolkit_link(bin/${program} ../../../bin/toprope)
endforeach()
toolkit_link(bin/canndev ../../../bin/toprope)  # a tutorial invented it, and it says what to type instead
file(MAKE_DIRECTORY ${TOOLKIT_DIR}/opp)
toolkit_link(set_env.sh bin/setenv.bash)

# Each release has kept its predecessors' folders, and scripts use any of them.
set(system ${CMAKE_SYSTEM_PROCESSOR}-linux)
foreach(folder ${system} runtime acllib atc compiler fwkacllib toolkit)
    foreach(part bin include lib64)
        toolkit_link(${folder}/${part} ../${part})
    endforeach()
endforeach()
foreach(folder ${system} compiler tools)
    toolkit_link(${folder}/ccec_compiler/bin ../../bin)
endforeach()
foreach(folder ${system} compiler)
    toolkit_link(${folder}/tikcpp ../tools/tikcpp)
endforeach()
toolkit_link(tools/tikcpp/tikcfw ../../include)
toolkit_link(tools/bisheng_compiler ccec_compiler)
toolkit_link(toolkit/tools ../tools)
toolkit_link(devlib lib64)
toolkit_link(${system}/devlib ../lib64)
toolkit_link(${system}/simulator ../tools/simulator)
toolkit_link(compiler/data ../${system}/data)
toolkit_link(python/site-packages/bin/msopgen ../../../bin/msopgen)
# Scripts often name their author's processor.
foreach(other x86_64-linux aarch64-linux)
    if(NOT other STREQUAL system)
        toolkit_link(${other} ${system})
    endif()
endforeach()
# With these, one link called Ascend makes all of the vendor's default paths lead here.
foreach(name ascend-toolkit cann latest)
    toolkit_link(${name} .)
endforeach()
# The release whose reference toprope follows.
file(CONFIGURE OUTPUT ${TOOLKIT_DIR}/${system}/ascend_toolkit_install.info
    CONTENT "package_name=toprope\nversion=9.1.0\narch=${CMAKE_SYSTEM_PROCESSOR}\nos=linux\n")
file(CONFIGURE OUTPUT ${TOOLKIT_DIR}/compiler/version.info CONTENT "Version=9.1.0\n")

# One library answers to all the names that projects link. A function that it lacks fails at link time, by name.
foreach(name ascendcl acl_rt acl_rtc runtime runtime_camodel npu_drv pem_davinci ascend_hal ascend_dump
             ascendc_runtime platform tiling_api register graph_base
             c_sec ascendalog unified_dlog error_manager mmpa profapi msprofiler cpudebug cpudebug_acl_stub
             nnopbase opapi opapi_nn opapi_math exe_graph rt2_registry opp_registry metadef acl_op_compiler
             graph ge_runner ge_compiler ge_common ge_common_base ge_executor acl_op_executor acl_mdl
             hccl hcomm)
    toolkit_link(lib64/lib${name}.so libtoprope.so)
endforeach()
# Projects name these two archives by their paths. A linker goes by a file's contents.
foreach(name ascendc_runtime tiling_api)
    toolkit_link(lib64/lib${name}.a libtoprope.so)
endforeach()
toolkit_link(lib64/stub .)

add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/platform_files.stamp
    COMMAND ${CMAKE_COMMAND} -DTOPROPE=$<TARGET_FILE:toprope>
        -DFOLDER=${TOOLKIT_DIR}/${system}/data/platform_config -DSIMULATORS=${TOOLKIT_DIR}/tools/simulator
        -P ${PROJECT_SOURCE_DIR}/tools/cmake/PlatformFiles.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${PROJECT_BINARY_DIR}/platform_files.stamp
    DEPENDS toprope ${PROJECT_SOURCE_DIR}/tools/cmake/PlatformFiles.cmake)
add_custom_target(platform_files ALL DEPENDS ${PROJECT_BINARY_DIR}/platform_files.stamp)

install(TARGETS toprope RUNTIME DESTINATION bin)
install(TARGETS toprope_runtime toprope_gloo LIBRARY DESTINATION ${TOOLKIT_PATH}/lib64)
install(DIRECTORY ${TOOLKIT_DIR}/ DESTINATION ${TOOLKIT_PATH}
    REGEX "/${TOOLKIT_PATH}/include$" EXCLUDE
    REGEX "/site-packages/(toprope|__pycache__|[^/]*\\.py)$" EXCLUDE
    REGEX "/python/toprope_onnx$" EXCLUDE
    REGEX "/${TOOLKIT_PATH}/opp/vendors$" EXCLUDE
    REGEX "/libtoprope(_gloo)?\\.so[.0-9]*$" EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION ${TOOLKIT_PATH})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/docs DESTINATION share/toprope)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/README.zh-CN.md
    ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION share/toprope)
