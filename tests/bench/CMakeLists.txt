find_package(nlohmann_json CONFIG REQUIRED)
zkgate_class_path(class_path curator-client.jar curator-framework.jar curator-recipes.jar guava.jar)

add_executable(zkgate_bench client_library.cc curator.cc kill_notice.cc raw_stubs.cc report.cc
                            zkgate_bench.cc)
target_compile_definitions(
  zkgate_bench PRIVATE ZKGATE_CURATOR_CLASS_PATH="${class_path}"
                       ZKGATE_CURATOR_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/CuratorLocks.java")
target_compile_options(zkgate_bench PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(zkgate_bench PRIVATE zkgate_test_support zkgate::client absl::flags
                                           absl::flags_parse nlohmann_json::nlohmann_json)
set_target_properties(zkgate_bench PROPERTIES UNITY_BUILD ON)
add_dependencies(zkgate_bench zkgate unleased_client)

add_test(NAME bench_smoke COMMAND zkgate_bench --smoke)
set_tests_properties(bench_smoke PROPERTIES RUN_SERIAL ON)
