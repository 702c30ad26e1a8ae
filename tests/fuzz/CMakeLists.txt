# One libFuzzer program for each kind of text that the gateway parses itself. Without ZKGATE_FUZZ
# they are only compiled, so that a change to a parser cannot leave them behind.
add_custom_target(fuzzers)

foreach(name member_data node_names resume_tokens)
  if(NOT ZKGATE_FUZZ)
    add_library(fuzz_${name} OBJECT ${name}.cc)
    target_link_libraries(fuzz_${name} PRIVATE zkgate_format)
    continue()
  endif()
  add_executable(fuzz_${name} ${name}.cc)
  target_link_libraries(fuzz_${name} PRIVATE zkgate_format)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} -seed=1 -runs=30000 -max_len=512 -len_control=0
                                     -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict)
  set_tests_properties(fuzz_${name} PROPERTIES LABELS fuzz)
endforeach()
