// Runs the ```console blocks of a page, so that its examples cannot drift.
//
// A line that starts with "$ " is a command, and lines with "> " continue it. All go to one bash,
// in order. The other lines are all that must appear on stdout and stderr before the next command
// starts, so what a background job is shown to print is waited for. In them, <word> stands for any
// text without spaces, and a run of spaces for any other.

#ifndef ZKGATE_TESTS_CTL_DOC_EXAMPLES_H_
#define ZKGATE_TESTS_CTL_DOC_EXAMPLES_H_

#include <string>

#include "tests/support/process.h"

namespace zkgate::test {

// The text of a page of docs/, such as "cli.md".
std::string ReadPage(const std::string& name);

// Runs in an empty folder. Fails at the first difference, and if there is no example.
void RunExamples(const std::string& page, const Environment& environment,
                 absl::Duration patience = kPatience);

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_CTL_DOC_EXAMPLES_H_
