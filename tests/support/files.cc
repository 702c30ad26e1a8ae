#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "tests/support/wait.h"

namespace zkgate::test {

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "zkgate-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) Fail("cannot make " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Write(const std::string& name, const std::string& content) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream(file) << content << std::flush)) Fail("cannot write " + file.string());
  return file;
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

std::string ProgramPath(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

}  // namespace zkgate::test
