add_subdirectory(core)
add_subdirectory(zookeeper)
add_subdirectory(rpc)
add_subdirectory(runtime)
