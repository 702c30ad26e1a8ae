pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

# ZooKeeper's own commands, and the shell.
add_library(
  zkgatectl_nodes
  arguments.cc
  completion.cc
  editor.cc
  format.cc
  jobs.cc
  line_reader.cc
  node_command.cc
  read_commands.cc
  shell.cc
  tree.cc
  watches.cc
  write_commands.cc)
target_link_libraries(zkgatectl_nodes PUBLIC zkgatectl_frame PRIVATE PkgConfig::libedit)
target_link_libraries(zkgatectl PRIVATE zkgatectl_nodes)
