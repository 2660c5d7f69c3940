# Puts the Python package where `toprope env` makes it importable, or the whole install inside the package for a wheel.
set(python_source ${PROJECT_SOURCE_DIR}/python)
set(PYTHON_PATH ${TOOLKIT_PATH}/python/site-packages)

# The build tree runs the sources as they are.
foreach(name toprope _toprope_finder.py sitecustomize.py)
    toolkit_link(python/site-packages/${name} ${python_source}/${name})
endforeach()
# atc and the library start these helpers by their path, so a wheel has them inside its toolkit too.
toolkit_link(python/toprope_onnx ${python_source}/toprope_onnx)
install(DIRECTORY ${python_source}/toprope_onnx DESTINATION ${TOOLKIT_PATH}/python PATTERN __pycache__ EXCLUDE)
# sitecustomize.py shows this to bare `import torch`, which looks for devices among the distributions.
set(metadata ${TOOLKIT_DIR}/python/toprope_toolkit.dist-info)
file(CONFIGURE OUTPUT ${metadata}/METADATA
    CONTENT "Metadata-Version: 2.1\nName: toprope-toolkit\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT ${metadata}/entry_points.txt CONTENT "[torch.backends]\ntoprope = toprope.pytorch:autoload\n")

install(FILES ${python_source}/_toprope_finder.py ${python_source}/sitecustomize.py DESTINATION ${PYTHON_PATH})
if(NOT SKBUILD)
    install(DIRECTORY ${python_source}/toprope DESTINATION ${PYTHON_PATH} PATTERN __pycache__ EXCLUDE)
    return()
endif()

install(FILES ${python_source}/_toprope_finder.py ${python_source}/toprope.pth DESTINATION ${SKBUILD_PLATLIB_DIR})
# The notices of the libraries that `./dev packages` adds to the wheel.
foreach(library boost-context bz2 dw elf fmt gloo hiredis hwy ibverbs lzma nl-3 sleef)
    file(GLOB notices /usr/share/doc/lib${library}[-0-9]*/copyright)
    if(notices)
        list(GET notices 0 notice)
        file(REAL_PATH ${notice} notice)
        install(FILES ${notice} DESTINATION share/toprope/notices RENAME lib${library})
    endif()
endforeach()
# A wheel cannot hold symbolic links, so they become a list, from which toprope/_toolkit.py makes them again.
# This must be the last step of the install.
install(CODE [[
    cmake_policy(SET CMP0009 NEW)
    file(GLOB_RECURSE paths RELATIVE "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_PREFIX}/*")
    set(links "")
    foreach(path IN LISTS paths)
        if(IS_SYMLINK "${CMAKE_INSTALL_PREFIX}/${path}")
            file(READ_SYMLINK "${CMAKE_INSTALL_PREFIX}/${path}" target)
            string(APPEND links "${path}\t${target}\n")
            file(REMOVE "${CMAKE_INSTALL_PREFIX}/${path}")
        endif()
    endforeach()
    file(WRITE "${CMAKE_INSTALL_PREFIX}/links.tsv" "${links}")
]])
