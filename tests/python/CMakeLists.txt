set(TOPROPE_TEST_PYTHON python3 CACHE STRING "A Python with pytest, NumPy and ml_dtypes, and perhaps PyTorch")

# The cache outlives a run, so that the back end for PyTorch is built only when it changes.
set(environment
    PYTHONPATH=${TOOLKIT_DIR}/python/site-packages
    TOPROPE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache
    ASCEND_PROCESS_LOG_PATH=${CMAKE_CURRENT_BINARY_DIR}/log)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    add_test(NAME python.${name} COMMAND ${TOPROPE_TEST_PYTHON} -m pytest -q -rs -p no:cacheprovider ${file})
    # With PyTorch missing, pytest finds no test in the file, and exits with 5.
    set_tests_properties(python.${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 5)
endforeach()
