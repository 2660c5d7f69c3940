optimise_lightly()
# What the builder and the library both know about operators and packages.
file(GLOB definitions CONFIGURE_DEPENDS definitions/*.cpp)
add_library(toprope_operator_model STATIC ${definitions})
compile_by_folder(toprope_operator_model)
target_link_libraries(toprope_operator_model PUBLIC toprope_base)

# The built-in operators' aclnn functions are part of the library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/ops/*/op_api/*.cpp)
add_library(toprope_operators OBJECT ${sources})
compile_by_folder(toprope_operators)
target_link_libraries(toprope_operators PUBLIC toprope_operator_model)
