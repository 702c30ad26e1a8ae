add_executable(interop_cpp EXCLUDE_FROM_ALL cpp_programs.cc)
target_link_libraries(interop_cpp PRIVATE zkgate::client)

zkgate_add_interop_suite(interop_scenarios SOURCES languages.cc lock_test.cc members_test.cc)
zkgate_add_interop_suite(interop_bench SOURCES languages.cc bench.cc)
add_dependencies(interop_scenarios interop_cpp)
add_dependencies(interop_bench interop_cpp)
