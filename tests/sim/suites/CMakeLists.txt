set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")

zkgate_add_test(
  sim_test
  SOURCES port_contract_test.cc replay_test.cc rig.cc
  LIBRARIES zkgate_fake_zookeeper zkgate_test_support zkgate_zookeeper
  PROGRAMS zkgate_sim)
target_compile_definitions(sim_test PRIVATE ZKGATE_SIM_PATH="$<TARGET_FILE:zkgate_sim>")
