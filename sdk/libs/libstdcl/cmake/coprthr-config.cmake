# find_package(coprthr) gives the targets coprthr::stdcl, coprthr::clelf and coprthr::ocl, and
#
#   coprthr_add_kernels(<target> <file>... [OPTIONS <clcc option>...])
#
# which compiles kernels with clcc and links them into the target. They are rebuilt when a file
# that they include changes.

cmake_policy(VERSION 3.21...3.25)

get_filename_component(coprthr_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/@rel_includedir@" ABSOLUTE)
get_filename_component(coprthr_LIB_DIR "${CMAKE_CURRENT_LIST_DIR}/@rel_libdir@" ABSOLUTE)
get_filename_component(coprthr_BIN_DIR "${CMAKE_CURRENT_LIST_DIR}/@rel_bindir@" ABSOLUTE)

# A cross build needs a clcc that runs on the build machine: set COPRTHR_CLCC to it.
find_program(COPRTHR_CLCC clcc HINTS "${coprthr_BIN_DIR}" NO_CMAKE_FIND_ROOT_PATH)

function(_coprthr_import name)
  if(TARGET coprthr::${name})
    return()
  endif()
  add_library(coprthr::${name} SHARED IMPORTED)
  set_target_properties(coprthr::${name} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${coprthr_INCLUDE_DIR}"
    INTERFACE_LINK_LIBRARIES "${ARGN}")
  if(WIN32)
    set_target_properties(coprthr::${name} PROPERTIES
      IMPORTED_LOCATION "${coprthr_BIN_DIR}/${name}.dll"
      IMPORTED_IMPLIB "${coprthr_LIB_DIR}/${name}.lib")
  else()
    set_target_properties(coprthr::${name} PROPERTIES
      IMPORTED_LOCATION "${coprthr_LIB_DIR}/lib${name}.so")
  endif()
endfunction()

_coprthr_import(clelf)
if(@enable-libocl@)
  _coprthr_import(ocl)
  _coprthr_import(stdcl coprthr::ocl)
else()
  _coprthr_import(stdcl @opencl_libs@)
endif()

function(coprthr_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  if(NOT COPRTHR_CLCC)
    message(FATAL_ERROR "coprthr_add_kernels needs clcc: install it, or set COPRTHR_CLCC")
  endif()
  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(path "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME)
    # Sources in two folders may share a name.
    string(MD5 hash "${path};${arg_OPTIONS}")
    string(SUBSTRING "${hash}" 0 8 hash)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}.${name}.${hash}.o")
    add_custom_command(OUTPUT "${object}"
      COMMAND "${COPRTHR_CLCC}" -k ${arg_OPTIONS} -MD -MF "${object}.d" -o "${object}" "${path}"
      DEPENDS "${path}"
      DEPFILE "${object}.d"
      COMMENT "Compiling kernels ${source}"
      VERBATIM)
    set_source_files_properties("${object}" PROPERTIES EXTERNAL_OBJECT TRUE)
    target_sources(${target} PRIVATE "${object}")
  endforeach()
endfunction()
