# These suites need other languages' toolchains, so they are neither in `all` nor known to ctest.
# `./dev interop` builds their programs in ZKGATE_INTEROP_DIR, and runs them.

# zkgate_add_interop_suite(NAME SOURCES ... [LIBRARIES ...])
function(zkgate_add_interop_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_compile_definitions(${name} PRIVATE ZKGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                             ZKGATE_INTEROP_DIR="${PROJECT_BINARY_DIR}/interop")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} zkgate_test_support GTest::gmock_main)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_dependencies(${name} zkgate)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
