find_package(CLI11 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

add_library(zkgate_runtime engine.cc flags.cc host.cc watchdog.cc)
target_compile_definitions(zkgate_runtime PRIVATE ZKGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(zkgate_runtime PUBLIC zkgate_core zkgate_rpc zkgate_zookeeper
                                            absl::synchronization
                      PRIVATE CLI11::CLI11 spdlog::spdlog gRPC::gpr)

add_executable(zkgate main.cc)
target_link_libraries(zkgate PRIVATE zkgate_runtime)
