# The same addon as binding.gyp, for cmake-js: `npm run build:cmake`.
cmake_minimum_required(VERSION 3.18)
project(uvscope CXX)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cc)
add_library(uvscope SHARED ${sources})
set_target_properties(uvscope PROPERTIES
  PREFIX "" SUFFIX ".node" CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON
  CXX_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION ON)

# cmake-js supplies the headers of Node-API alone. libuv's come with Node.
execute_process(COMMAND node -p "path.resolve(process.execPath, '../../include/node')"
  OUTPUT_VARIABLE node_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
find_path(UV_INCLUDE_DIR uv.h HINTS ${node_headers} REQUIRED)
target_include_directories(uvscope SYSTEM PRIVATE ${CMAKE_JS_INC} ${UV_INCLUDE_DIR})
target_compile_definitions(uvscope PRIVATE NAPI_VERSION=8 NAPI_DISABLE_CPP_EXCEPTIONS)
target_compile_options(uvscope PRIVATE -fno-exceptions -fno-rtti -Wall -Wextra)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # As in binding.gyp: the last worker to end must not unload the addon.
  target_link_options(uvscope PRIVATE -Wl,-z,nodelete)
endif()
