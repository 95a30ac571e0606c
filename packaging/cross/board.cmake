# cmake --toolchain FILE builds for the board. find_package(coprthr) then finds the board's
# libraries, and coprthr_add_kernels compiles for its devices.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR @processor@)
get_filename_component(coprthr_KIT "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

set(CMAKE_C_COMPILER "${coprthr_KIT}/bin/board-cc")
set(CMAKE_CXX_COMPILER "${coprthr_KIT}/bin/board-c++")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
set(COPRTHR_CLCC "${coprthr_KIT}/bin/board-clcc" CACHE FILEPATH "Compiles kernels for the board")

set(CMAKE_FIND_ROOT_PATH "${coprthr_KIT}/board")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(coprthr_DIR "${coprthr_KIT}/board/lib/cmake/coprthr" CACHE PATH "The board's copy of the SDK")
