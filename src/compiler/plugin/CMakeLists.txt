# clang loads this, and has the symbols that it lacks. So it takes none of the project's flags, such as a sanitizer's.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
folder_sources(sources)
add_library(toprope_plugin MODULE ${sources})
target_include_directories(toprope_plugin SYSTEM PRIVATE ${CLANG_INCLUDE_DIR} ${LLVM_INCLUDE_DIR})
target_compile_definitions(toprope_plugin PRIVATE NDEBUG)
target_compile_options(toprope_plugin PRIVATE -O1 -fno-rtti -Wall -Wextra -Wshadow $<$<BOOL:${TOPROPE_WERROR}>:-Werror>
    # GCC 12 raises these inside clang's headers.
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull;-Wno-maybe-uninitialized;-Wno-restrict>")
compile_by_folder(toprope_plugin)
set_target_properties(toprope_plugin PROPERTIES
    PREFIX "" OUTPUT_NAME ascendc_plugin LIBRARY_OUTPUT_DIRECTORY ${TOOLKIT_DIR}/lib)
