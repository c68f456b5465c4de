cmake_minimum_required(VERSION 3.20)
project(kinlearn LANGUAGES CXX)

if(MSVC)
  message(FATAL_ERROR
    "kinlearn cannot be compiled by MSVC or clang-cl: it needs the vector types and the options of "
    "GCC or Clang. Install LLVM, and set CXX=clang++ and CMAKE_GENERATOR=Ninja.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# With the headers of Visual Studio 17.10 or later, a std::mutex would crash in any process that has
# loaded an older msvcp140.dll.
if(WIN32)
  add_compile_definitions(_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR)
endif()

find_package(Threads REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# The loops are compiled once per instruction set, each time into an extension module of its own.
# A process loads only one of them, so wide instructions never reach an older processor.
set(flags_baseline "")
set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mavx512vnni)
set(flags_dotprod -march=armv8.2-a+dotprod)
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(architecture "${CMAKE_OSX_ARCHITECTURES}")
else()
  set(architecture "${CMAKE_SYSTEM_PROCESSOR}")
endif()
if(architecture MATCHES "^(x86_64|AMD64)$")
  set(KINLEARN_TARGETS baseline avx2 avx512 CACHE STRING "Instruction sets to build")
elseif(architecture STREQUAL "aarch64" AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(KINLEARN_TARGETS baseline dotprod CACHE STRING "Instruction sets to build")
else()
  set(KINLEARN_TARGETS baseline CACHE STRING "Instruction sets to build")
endif()

# Only `multiply_add` may fuse, so that a value is rounded alike in every loop that computes it.
set(common_flags -Wall -Wextra -ffp-contract=off -fno-math-errno)

set(KINLEARN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(KINLEARN_SANITIZE)
  list(APPEND common_flags -fsanitize=${KINLEARN_SANITIZE} -fno-sanitize-recover=all -O1 -g1
       -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${KINLEARN_SANITIZE})
  set(keep_symbols NOSTRIP)
endif()

file(GLOB loop_sources CONFIGURE_DEPENDS native/*/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS native/bindings/*.cpp)
list(REMOVE_ITEM loop_sources ${binding_sources})

nanobind_add_module(processor NB_SUPPRESS_WARNINGS native/processor.cpp)
install(TARGETS processor LIBRARY DESTINATION kinlearn/_core)

add_library(bindings OBJECT ${binding_sources} native/threads.cpp)
target_include_directories(bindings PRIVATE native)
target_compile_options(bindings PRIVATE ${common_flags} -O2)
target_precompile_headers(bindings PRIVATE native/bindings/arrays.hpp)
target_link_libraries(bindings PRIVATE nanobind-static)

foreach(target IN LISTS KINLEARN_TARGETS)
  nanobind_add_module(${target} NOMINSIZE NB_SUPPRESS_WARNINGS ${keep_symbols}
                      native/module.cpp ${loop_sources})
  target_include_directories(${target} PRIVATE native)
  target_compile_options(${target} PRIVATE ${common_flags} ${flags_${target}})
  target_precompile_headers(${target} PRIVATE <cmath> <functional> <vector> native/simd/simd.hpp)
  set_property(SOURCE native/module.cpp PROPERTY COMPILE_DEFINITIONS
               KINLEARN_MODULE=$<TARGET_PROPERTY:NAME>)
  target_link_libraries(${target} PRIVATE bindings Threads::Threads)
  install(TARGETS ${target} LIBRARY DESTINATION kinlearn/_core)
endforeach()
