find_package(nlohmann_json CONFIG REQUIRED)

# What any test of zkgatectl needs: a gateway to run it against, a terminal, and a page's examples.
add_library(zkgatectl_test_support doc_examples.cc fixture.cc terminal.cc)
target_compile_definitions(zkgatectl_test_support PRIVATE ZKGATE_DOCS="${PROJECT_SOURCE_DIR}/docs")
target_link_libraries(zkgatectl_test_support PUBLIC zkgate_test_support GTest::gmock
                                                    nlohmann_json::nlohmann_json)

zkgate_add_test(
  ctl_test
  SOURCES frame_test.cc guard_test.cc health_test.cc lock_test.cc members_test.cc
          terminal_test.cc views_test.cc
  LIBRARIES zkgatectl_test_support zkgatectl_frame PkgConfig::httplib
  PROGRAMS zkgate zkgatectl
  SHARDS 2)
