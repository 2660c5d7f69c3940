add_library(toprope_check OBJECT
    access_log.cpp checker.cpp core_checker.cpp core_races.cpp definedness.cpp global_shadow.cpp hooks.cpp
    host_order.cpp launch_checker.cpp overlap.cpp pipe_races.cpp scalar_checks.cpp sync_checks.cpp tensor_names.cpp)
target_link_libraries(toprope_check PUBLIC toprope_common Boost::context)
