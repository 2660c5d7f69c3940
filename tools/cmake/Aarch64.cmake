# The toolchain file of `./dev aarch64`, which unpacks Debian's arm64 libraries into the build folder's packages/.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_FIND_ROOT_PATH ${CMAKE_BINARY_DIR}/packages)
get_filename_component(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/../dev/under_qemu.sh ABSOLUTE)
set(TOPROPE_KERNEL_FLAGS --target=aarch64-linux-gnu)
