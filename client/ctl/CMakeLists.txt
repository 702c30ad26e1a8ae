find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

# Nothing here is hot, and CLI11 and nlohmann/json are slow to optimise.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")

# What every command shares: parsing, help, output, errors and signals.
add_library(zkgatectl_frame frame/command.cc frame/context.cc frame/endpoint.cc frame/outcome.cc
                            frame/output.cc frame/parser.cc frame/signals.cc frame/syntax.cc)
target_compile_definitions(zkgatectl_frame PRIVATE ZKGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(zkgatectl_frame PUBLIC zkgate::client nlohmann_json::nlohmann_json
                                             Threads::Threads PRIVATE CLI11::CLI11)

add_executable(
  zkgatectl
  child/child.cc
  child/descendants.cc
  child/guard.cc
  child/terminal_state.cc
  commands/claims.cc
  commands/holder.cc
  commands/lock.cc
  commands/locks.cc
  commands/members.cc
  commands/register.cc
  commands/registrant.cc
  health/monitor.cc
  health/probes.cc
  main.cc)
target_link_libraries(zkgatectl PRIVATE zkgatectl_frame gRPC::grpc++ PkgConfig::httplib)
# Loading shared libraries is most of the time that a short command takes.
target_link_options(zkgatectl PRIVATE LINKER:--as-needed)

add_subdirectory(nodes)
