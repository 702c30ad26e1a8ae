add_library(zkgate_history checkers.cc history.cc)
target_link_libraries(zkgate_history PUBLIC zkgate_test_support)

add_executable(fault_client fault_client.cc)
target_link_libraries(fault_client PRIVATE zkgate_history zkgate::client absl::flags_parse)

add_executable(fault_run cluster.cc fault_run.cc faults.cc storm.cc)
target_link_libraries(fault_run PRIVATE zkgate_history absl::flags_parse GTest::gtest)
add_dependencies(fault_run fault_client zkgate)
add_test(NAME fault_run COMMAND fault_run --zookeeper_tick=200ms --session_timeout=3s --lease=1s)

zkgate_add_test(faults_test SOURCES checkers_test.cc LIBRARIES zkgate_history)

set_target_properties(zkgate_history fault_run faults_test PROPERTIES UNITY_BUILD ON)
