# The toolchain file of `./dev aarch64`, which unpacks Debian's arm64 libraries into the build folder's packages/.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_FIND_ROOT_PATH ${CMAKE_BINARY_DIR}/packages)
# libdw needs libraries of both folders.
set(libraries ${CMAKE_BINARY_DIR}/packages/usr/lib/aarch64-linux-gnu:${CMAKE_BINARY_DIR}/packages/lib/aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${libraries})
set(CMAKE_SHARED_LINKER_FLAGS_INIT -Wl,-rpath-link,${libraries})
get_filename_component(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/../dev/under_qemu.sh ABSOLUTE)
set(TOPROPE_KERNEL_FLAGS --target=aarch64-linux-gnu)
