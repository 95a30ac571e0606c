# find_package(coprthr) gives the targets coprthr::stdcl, coprthr::clelf and coprthr::ocl, and
#
#   coprthr_add_kernels(<target> <file>... [OPTIONS <clcc option>...])
#
# which compiles kernels with clcc and links them into the target, or for a static or object
# library into whatever links that. They get the target's include folders and definitions, and are
# rebuilt when a file that they include changes.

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

# An object library passes on only what it compiles itself, so a static one carries its kernels.
function(_coprthr_kernel_holder target result)
  get_target_property(type ${target} TYPE)
  set(holder ${target})
  if(type STREQUAL "OBJECT_LIBRARY")
    set(holder ${target}_kernels)
    if(NOT TARGET ${holder})
      add_library(${holder} STATIC)
      get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
      list(FILTER languages INCLUDE REGEX "^(C|CXX|Fortran)$")
      list(GET languages 0 language)
      set_target_properties(${holder} PROPERTIES LINKER_LANGUAGE ${language})
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${holder})
    endif()
  endif()
  set(${result} ${holder} PARENT_SCOPE)
endfunction()

function(coprthr_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" OPTIONS)
  if(NOT COPRTHR_CLCC)
    message(FATAL_ERROR "coprthr_add_kernels needs clcc: install it, or set COPRTHR_CLCC")
  endif()
  _coprthr_kernel_holder(${target} holder)
  get_target_property(holder_type ${holder} TYPE)
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  # Definitions can differ between configurations.
  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(suffix ".o")
  if(is_multi_config)
    set(suffix ".$<CONFIG>.o")
  endif()
  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(path "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME)
    # Sources in two folders may share a name.
    file(RELATIVE_PATH relative "${CMAKE_SOURCE_DIR}" "${path}")
    string(MD5 hash "${PROJECT_NAME};${target};${relative};${arg_OPTIONS}")
    string(SUBSTRING "${hash}" 0 12 hash)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}.${name}.${hash}${suffix}")
    set(symbol_option)
    if(holder_type STREQUAL "STATIC_LIBRARY")
      # A linker skips an archive's members unless it is asked for one of their symbols.
      set(symbol coprthr_kernels_${hash})
      set(symbol_option --symbol=${symbol})
      if(MSVC)
        target_link_options(${holder} INTERFACE "LINKER:/INCLUDE:${symbol}")
      else()
        target_link_options(${holder} INTERFACE "LINKER:--undefined=${symbol}")
      endif()
    endif()
    add_custom_command(OUTPUT "${object}"
      COMMAND "${COPRTHR_CLCC}" -k ${symbol_option}
        "$<$<NOT:$<STREQUAL:${definitions},>>:-D$<JOIN:${definitions},;-D>>"
        ${arg_OPTIONS}
        "$<$<NOT:$<STREQUAL:${folders},>>:-I$<JOIN:${folders},;-I>>"
        -MD -MF "${object}.d" -o "${object}" "${path}"
      DEPENDS "${path}"
      DEPFILE "${object}.d"
      COMMENT "Compiling kernels ${source}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${holder} PRIVATE "${object}")
  endforeach()
endfunction()
