# The client's rules, free of gRPC, threads and clocks, so that the simulator can run them.
add_library(zkgate_client_machines src/leased_machine.cc src/lock_machine.cc
            src/registration_machine.cc src/retry.cc src/unary_machine.cc src/watch_machine.cc)
target_link_libraries(zkgate_client_machines PUBLIC zkgate_proto)

add_library(zkgate_client INTERFACE)
add_library(zkgate::client ALIAS zkgate_client)
target_include_directories(zkgate_client INTERFACE include)
target_link_libraries(zkgate_client INTERFACE zkgate_client_machines)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/ctl/CMakeLists.txt)
  add_subdirectory(ctl)
endif()
