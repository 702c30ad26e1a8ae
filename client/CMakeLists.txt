# The client's rules, free of gRPC, threads and clocks, so that the simulator can run them.
add_library(
  zkgate_client_machines
  src/leased_machine.cc
  src/lock_machine.cc
  src/nodes_machines.cc
  src/registration_machine.cc
  src/retry.cc
  src/unary_machine.cc
  src/watch_machine.cc)
target_link_libraries(zkgate_client_machines PUBLIC zkgate_proto)

add_library(
  zkgate_client
  src/addresses.cc
  src/callbacks.cc
  src/client.cc
  src/driver.cc
  src/election.cc
  src/gateways.cc
  src/lock.cc
  src/loop.cc
  src/members.cc
  src/nodes.cc
  src/nodes_streams.cc
  src/recipes.cc
  src/runtime.cc
  src/stream.cc)
add_library(zkgate::client ALIAS zkgate_client)
target_compile_features(zkgate_client PUBLIC cxx_std_20)
target_include_directories(zkgate_client PUBLIC include)
target_link_libraries(
  zkgate_client
  PUBLIC zkgate_proto
  PRIVATE zkgate_client_machines gRPC::grpc++ Threads::Threads)

add_subdirectory(ctl)
